import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { untilAborted } from '../../platform/abort.ts';
import { LOG_VERSION, type LogRecord } from '../../session/records.ts';
import type { SessionLog } from '../../session/session-log.ts';
import { agentLog } from '../agents/subagents.ts';
import type { Workspace } from '../workspace.ts';
import type { Exported } from './export-file.ts';
import { newLog } from './fork.ts';
import { localized, portable } from './portable.ts';

export async function importLog(
  workspace: Workspace,
  file: string,
  signal: AbortSignal,
): Promise<SessionLog> {
  const exported = await untilAborted((await import('./export-file.ts')).readExport(file), signal);
  const log = newLog(workspace);
  const importId = randomUUID();
  const history = Buffer.from(exported.history, 'base64');
  const stored = workspace.withStore((store) => store.importHistory(importId, log.id, history));
  try {
    await untilAborted(stored, signal);
    writeImport(workspace, log, exported, importId);
  } catch (error) {
    log.delete();
    // The store may be busy for long, and a history that it refused has left nothing behind.
    void stored
      .then(() => workspace.withStore((store) => store.forget(log.id)))
      .catch((late: unknown) => late !== error && workspace.report(late));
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
