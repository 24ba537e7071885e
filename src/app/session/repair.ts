// Accounts for what a kill cut short, so that the timeline shows the gap and the work can be rewound.
import { t } from '@vscode/l10n';
import { INTERRUPTED_CALL, textBlock } from '../../agent/context.ts';
import { displayPath } from '../../platform/paths.ts';
import type { Checkpoint } from '../../session/conversation.ts';
import type { RecordOf } from '../../session/records.ts';
import { completeRewind } from '../rewind/aftermath.ts';
import { returnFromBisect } from '../rewind/bisect.ts';
import { filesOf, sizeOf } from './checkpointer.ts';
import type { Session } from './session.ts';

function unfinished({ conversation, checkpointer }: Session): Checkpoint[] {
  if (checkpointer.isRecording) return [];
  const isDone = ({ files }: Checkpoint) => files?.position !== undefined || files?.problem !== undefined;
  return conversation.checkpoints.slice(conversation.checkpoints.findLastIndex(isDone) + 1);
}

export function needsRepair(session: Session): boolean {
  const { begun, branch } = session.conversation;
  return begun.size > 0 || branch.unanswered.length > 0 || unfinished(session).length > 0;
}

/** Call as the log's writer, with nothing else in hand: whatever is then unfinished was interrupted. */
export async function repair(session: Session): Promise<void> {
  if (!needsRepair(session)) return;
  const { conversation, checkpointer, workspace } = session;
  const scanned = () => workspace.scan().then((capture) => filesOf(capture, true));
  const problem = t('Mulligan was closed before this checkpoint was taken.');

  for (const { number, files } of unfinished(session)) {
    if (files?.from === undefined) conversation.note({ type: 'checkpoint', number, files: { problem } });
    else
      checkpointer.record(
        number,
        scanned().then((found) => ({ ...found, foundOthers: true, problem })),
      );
  }
  for (const begun of [...conversation.begun.values()]) {
    if (begun.work.kind === 'restore') await settleRestore(session, begun, begun.work.rewind);
    if (begun.work.kind === 'bisect') await returnFromBisect(session, begun);
  }
  for (const call of conversation.branch.unanswered) {
    const begun = [...conversation.begun.values()].find(
      ({ work }) => work.kind === 'call' && work.toolUseId === call.id,
    );
    const mark = checkpointer.mark();
    const label =
      Object.values(Object(call.input) as object).find((value) => typeof value === 'string') ?? '';
    const result = { toolUseId: call.id, tool: call.name, label, content: [textBlock(INTERRUPTED_CALL)] };
    conversation.append({ type: 'result', ...result, mark, status: 'stopped', stepId: begun?.stepId });
    checkpointer.record(
      mark.number,
      scanned().then((found) => ({ ...found, foundOthers: true, problem: begun && problem })),
    );
  }
  for (const stepId of [...conversation.begun.keys()]) conversation.note({ type: 'ended', stepId });
}

async function settleRestore(
  session: Session,
  { stepId, from }: RecordOf<'begun'>,
  rewind: Parameters<typeof completeRewind>[1],
) {
  const { workspace, conversation, id } = session;
  const { recovered, now, changes } = await workspace.withStore(async (store) => {
    const [all, current] = await Promise.all([store.takeRecovered(id), store.current()]);
    const own = { sessions: [{ id }], stepIds: [stepId] };
    return {
      recovered: all.find(({ step }) => step.stepId === stepId),
      now: current,
      changes: await store.changes({ from, to: current.position, own }),
    };
  });
  if (recovered?.outcome === 'rolledBack' || changes.length === 0) {
    conversation.note({ type: 'ended', stepId });
    session.tellUser({
      level: 'warning',
      text: t('A rewind was interrupted. Your files are as they were before it.'),
    });
    return;
  }
  const written = changes.map((change) => change.path);
  const restored = {
    before: recovered?.before ?? from,
    after: now.position,
    written,
    stats: sizeOf(changes),
    git: now.git,
  };
  await completeRewind(session, { ...rewind, stepId }, { restored });
  const names = restored.stats.paths.map((path) => displayPath(workspace.roots, path)).join(', ');
  session.tellUser({
    level: 'warning',
    text: t('That rewind was interrupted, and has now been finished. It changed: {0}', names),
  });
}
