import { t } from '@vscode/l10n';
import { untilAborted } from '../../platform/abort.ts';
import { UserError } from '../../platform/errors.ts';
import type { Checkpoint } from '../../session/checkpoint.ts';
import type { SessionLog } from '../../session/session-log.ts';
import { agentLog } from '../agents/subagents.ts';
import type { Session } from '../session/session.ts';
import type { Exported } from './export-file.ts';
import { checkpointNotes, portable } from './portable.ts';

export interface ExportOptions {
  /** Keeps what commands printed. */
  withOutput?: boolean;
  signal?: AbortSignal;
}

export async function exportSession(
  { root: session }: Session,
  file: string,
  { withOutput = false, signal = session.closed }: ExportOptions = {},
): Promise<void> {
  session.log.catchUp();
  if (session.conversation.checkpoints.length === 0)
    throw new UserError(t('This session is empty, so there is nothing to export.'));
  const { writeExport } = await import('./export-file.ts');
  await writeExport(file, await untilAborted(exported(session, withOutput), signal));
}

async function exported(session: Session, withOutput: boolean): Promise<Exported> {
  const { workspace, ownership, checkpointer } = session;
  const { privacyFilter } = await import('./privacy.ts');
  await checkpointer.settled();
  // The logs are read first, so that the history holds all that they name even if a turn is running.
  const logs = logsFrom(session, session.log, '', (checkpoint) => checkpointer.isPruned(checkpoint));
  const history = await workspace.withStore((store) => store.exportHistory(ownership));
  const filter = await privacyFilter(
    session,
    logs.flatMap(({ records }) => records),
    withOutput,
  );
  const [main, ...agents] = logs.map(({ stepId, records }) => ({
    stepId,
    records: records.map(filter).flatMap(portable),
  }));
  return {
    roots: [...workspace.roots],
    sessions: ownership.sessions.map(({ id }) => id),
    records: main!.records,
    agents,
    history: Buffer.from(history).toString('base64'),
  };
}

/** This log, then those of its subagents at any depth. */
function logsFrom(
  session: Session,
  log: SessionLog,
  stepId: string,
  isLost: (checkpoint: Checkpoint) => boolean,
): Exported['agents'] {
  const { checkpoints } = log.conversation;
  const story = log.file.records().filter(({ type }) => type !== 'checkpoint' && type !== 'lostFiles');
  const lost = (each: Checkpoint) =>
    isLost(each) || each.files?.position === undefined
      ? t('Its files were not part of the export.')
      : undefined;
  const below = checkpoints.flatMap((checkpoint) => {
    const { entry } = checkpoint;
    if (entry.type !== 'result' || !entry.agent || entry.stepId === undefined) return [];
    const agent = agentLog(session.workspace.directory, entry.stepId);
    // A worktree has a store of its own, which does not travel.
    const { worktree } = agent.conversation.options;
    const isApart = worktree !== undefined && worktree !== session.conversation.options.worktree;
    return logsFrom(session, agent, entry.stepId, () => isApart || isLost(checkpoint));
  });
  return [{ stepId, records: [...story, ...checkpointNotes(checkpoints, lost)] }, ...below];
}
