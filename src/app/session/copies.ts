// Sessions made from other sessions: a fork here, or an export and its import elsewhere.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { textBlock } from '../../agent/context.ts';
import { UserError } from '../../platform/errors.ts';
import type { Point } from '../../protocol/timeline.ts';
import type { Checkpoint } from '../../session/conversation.ts';
import { parseLines, readFrom } from '../../session/log-file.ts';
import { type Entry, LOG_VERSION, type LogRecord } from '../../session/records.ts';
import { SessionLog } from '../../session/session-log.ts';
import { agentLog } from '../agents/subagents.ts';
import { mismatchText } from '../rewind/aftermath.ts';
import { headAt, targetIfKept } from '../rewind/points.ts';
import { requestRewind } from '../rewind/rewinds.ts';
import type { Workspace } from '../workspace.ts';
import type { Exported } from './export-file.ts';
import { checkpointNotes, localized, portable, withoutPrivateFiles } from './portable.ts';
import type { Session } from './session.ts';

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

export async function exportSession({ root: session }: Session, file: string): Promise<void> {
  const { workspace, ownership, checkpointer, conversation } = session;
  session.log.catchUp();
  if (conversation.checkpoints.length === 0)
    throw new UserError(t('This session is empty, so there is nothing to export.'));
  const { writeExport } = await import('./export-file.ts');
  await checkpointer.settled();

  // The logs are read first, so that the history holds all that they name even if a turn is running.
  const logs: { stepId: string; records: LogRecord[] }[] = [];
  const collect = (log: SessionLog, stepId: string, isLost: (checkpoint: Checkpoint) => boolean) => {
    const { checkpoints } = log.conversation;
    const written = parseLines(readFrom(log.file.path, 0), log.file.path).records;
    const lost = (each: Checkpoint) =>
      isLost(each) || each.files?.position === undefined
        ? t('Its files were not part of the export.')
        : undefined;
    const story = written.filter(({ type }) => type !== 'checkpoint' && type !== 'lostFiles');
    logs.push({ stepId, records: [...story, ...checkpointNotes(checkpoints, lost)] });
    for (const checkpoint of checkpoints) {
      const { entry } = checkpoint;
      if (entry.type !== 'result' || !entry.agent || entry.stepId === undefined) continue;
      const agent = agentLog(workspace.directory, entry.stepId);
      // A worktree has a store of its own, which does not travel.
      const { worktree } = agent.conversation.options;
      const isApart = worktree !== undefined && worktree !== conversation.options.worktree;
      collect(agent, entry.stepId, () => isApart || isLost(checkpoint));
    }
  };
  collect(session.log, '', (checkpoint) => checkpointer.isPruned(checkpoint));
  const history = await workspace.withStore((store) => store.exportHistory(ownership));
  const privateAmong = (paths: string[]) =>
    workspace.withStore((store) => store.privateAmong(ownership, paths));
  for (const log of logs)
    log.records = (await withoutPrivateFiles(log.records, workspace.roots, privateAmong)).flatMap(portable);
  await writeExport(file, {
    roots: [...workspace.roots],
    sessions: ownership.sessions.map(({ id }) => id),
    records: logs[0]!.records,
    agents: logs.slice(1),
    history: Buffer.from(history).toString('base64'),
  });
}

export async function importLog(workspace: Workspace, file: string): Promise<SessionLog> {
  const exported = await (await import('./export-file.ts')).readExport(file);
  const log = newLog(workspace);
  const importId = randomUUID();
  const history = Buffer.from(exported.history, 'base64');
  await workspace.withStore((store) => store.importHistory(importId, log.id, history));
  try {
    writeImport(workspace, log, exported, importId);
  } catch (error) {
    log.delete();
    await workspace.withStore((store) => store.forget(log.id));
    throw error;
  }
  return log;
}

function writeImport(
  { roots, directory }: Workspace,
  log: SessionLog,
  exported: Exported,
  importId: string,
): void {
  const arrival = { importId, from: exported.roots, roots, time: Date.now() };
  const arriving = (records: LogRecord[]) =>
    records.flatMap(portable).map((record) => localized(record, arrival));
  for (const { stepId, records } of exported.agents) {
    const agent = agentLog(directory, stepId);
    if (agent.file.isEmpty && records.length > 0) agent.fill(arriving(records));
  }
  // Nothing in this journal is theirs, but the carried rows are.
  const inherits = exported.sessions.map((id) => ({ id, upTo: 0 }));
  log.fill([
    { type: 'session', version: LOG_VERSION, created: arrival.time, inherits },
    ...arriving(exported.records).filter(({ type }) => type !== 'session'),
  ]);
  log.write((conversation) =>
    conversation.append({
      type: 'notice',
      forModel: `This conversation was imported from another copy of the project. What was at ${JSON.stringify(exported.roots)} is now at ${JSON.stringify(roots)}. Files may differ from what you saw above, so read them again before you rely on them or edit them.`,
      forUser: {
        level: 'info',
        text: t('Imported. No file was changed; rewind the code to a checkpoint to get its files.'),
      },
    }),
  );
}
