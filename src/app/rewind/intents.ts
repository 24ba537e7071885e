// What each kind of rewind means: which files to plan for, and where the conversation goes.
import { t } from '@vscode/l10n';
import { summarizeAfter, summarizeBefore } from '../../agent/compaction.ts';
import { untilAborted } from '../../platform/abort.ts';
import { UserError } from '../../platform/errors.ts';
import { displayPath } from '../../platform/paths.ts';
import type { RewindRequest } from '../../protocol/timeline.ts';
import type { NewEntry, Rewind } from '../../session/records.ts';
import type { RestoreRequest, RestoreTarget } from '../../store/api.ts';
import { defaultRestore } from '../agents/restores.ts';
import type { Session } from '../session/session.ts';
import { ModelCalls } from '../turn/model-calls.ts';
import { completeRewind, type Restored } from './aftermath.ts';
import { headAt, pointText, targetAt, targetIfKept } from './points.ts';
import type { Intent } from './preview.ts';

export type RequestOf<Kind> = Extract<RewindRequest, { kind: Kind }>;

export function intentOf(
  session: Session,
  request: RewindRequest,
  signal: AbortSignal,
): Promise<Intent | undefined> | Intent {
  switch (request.kind) {
    case 'rewind':
      return request.mode === 'summarize' || request.mode === 'summarizeBefore'
        ? summarize(session, request, signal)
        : rewindTo(session, request);
    case 'files':
      return restoreFiles(session, request);
    case 'revert':
      return revert(session, request.number);
    case 'undo':
      return undo(session);
    case 'unreviewed':
      return untilAborted(session.review.undoIntent(request.paths), signal);
  }
}

/** Writes the files, then logs the rewind. */
function writeAndLog(session: Session, rewind: Rewind, target: RestoreTarget): Intent['carryOut'] {
  return async (write) => {
    const restored = await write(rewind);
    if (restored) await completeRewind(session, { ...rewind, stepId: restored.stepId }, { restored, target });
  };
}

/** A restore that leaves the conversation where it is. */
export function filesIntent(
  session: Session,
  title: string,
  rewind: Rewind,
  restore: Omit<RestoreRequest, 'unsaved'>,
): Intent {
  return {
    title,
    conversation: t('The conversation stays, and the model is told which files changed.'),
    restore,
    carryOut: writeAndLog(session, rewind, restore.target),
  };
}

async function rewindTo(session: Session, request: RequestOf<'rewind'>): Promise<Intent | undefined> {
  const { to, mode } = request;
  const where = pointText(session, to);
  const restoreOf = (target: RestoreTarget): Intent['restore'] & {} =>
    request.exact
      ? { target, scope: { kind: 'exact' }, own: session.ownership }
      : defaultRestore(session, to, target);
  if (mode === 'code') {
    const rewind = { kind: mode, label: t('Rewound the code to {0}', where), to: to.number };
    return filesIntent(session, t('Rewind code to {0}', where), rewind, restoreOf(targetAt(session, to)));
  }

  const withCode = mode === 'both';
  const target = withCode ? targetAt(session, to) : targetIfKept(session, to);
  const label = withCode ? t('Rewound to {0}', where) : t('Rewound the conversation to {0}', where);
  const rewind = { kind: mode, label, to: to.number, moveTo: headAt(session, to) };
  const finish = async (restored?: Restored & { stepId: string }, lesson?: string) => {
    const entry: NewEntry | undefined = lesson === undefined ? undefined : { type: 'lesson', text: lesson };
    await completeRewind(session, { ...rewind, stepId: restored?.stepId }, { restored, target, entry });
    const prompt = session.conversation.checkpoint(to.number).entry;
    if (prompt.type === 'prompt') session.compose(prompt);
  };
  if (!withCode && !request.lesson) {
    await session.stopBackground();
    session.deliverNews();
    await finish();
    return undefined;
  }
  return {
    title: withCode
      ? t('Rewind code and conversation to {0}', where)
      : t('Rewind the conversation to {0}', where),
    conversation: t(
      'The conversation goes back to {0}. What came after stays on the timeline, as a branch.',
      where,
    ),
    restore: withCode && target ? restoreOf(target) : undefined,
    async carryOut(write, { lesson }) {
      const restored = withCode ? await write(rewind) : undefined;
      if (restored || !withCode) await finish(restored, lesson);
    },
  };
}

async function summarize(
  session: Session,
  { to, mode }: RequestOf<'rewind'>,
  signal: AbortSignal,
): Promise<undefined> {
  const { branch } = session.conversation;
  const { entry } = session.conversation.checkpoint(to.number);
  if (!branch.has(entry.id))
    throw new UserError(t('Checkpoint {0} is on another branch. Switch to it first.', to.number));
  // A reply is never parted from its results.
  let end = branch.indexOf(entry.id);
  if (entry.type !== 'prompt') {
    const rest = branch.entries.slice(end + 1);
    const next = rest.findIndex(({ type }) => type === 'reply' || type === 'prompt');
    end += 2 + rest.slice(0, next === -1 ? undefined : next).findLastIndex(({ type }) => type === 'result');
  }

  const summary = await session.withProgress(t('Summarizing'), async () => {
    const summarizer = await new ModelCalls(session, signal).summarizer();
    return (mode === 'summarize' ? summarizeAfter : summarizeBefore)(branch, end, summarizer);
  });
  const rewind: Rewind =
    mode === 'summarize'
      ? {
          kind: mode,
          label: t('Summarized from checkpoint {0}', to.number),
          to: to.number,
          moveTo: branch.entries[end - 1]?.id ?? null,
        }
      : { kind: mode, label: t('Summarized up to checkpoint {0}', to.number), to: to.number };
  await completeRewind(session, rewind, { entry: summary });
  return undefined;
}

/** `source` is the session, or the subagent, whose checkpoint is meant. */
export function restoreFiles(source: Session, { to, paths }: RequestOf<'files'>): Intent {
  const session = source.root;
  const what =
    paths.length === 1 ? displayPath(session.workspace.roots, paths[0]!) : t('{0} files', paths.length);
  const where = pointText(source, to);
  const rewind = {
    kind: 'file',
    label: t('Restored {0} to {1}', what, where),
    to: source.delegation ? undefined : to.number,
  } as const;
  const restore = {
    target: targetAt(source, to),
    scope: { kind: 'files', paths },
    own: session.ownership,
  } as const;
  return filesIntent(session, t('Restore {0} to {1}', what, where), rewind, restore);
}

export function stepAt({ conversation }: Session, number: number) {
  const { entry, files } = conversation.checkpoint(number);
  if (entry.type === 'result') return { entry, files };
  throw new UserError(t('Checkpoint {0} is not a tool call. Only a step can be reverted.', number));
}

export function revert(source: Session, number: number): Intent {
  const { entry, files } = stepAt(source, number);
  const target = targetAt(source, { number, before: true });
  const goesOn = entry.status === 'background' && files?.until === undefined;
  if (entry.stepId === undefined || !(files?.changes ?? files?.foundOthers ?? goesOn)) {
    throw new UserError(t('Step {0} changed no files, so there is nothing to revert.', number));
  }
  const step = source.delegation
    ? t('step {0} of "{1}"', number, source.delegation.label)
    : t('step {0}', number);
  const rewind = {
    kind: 'revert',
    label: t('Reverted {0}', step),
    to: source.delegation ? undefined : number,
  } as const;
  const own = { ...source.ownership, stepIds: [entry.stepId] };
  return filesIntent(source.root, t('Revert {0}', step), rewind, { target, scope: { kind: 'own' }, own });
}

export function lastRewind({ conversation }: Session) {
  const last = conversation.lastRewind;
  if (last?.entry.type === 'rewind') return { number: last.number, entry: last.entry };
  throw new UserError(t('There is no rewind to undo.'));
}

async function undo(session: Session): Promise<Intent | undefined> {
  const { number, entry } = lastRewind(session);
  const rewind = {
    kind: 'undo',
    label: t('Undid rewind {0}', number),
    to: number,
    moveTo: entry.id,
  } as const;
  const target =
    entry.stepId === undefined ? targetIfKept(session, { number }) : targetAt(session, { number });
  if (!target) {
    await completeRewind(session, rewind, {});
    return undefined;
  }
  return {
    title: t('Undo: {0}', entry.label),
    conversation: t(
      'The conversation goes back to just before that rewind. Steps taken since stay on the timeline, as a branch.',
    ),
    restore: { target, scope: { kind: 'own', settledIn: entry.stepId }, own: session.ownership },
    carryOut: writeAndLog(session, rewind, target),
  };
}
