// Finds the first checkpoint at which a command fails. The workspace always ends as it was, also after a kill.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import { displayPath } from '../../platform/paths.ts';
import type { Checkpoint } from '../../session/checkpoint.ts';
import type { RecordOf } from '../../session/records.ts';
import type { Author, FileChoice, PlannedFile, Position, RestoreRequest, StepRef } from '../../store/api.ts';
import { createToolbox } from '../../tools/index.ts';
import { PATHS_NAMED } from '../session/checkpointer.ts';
import type { Session } from '../session/session.ts';
import { ModelCalls } from '../turn/model-calls.ts';
import { toolContext } from '../turn/tool-context.ts';
import { describe } from '../view/timeline.ts';
import { wholeTargetAt } from './points.ts';
import type { Intent } from './preview.ts';
import { unsavedFiles } from './unsaved.ts';

const COMMAND_TIMEOUT_MS = 600_000;
const COMMAND_NOT_FOUND = 127;
const MAX_REPLANS = 5;
/** A bisect moves the user's files too, so its rows must never count as the session's own. */
const BISECT_AUTHOR = 'bisect';

type Begun = RecordOf<'begun'>;

export function isBisect(author: Author): boolean {
  return 'sessionId' in author && author.sessionId === BISECT_AUTHOR;
}

function stepOf({ stepId }: Begun): StepRef {
  return { sessionId: BISECT_AUTHOR, stepId };
}

/** The points of the present branch at which the files differ from the point before. */
function candidates({ conversation, checkpointer }: Session): Checkpoint[] {
  const kept = conversation.checkpoints.filter(
    (each) => conversation.branch.has(each.entry.id) && checkpointer.isKept(each),
  );
  // The imports that an import itself came with carry other paths.
  const importId = kept.findLast(({ files }) => files?.importId)?.files?.importId;
  const found: Checkpoint[] = [];
  for (const checkpoint of kept) {
    const { files, entry } = checkpoint;
    const last = found.at(-1)?.files;
    if (files?.importId && files.importId !== importId) continue;
    if (files?.position === last?.position && files?.importId === last?.importId) continue;
    // That is the clone as it was before it got the imported files.
    if (last?.importId && !files?.importId && entry.type === 'rewind') continue;
    found.push(checkpoint);
  }
  return found;
}

function expectedRuns(points: readonly Checkpoint[]): number {
  return Math.ceil(Math.log2(points.length - 1)) + 2;
}

export function bisectIntent(session: Session, command: string): Intent {
  const points = candidates(session);
  const [first] = points;
  if (command.trim() === '') throw new UserError(t('Bisect needs a command, such as "npm test".'));
  if (!first || points.length < 2)
    throw new UserError(t('Bisect needs at least two checkpoints whose files differ.'));
  return {
    title: t('Bisect with "{0}"', command),
    conversation: t(
      'These files step through earlier checkpoints while the command runs, about {0} times, and are then put back as they are now. The conversation stays.',
      expectedRuns(points),
    ),
    restore: { target: wholeTargetAt(session, first), scope: { kind: 'exact' }, own: session.ownership },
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
  const { position: from } = await workspace.store.scan(signal);
  const begun = { type: 'begun', stepId: randomUUID(), from, work: { kind: 'bisect' } } as const;
  conversation.note(begun);

  let runs = 0;
  const exitCodeAt = async (point: Checkpoint) => {
    const label = t('Bisect: trying checkpoint {0}', point.number);
    session.setLive({ progress: { label, fraction: runs++ / expectedRuns(points) } });
    signal.throwIfAborted();
    await visit(session, begun, point, kept);
    return runCommand(session, begun, command, signal);
  };
  let text: string;
  try {
    text = await search(session, command, points, from, exitCodeAt);
  } catch (error) {
    if (!signal.aborted) throw error;
    text = t('Bisect was cancelled. Your files are as they were.');
  } finally {
    await goBack(session, begun);
  }
  session.tellUser({ level: 'info', text });
}

/** Gives the outcome, in words. */
async function search(
  session: Session,
  command: string,
  points: Checkpoint[],
  start: Position,
  exitCodeAt: (point: Checkpoint) => Promise<number | undefined>,
): Promise<string> {
  const mark = ({ number }: Checkpoint, verdict: Checkpoint['bisect']) =>
    session.conversation.note({ type: 'checkpoint', number, bisect: verdict });
  const [first, last] = [points[0]!, points.at(-1)!];
  const latest = await exitCodeAt(last);
  const judge = (point: Checkpoint, exitCode: number | undefined) => {
    // A script that a later step wrote has not failed before it was there.
    const passed = exitCode === 0 || (exitCode === COMMAND_NOT_FOUND && latest !== COMMAND_NOT_FOUND);
    mark(point, passed ? 'good' : 'bad');
    return passed;
  };
  if (judge(last, latest)) return nothingFound(session, command, last, start);
  if (!judge(first, await exitCodeAt(first))) {
    if (latest === COMMAND_NOT_FOUND) throw new UserError(t('The command "{0}" was not found.', command));
    return t('"{0}" already fails at checkpoint {1}, the first one.', command, first.number);
  }
  let [good, bad] = [0, points.length - 1];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (judge(points[middle]!, await exitCodeAt(points[middle]!))) good = middle;
    else bad = middle;
  }
  const culprit = points[bad]!;
  mark(culprit, 'firstBad');
  session.emit({ type: 'show', view: 'timeline', number: culprit.number });
  return culprit.entry.type === 'result' && culprit.files?.changes
    ? t('"{0}" first fails at checkpoint {1}: {2}', command, culprit.number, describe(culprit))
    : t('"{0}" first fails at checkpoint {1}, after changes that no step made.', command, culprit.number);
}

async function nothingFound(
  session: Session,
  command: string,
  last: Checkpoint,
  start: Position,
): Promise<string> {
  const since = await session.workspace.withStore((store) =>
    store.changesAcross(wholeTargetAt(session, last), { position: start }),
  );
  if (since.length === 0)
    return t('"{0}" passes at the latest checkpoint, so there is nothing to find.', command);
  return t(
    '"{0}" passes at the latest checkpoint. If it fails now, look at what has changed since: {1}',
    command,
    namesOf(session, since),
  );
}

/** Puts the workspace at `point`, except for `kept` and for files that only others have changed, and only since the bisect began. */
async function visit(
  session: Session,
  begun: Begun,
  point: Checkpoint,
  kept: ReadonlySet<string>,
): Promise<void> {
  const target = wholeTargetAt(session, point);
  const [history, meanwhile] = await session.workspace.withStore((store) =>
    Promise.all([
      store.changesAcross(target, { position: begun.from }),
      store.changes({ from: begun.from, to: 'now' }),
    ]),
  );
  const spared = new Set(meanwhile.filter(({ authors }) => !authors.some(isBisect)).map(({ path }) => path));
  for (const { path } of history) spared.delete(path);
  const request = { target, scope: { kind: 'exact' }, own: session.ownership } as const;
  await restore(session, begun, request, ({ path }) =>
    kept.has(path) || spared.has(path) ? 'keep' : 'take',
  );
}

export async function returnFromBisect(session: Session, begun: Begun): Promise<void> {
  const doubtful = await goBack(session, begun);
  const text = t('A bisect was interrupted. Your files have been put back as they were before it.');
  const rest = t(
    'These were left, as either you or its command changed them: {0}',
    namesOf(session, doubtful),
  );
  session.tellUser({ level: 'warning', text: doubtful.length > 0 ? `${text} ${rest}` : text });
}

/** Takes back only the bisect's own rows, so that what the user changed meanwhile stays. Gives the files in doubt. */
async function goBack(session: Session, begun: Begun): Promise<PlannedFile[]> {
  const { conversation, workspace } = session;
  const request: RestoreRequest = {
    target: { position: begun.from, time: Date.now(), scanned: true, git: [] },
    scope: { kind: 'own' },
    own: { sessions: [{ id: BISECT_AUTHOR }], stepIds: [begun.stepId] },
  };
  const files = await restore(session, begun, request, ({ status }) =>
    status === 'conflict' ? 'take' : status === 'own' || status === 'merged' ? 'apply' : 'keep',
  );
  // Nothing else asks for the store's note of a restore that a kill cut short.
  await workspace.withStore((store) => store.takeRecovered(BISECT_AUTHOR));
  const replaced = files.filter(({ status }) => status === 'conflict');
  if (replaced.length > 0) {
    session.tellUser({
      level: 'warning',
      text: t(
        'Edits made during the bisect did not fit the versions that came back. They are in the file history of: {0}',
        namesOf(session, replaced),
      ),
    });
  }
  conversation.note({ type: 'ended', stepId: begun.stepId });
  session.review.refreshSoon();
  return files.filter(({ status }) => status === 'unknown');
}

function namesOf({ workspace }: Session, files: { path: string }[]): string {
  const names = files.slice(0, PATHS_NAMED).map(({ path }) => displayPath(workspace.roots, path));
  return [...names, ...(files.length > names.length ? ['…'] : [])].join(', ');
}

async function restore(
  { workspace }: Session,
  begun: Begun,
  request: RestoreRequest,
  choose: (file: PlannedFile) => FileChoice,
): Promise<PlannedFile[]> {
  const { written, files } = await workspace.withStore(async (store) => {
    let plan = await store.planRestore(request);
    for (let tries = 0; tries < MAX_REPLANS; tries++) {
      const choices = Object.fromEntries(plan.files.map((file) => [file.path, choose(file)]));
      const result = await store.applyRestore({ planId: plan.id, step: stepOf(begun), choices });
      if (result.applied) return { written: result.written, files: plan.files };
      plan = result.replanned;
    }
    throw new UserError(t('Another program keeps changing these files. Stop it, then try again.'));
  });
  await workspace.host.editor?.filesRestored(written);
  return files;
}

/** Gives no exit code for a command that timed out. */
async function runCommand(
  session: Session,
  begun: Begun,
  command: string,
  signal: AbortSignal,
): Promise<number | undefined> {
  const { workspace } = session;
  const toolbox = createToolbox();
  const context = toolContext(session, new ModelCalls(session, signal), signal);
  const bash = toolbox.tools.find((tool) => tool.name === 'Bash')!;
  await workspace.withStore((store) => store.beginStep(stepOf(begun), { kind: 'workspace' }));
  try {
    signal.throwIfAborted();
    const state = { ...context.state, cwd: workspace.roots[0] };
    const prepared = await bash.prepare({ command, timeout: COMMAND_TIMEOUT_MS }, { ...context, state });
    const { exitCode } = await prepared.run();
    signal.throwIfAborted();
    return exitCode;
  } finally {
    await toolbox.stopBackground();
    await workspace.withStore((store) => store.endStep(stepOf(begun), { time: Date.now() }));
  }
}
