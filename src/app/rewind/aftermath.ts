// Logs a rewind whose files, if any, have been written, and tells the model where files and conversation now differ.
import { t } from '@vscode/l10n';
import { textBlock } from '../../agent/context.ts';
import { untilAborted } from '../../platform/abort.ts';
import { displayPath } from '../../platform/paths.ts';
import type { NewEntry, Rewind } from '../../session/records.ts';
import type { ApplyResult, RestoreTarget } from '../../store/api.ts';
import type { Session } from '../session/session.ts';

const PATHS_NAMED = 40;

export type Restored = Omit<Extract<ApplyResult, { applied: true }>, 'applied'>;

interface Aftermath {
  restored?: Restored;
  /** The files as the conversation that is gone back to last saw them. */
  target?: RestoreTarget;
  /** What follows the rewind: a summary, a lesson. */
  entry?: NewEntry;
}

export async function completeRewind(session: Session, rewind: Rewind, aftermath: Aftermath): Promise<void> {
  const { conversation, checkpointer, workspace } = session;
  const { restored } = aftermath;
  const moves = rewind.moveTo !== undefined;
  const lessons = conversation.branch.lessons;
  const forModel = moves
    ? await differences(session, rewind, aftermath)
    : restoredText(session, rewind, restored);

  const mark = checkpointer.mark();
  conversation.append({ type: 'rewind', mark, ...rewind });
  if (restored) {
    const { before, after, git, stats } = restored;
    const changes = stats.files > 0 ? stats : undefined;
    checkpointer.record(mark.number, Promise.resolve({ position: before, until: after, git, changes }));
  } else {
    checkpointer.standStill(mark.number);
  }

  const { branch } = conversation;
  const fate = restored ? 'was taken back, unless a notice below says otherwise' : 'remains';
  for (const call of branch.unanswered) {
    const content = [
      textBlock(
        `The user rewound the conversation to before this call's result. Whatever the call did to files ${fate}.`,
      ),
    ];
    conversation.append({
      type: 'result',
      toolUseId: call.id,
      tool: call.name,
      label: '',
      status: 'stopped',
      content,
    });
  }
  // A lesson outlives later rewinds; only an undo takes it back.
  for (const { text } of moves && rewind.kind !== 'undo' ? lessons : []) {
    if (!branch.lessons.some((kept) => kept.text === text)) conversation.append({ type: 'lesson', text });
  }
  if (aftermath.entry) conversation.append(aftermath.entry);

  if (restored?.blocked?.length) {
    const names = restored.blocked.slice(0, PATHS_NAMED).map((path) => displayPath(workspace.roots, path));
    session.tellUser({
      level: 'warning',
      text: t('Not restored, because something that was kept is in the way: {0}', names.join(', ')),
    });
  }
  const count = restored?.written.length ?? 0;
  const files =
    count === 1 ? t('1 file changed.') : count > 1 ? t('{0} files changed.', count) : t('No file changed.');
  conversation.append({
    type: 'notice',
    forModel,
    forUser: { level: 'info', text: `${rewind.label}. ${files}`, action: 'undoRewind' },
  });
  if (restored) session.review.afterRestore(restored, aftermath.target);
  session.hooks.observe('PostRewind', {
    mode: rewind.kind,
    checkpoint: rewind.to,
    files: restored?.written ?? [],
  });
  await session.hooks.catchUp(session.stopped);
  await checkpointer.settled(session.stopped);
  session.reset();
  if (restored) await workspace.host.editor?.filesRestored(restored.written);
}

function list({ workspace }: Session, paths: readonly string[]): string {
  const lines = paths.slice(0, PATHS_NAMED).map((path) => `- ${displayPath(workspace.roots, path)}`);
  if (paths.length > lines.length) lines.push(`and ${paths.length - lines.length} more`);
  return lines.join('\n');
}

function restoredText(
  session: Session,
  { kind }: Rewind,
  restored: Restored | undefined,
): string | undefined {
  if (!restored?.written.length) return undefined;
  const what =
    kind === 'merge'
      ? 'The user merged the changes of a worktree into these files,'
      : 'The user restored these files to another point in their history and kept the conversation. Changes to them that you see above may be gone,';
  return `${what} so read them again before you rely on them or edit them.\n${list(session, restored.written)}`;
}

async function differences(
  session: Session,
  { kind }: Rewind,
  { restored, target }: Aftermath,
): Promise<string | undefined> {
  // A summary says for itself that its changes remain.
  if (kind === 'summarize') return undefined;
  return mismatchText(session, target, restored?.after);
}

/** What the model must know when the conversation stands at `target` and the files stand at `position`, or as they are. */
export async function mismatchText(
  session: Session,
  target: RestoreTarget | undefined,
  position?: number,
): Promise<string | undefined> {
  const unknown =
    'The user went back to this point of the conversation. Files may not be as they were here, so read them again before you rely on them or edit them.';
  if (!target || target.importId) return unknown;
  try {
    const asked = session.workspace.withStore(async (store) =>
      store.changes({ from: target.position, to: position ?? (await store.current()).position }),
    );
    const paths = (await untilAborted(asked, session.stopped)).map((change) => change.path);
    if (paths.length === 0) return undefined;
    return `The user went back to this point of the conversation, but these files are not as they were here: later changes to them remain. Read them again before you rely on them or edit them.\n${list(session, paths)}`;
  } catch (error) {
    session.workspace.report(error);
    return unknown;
  }
}
