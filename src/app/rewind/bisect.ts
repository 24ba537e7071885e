// Finds the first checkpoint at which a command fails. The workspace always ends as it was, also after a kill.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import type { Checkpoint } from '../../session/conversation.ts';
import type { RecordOf } from '../../session/records.ts';
import type { FileChoice, PlannedFile, RestoreRequest } from '../../store/api.ts';
import { createToolbox } from '../../tools/index.ts';
import type { Session } from '../session/session.ts';
import { ModelCalls } from '../turn/model-calls.ts';
import { toolContext } from '../turn/tool-context.ts';
import { describe } from '../view/timeline.ts';
import { targetAt } from './points.ts';
import type { Intent } from './preview.ts';
import { unsavedFiles } from './unsaved.ts';

const COMMAND_TIMEOUT_MS = 600_000;
const COMMAND_NOT_FOUND = 127;
const MAX_REPLANS = 5;

/** The points of the present branch at which the files differ from the point before. */
function candidates({ conversation, checkpointer }: Session): Checkpoint[] {
  const found: Checkpoint[] = [];
  let lastPosition: number | undefined;
  for (const checkpoint of conversation.checkpoints) {
    const { position, importId } = checkpoint.files ?? {};
    if (position === undefined || position === lastPosition || importId) continue;
    if (!conversation.branch.has(checkpoint.entry.id) || checkpointer.isPruned(checkpoint)) continue;
    found.push(checkpoint);
    lastPosition = position;
  }
  return found;
}

export function bisectIntent(session: Session, command: string): Intent {
  const points = candidates(session);
  const [first] = points;
  if (!first || points.length < 2)
    throw new UserError(t('Bisect needs at least two checkpoints whose files differ.'));
  return {
    title: t('Bisect with "{0}"', command),
    conversation: t(
      'These files step through earlier checkpoints while the command runs, about {0} times, and are then put back as they are now. The conversation stays.',
      Math.ceil(Math.log2(points.length)) + 2,
    ),
    restore: { target: targetAt(session, first), scope: { kind: 'exact' }, own: session.ownership },
    async carryOut(_write, { signal, kept }) {
      if ((await unsavedFiles(session.workspace)).length > 0) {
        throw new UserError(t('Save your open files first: bisect changes files under the editor.'));
      }
      await session.preview?.close();
      await bisect(session, command, points, kept, signal);
    },
  };
}

async function bisect(
  session: Session,
  command: string,
  points: Checkpoint[],
  kept: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<void> {
  const { conversation, workspace } = session;
  for (const { number, bisect: mark } of conversation.checkpoints) {
    if (mark) conversation.note({ type: 'checkpoint', number, bisect: null });
  }
  const { position: from } = await workspace.scan();
  const begun = { type: 'begun', stepId: randomUUID(), from, work: { kind: 'bisect' } } as const;
  conversation.note(begun);

  const expectedRuns = Math.ceil(Math.log2(points.length)) + 2;
  let runs = 0;
  const passesAt = async (index: number) => {
    const point = points[index]!;
    session.setLive({
      progress: { label: t('Bisect: trying checkpoint {0}', point.number), fraction: runs++ / expectedRuns },
    });
    const request = {
      target: targetAt(session, point),
      scope: { kind: 'exact' },
      own: session.ownership,
    } as const;
    await restore(session, begun.stepId, request, ({ path }) => (kept.has(path) ? 'keep' : 'take'));
    const passed = await passes(session, begun.stepId, command, signal);
    conversation.note({ type: 'checkpoint', number: point.number, bisect: passed ? 'good' : 'bad' });
    return passed;
  };

  let text: string;
  try {
    let [good, bad] = [0, points.length - 1];
    if (await passesAt(bad)) {
      text = t('"{0}" passes at the latest checkpoint, so there is nothing to find.', command);
    } else if (!(await passesAt(good))) {
      text = t('"{0}" already fails at checkpoint {1}, the first one.', command, points[good]!.number);
    } else {
      while (bad - good > 1) {
        const middle = (good + bad) >> 1;
        if (await passesAt(middle)) good = middle;
        else bad = middle;
      }
      const culprit = points[bad]!;
      conversation.note({ type: 'checkpoint', number: culprit.number, bisect: 'firstBad' });
      session.emit({ type: 'show', view: 'timeline', number: culprit.number });
      text = t('"{0}" first fails at checkpoint {1}: {2}', command, culprit.number, describe(culprit));
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    text = t('Bisect was cancelled. Your files are as they were.');
  } finally {
    await goBack(session, begun);
  }
  session.tellUser({ level: 'info', text });
}

export async function returnFromBisect(session: Session, begun: RecordOf<'begun'>): Promise<void> {
  await goBack(session, begun);
  session.tellUser({
    level: 'warning',
    text: t('A bisect was interrupted. Your files have been put back as they were before it.'),
  });
}

/** Takes back only the bisect's own rows, so that what the user changed meanwhile stays. */
async function goBack(session: Session, { stepId, from }: RecordOf<'begun'>): Promise<void> {
  const request: RestoreRequest = {
    target: { position: from, time: Date.now(), scanned: true, git: [] },
    scope: { kind: 'own' },
    own: { sessions: [{ id: session.id }], stepIds: [stepId] },
  };
  await restore(session, stepId, request, ({ status }) =>
    status === 'conflict' ? 'take' : status === 'own' || status === 'merged' ? 'apply' : 'keep',
  );
  session.conversation.note({ type: 'ended', stepId });
}

async function restore(
  session: Session,
  stepId: string,
  request: RestoreRequest,
  choose: (file: PlannedFile) => FileChoice,
): Promise<void> {
  const { workspace, id: sessionId } = session;
  const written = await workspace.withStore(async (store) => {
    let plan = await store.planRestore(request);
    for (let tries = 0; tries < MAX_REPLANS; tries++) {
      const choices = Object.fromEntries(plan.files.map((file) => [file.path, choose(file)]));
      const result = await store.applyRestore({ planId: plan.id, step: { sessionId, stepId }, choices });
      if (result.applied) return result.written;
      plan = result.replanned;
    }
    throw new UserError(t('Another program keeps changing these files. Stop it, then try again.'));
  });
  await workspace.host.editor?.filesRestored(written);
}

async function passes(
  session: Session,
  stepId: string,
  command: string,
  signal: AbortSignal,
): Promise<boolean> {
  const { workspace } = session;
  const toolbox = createToolbox();
  const context = toolContext(session, new ModelCalls(session, signal), signal);
  const bash = toolbox.tools.find((tool) => tool.name === 'Bash')!;
  const step = { sessionId: session.id, stepId };
  await workspace.withStore((store) => store.beginStep(step, { kind: 'workspace' }));
  try {
    signal.throwIfAborted();
    const state = { ...context.state, cwd: workspace.roots[0] };
    const output = await (
      await bash.prepare({ command, timeout: COMMAND_TIMEOUT_MS }, { ...context, state })
    ).run();
    signal.throwIfAborted();
    if (output.exitCode === COMMAND_NOT_FOUND)
      throw new UserError(t('The command "{0}" was not found.', command));
    return output.exitCode === 0;
  } finally {
    await toolbox.stopBackground();
    await workspace.withStore((store) => store.endStep(step, { time: Date.now() }));
  }
}
