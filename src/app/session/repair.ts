// Accounts for what a kill cut short, so that the timeline shows the gap and the work can be rewound.
import type { ToolUseBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { t } from '@vscode/l10n';
import { INTERRUPTED_CALL, textBlock } from '../../agent/context.ts';
import { messageOf } from '../../platform/errors.ts';
import { displayPath } from '../../platform/paths.ts';
import type { Checkpoint } from '../../session/checkpoint.ts';
import type { Files, RecordOf } from '../../session/records.ts';
import { GENERAL_AGENT } from '../../tools/agent.ts';
import { completeRewind, mismatchText } from '../rewind/aftermath.ts';
import { returnFromBisect } from '../rewind/bisect.ts';
import { filesOf, sizeOf } from './checkpointer.ts';
import type { Session } from './session.ts';

function unfinished({ conversation, checkpointer }: Session): Checkpoint[] {
  if (checkpointer.isRecording) return [];
  const isDone = ({ files }: Checkpoint) => files?.position !== undefined || files?.problem !== undefined;
  return conversation.checkpoints.slice(conversation.checkpoints.findLastIndex(isDone) + 1);
}

/** Background commands whose end the log never got. While one runs, its process is the log's writer. */
function abandoned({ conversation, checkpointer, background }: Session): Checkpoint[] {
  if (background.size > 0 || checkpointer.isRecording) return [];
  return conversation.checkpoints
    .filter(({ entry }) => entry.type === 'result' && entry.status === 'background')
    .filter(({ files }) => files?.until === undefined && files?.problem === undefined);
}

export function needsRepair(session: Session): boolean {
  const { begun, branch } = session.conversation;
  return begun.size + branch.unanswered.length + unfinished(session).length + abandoned(session).length > 0;
}

/** Call as the log's writer, with nothing else in hand: whatever is then unfinished was interrupted. */
export async function repair(session: Session): Promise<void> {
  if (!needsRepair(session)) return;
  const { conversation } = session;
  const commands = abandoned(session);
  for (const checkpoint of unfinished(session)) await finishCheckpoint(session, checkpoint);
  for (const begun of conversation.begun.values()) {
    try {
      if (begun.work.kind === 'restore') await settleRestore(session, begun, begun.work.rewind);
      if (begun.work.kind === 'bisect') await returnFromBisect(session, begun);
    } catch (error) {
      postpone(session, begun, error);
    }
  }
  for (const call of conversation.branch.unanswered) answerCall(session, call);
  for (const { stepId, work } of conversation.begun.values()) {
    if (work.kind === 'call') conversation.note({ type: 'ended', stepId });
  }
  for (const checkpoint of commands) giveUpOn(session, checkpoint);
}

/** Chat goes on without the store. The files are seen to when it is back, and the conversation then stays where it is. */
function postpone({ conversation, transcript }: Session, begun: RecordOf<'begun'>, error: unknown): void {
  const { work } = begun;
  if (work.kind === 'restore' && work.rewind.moveTo !== undefined) {
    conversation.note({ ...begun, work: { ...work, rewind: { ...work.rewind, moveTo: undefined } } });
  }
  const text = t(
    'A rewind or bisect was interrupted and cannot be finished yet, so your files may be partly restored. {0}',
    messageOf(error),
  );
  transcript.addAside({ kind: 'notice', level: 'warning', text });
}

const notTaken = () => t('Mulligan was interrupted before this checkpoint was taken.');

/** The files as they are now, with what the store can still credit to the step. */
async function filesNow(
  { workspace, root }: Session,
  step?: { stepId?: string; from: number },
): Promise<Files> {
  const files = { ...filesOf(await workspace.scan(), true), foundOthers: true };
  if (step?.stepId === undefined) return files;
  const own = { sessions: [{ id: root.id }], stepIds: [step.stepId] };
  const changes = await workspace.withStore((store) =>
    store.changes({ from: step.from, to: files.position ?? 'now', own }),
  );
  return { ...files, changes: changes.length > 0 ? sizeOf(changes) : undefined, problem: notTaken() };
}

async function finishCheckpoint(session: Session, { number, entry, files }: Checkpoint): Promise<void> {
  const { conversation, checkpointer } = session;
  const from = files?.from;
  if (from === undefined || !('stepId' in entry))
    return conversation.note({ type: 'checkpoint', number, files: { problem: notTaken() } });
  const now = filesNow(session, { stepId: entry.stepId, from });
  if (entry.type === 'result') return checkpointer.record(number, now);
  // A rewind's checkpoint is the state before its restore, or it could not be undone.
  checkpointer.record(
    number,
    now.then(({ position, git, changes }) => ({ position: from, until: position, git, changes })),
  );
  conversation.append({ type: 'notice', forModel: await mismatchText(session, undefined) });
}

function answerCall(session: Session, call: ToolUseBlockParam): void {
  const { conversation, checkpointer } = session;
  const begun = [...conversation.begun.values()].find(
    ({ work }) => work.kind === 'call' && work.toolUseId === call.id,
  );
  const input = Object(call.input) as Record<string, unknown>;
  const kind = typeof input['subagent_type'] === 'string' ? input['subagent_type'] : GENERAL_AGENT;
  const mark = checkpointer.mark();
  conversation.append({
    type: 'result',
    mark,
    toolUseId: call.id,
    tool: call.name,
    label: Object.values(input).find((value) => typeof value === 'string') ?? '',
    status: 'stopped',
    content: [textBlock(INTERRUPTED_CALL)],
    stepId: begun?.stepId,
    agent: begun && ['Agent', 'Task'].includes(call.name) ? kind : undefined,
  });
  checkpointer.record(mark.number, filesNow(session, begun));
}

function giveUpOn(session: Session, { number, entry, files }: Checkpoint): void {
  const { conversation, checkpointer } = session;
  if (entry.type !== 'result') return;
  const problem = t('Mulligan was closed while this ran in the background. A command may still be running.');
  const from = files?.from;
  checkpointer.record(
    number,
    filesNow(session, from === undefined ? undefined : { stepId: entry.stepId, from }).then(
      ({ position, changes }) => ({ until: position, changes, problem }),
    ),
  );
  if (!conversation.branch.has(entry.id)) return;
  conversation.append({
    type: 'notice',
    forModel: `Mulligan was closed while ${entry.backgroundId} ran in the background. Its output is lost, and a command may or may not still be running.`,
    forUser: { level: 'warning', text: `${entry.label}: ${problem}` },
  });
}

async function settleRestore(
  session: Session,
  { stepId, from }: RecordOf<'begun'>,
  rewind: Parameters<typeof completeRewind>[1],
) {
  const { workspace, conversation } = session;
  const { id } = session.root;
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
