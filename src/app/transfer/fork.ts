// A new session that goes on from a point of another.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { textBlock } from '../../agent/context.ts';
import type { Point } from '../../protocol/timeline.ts';
import { type Entry, LOG_VERSION, type LogRecord } from '../../session/records.ts';
import { SessionLog } from '../../session/session-log.ts';
import { mismatchText } from '../rewind/aftermath.ts';
import { headAt, targetIfKept } from '../rewind/points.ts';
import { requestRewind } from '../rewind/rewinds.ts';
import type { Workspace } from '../workspace.ts';
import { checkpointNotes } from './portable.ts';
import type { Session } from '../session/session.ts';

export function newLog(workspace: Workspace): SessionLog {
  return new SessionLog(workspace.directory, randomUUID());
}

/** A log that holds the conversation as it was at `point`, and ends in a checkpoint with that number. */
export async function forkLog(session: Session, point: Point): Promise<SessionLog> {
  const { conversation, workspace, checkpointer } = session;
  await checkpointer.settled();
  const branch = conversation.branchTo(headAt(session, point));
  const target = targetIfKept(session, point);
  const checkpoints = conversation.checkpoints.filter(({ entry }) => branch.has(entry.id));
  const entries = branch.entries.map((entry): Entry => {
    if (entry.type === 'reply') return { ...entry, usage: { ...entry.usage, cost: 0 } };
    return entry.type === 'rewind' ? { ...entry, moveTo: undefined } : entry;
  });
  const chosen = conversation.checkpoint(point.number);
  if (!branch.has(chosen.entry.id)) {
    // The prompt or the step stays behind, so a plain checkpoint holds the files from just before it.
    const { id, parent, time, mark } = chosen.entry;
    const entry = { type: 'manual', id, parent, time, mark: mark! } as const;
    const { position, scanned, git, importId } = target ?? {};
    const files = { position, scanned, git, importId, problem: checkpointer.problemOf(chosen) };
    entries.push(entry);
    checkpoints.push({ ...chosen, entry, files, name: undefined });
  }
  const upTo = target ? (await workspace.withStore((store) => store.current())).position : 0;
  const { all, files: reviewed } = conversation.review;
  const forModel = await mismatchText(session, target);

  const log = newLog(workspace);
  const inherits = [{ id: session.id, upTo }, ...(conversation.header?.inherits ?? [])];
  log.fill([
    { type: 'session', version: LOG_VERSION, created: Date.now(), inherits },
    {
      type: 'options',
      ...conversation.options,
      title: t('{0} (fork)', session.title || t('Untitled session')),
    },
    ...entries,
    ...checkpointNotes(checkpoints, (each) => checkpointer.problemOf(each)),
    ...(all === undefined ? [] : [{ type: 'reviewed', position: all } as const]),
    ...[...reviewed].map(([path, position]): LogRecord => ({ type: 'reviewed', position, paths: [path] })),
  ]);
  log.write((fork) => {
    for (const { id: toolUseId, name: tool } of branch.unanswered) {
      const content = [textBlock("The user forked the conversation before this call's result.")];
      fork.append({ type: 'result', toolUseId, tool, label: '', status: 'stopped', content });
    }
    if (forModel !== undefined) fork.append({ type: 'notice', forModel });
  });
  return log;
}

/** A fork starts with the files as they are. If they are not those of its point, a preview offers to make them so. */
export async function beginFork(fork: Session, source: Session, point: Point): Promise<void> {
  const { conversation, checkpointer, workspace } = fork;
  await Promise.all(conversation.checkpoints.map((checkpoint) => checkpointer.retain(checkpoint))).catch(
    (error: unknown) => workspace.report(error),
  );
  const { entry } = source.conversation.checkpoint(point.number);
  if (entry.type === 'prompt') fork.compose(entry);
  const to = { number: point.number };
  const target = targetIfKept(fork, to);
  if (!target) return;
  const { position: from, importId } = target;
  const query = { from, importId, to: 'now', own: fork.ownership } as const;
  const changes = await workspace.withStore((store) => store.changes(query));
  if (changes.length > 0) await requestRewind(fork, { kind: 'rewind', to, mode: 'code' });
}
