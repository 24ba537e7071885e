// Sessions made from other sessions: a fork here, or an export and its import elsewhere.
import { randomUUID } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { t } from '@vscode/l10n';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { messageOf, UserError } from '../../platform/errors.ts';
import { isInside } from '../../platform/paths.ts';
import type { Point } from '../../protocol/timeline.ts';
import { parseLines, readFrom } from '../../session/log-file.ts';
import { LOG_VERSION, LogRecord } from '../../session/records.ts';
import { SessionLog } from '../../session/session-log.ts';
import { headAt } from '../rewind/points.ts';
import type { Workspace } from '../workspace.ts';
import type { Session } from './session.ts';

const EXPORT_VERSION = 1;
const MAX_EXPORT_MB = 500;

const Envelope = z.object({ format: z.literal('mulligan-session'), version: z.number() });
const Export = Envelope.extend({
  roots: z.array(z.string()),
  /** The ids under which the carried rows were written. */
  sessions: z.array(z.string()),
  records: z.array(LogRecord),
  history: z.base64(),
});

export function newLog(workspace: Workspace): SessionLog {
  return new SessionLog(workspace.directory, randomUUID());
}

export async function forkLog(session: Session, point: Point): Promise<SessionLog> {
  const { conversation, workspace, checkpointer } = session;
  await checkpointer.settled();
  const branch = conversation.branchTo(headAt(session, point));
  const upTo = await workspace.withStore(async (store) => (await store.current()).position).catch(() => 0);
  const inherits = [{ id: session.id, upTo }, ...(conversation.header?.inherits ?? [])];
  const checkpoints = conversation.checkpoints.filter(
    ({ entry }) => branch.has(entry.id) || entry.id === conversation.checkpoint(point.number).entry.id,
  );
  const last = checkpoints.at(-1)!.entry;
  // The point's own entry comes along even when the fork starts just before it, so that its files can be restored.
  const entries = branch.has(last.id) ? branch.entries : [...branch.entries, last];
  const log = newLog(workspace);
  log.fill([
    { type: 'session', version: LOG_VERSION, created: Date.now(), inherits },
    { type: 'options', ...conversation.options, title: t('{0} (fork)', session.title) },
    ...entries.map((entry): LogRecord => {
      if (entry.type === 'reply') return { ...entry, usage: { ...entry.usage, cost: 0 } };
      return entry.type === 'rewind' ? { ...entry, moveTo: undefined } : entry;
    }),
    ...checkpoints.map(({ number, files, name }): LogRecord => ({ type: 'checkpoint', number, files, name })),
  ]);
  return log;
}

export async function exportSession(session: Session, file: string): Promise<void> {
  const { workspace, log, ownership, checkpointer, conversation } = session;
  if (conversation.checkpoints.length === 0)
    throw new UserError(t('This session is empty, so there is nothing to export.'));
  await checkpointer.settled();
  const history = await workspace.withStore((store) => store.exportHistory(ownership));
  const records = parseLines(readFrom(log.file.path, 0), log.file.path).records;
  // Only this store's rows travel: not those of an earlier import, and not what was pruned.
  for (const checkpoint of conversation.checkpoints) {
    if (!checkpoint.files?.importId && !checkpointer.isPruned(checkpoint)) continue;
    records.push({
      type: 'lostFiles',
      number: checkpoint.number,
      problem: t('Its files were not part of the export.'),
    });
  }
  const exported: z.infer<typeof Export> = {
    format: 'mulligan-session',
    version: EXPORT_VERSION,
    roots: [...workspace.roots],
    sessions: ownership.sessions.map(({ id }) => id),
    records,
    history: Buffer.from(history).toString('base64'),
  };
  await writeFileAtomic(file, await promisify(gzip)(JSON.stringify(exported)), { mode: 0o600 }).catch(
    (error: unknown) => {
      throw new UserError(t('{0} could not be written: {1}', file, messageOf(error)));
    },
  );
}

export async function importLog(workspace: Workspace, file: string): Promise<SessionLog> {
  const exported = await readExport(file);
  const log = newLog(workspace);
  const importId = randomUUID();
  await workspace.withStore((store) =>
    store.importHistory(importId, log.id, Buffer.from(exported.history, 'base64')),
  );
  const rebase = (foreign: string) => {
    const index = exported.roots.findIndex((root) => foreign.startsWith(root));
    const root = workspace.roots[index];
    const local = root && path.join(root, ...foreign.slice(exported.roots[index]!.length).split(/[\\/]/));
    return local && isInside(root, local) ? [local] : [];
  };
  const inherits = exported.sessions.map((id) => ({ id, upTo: 0 }));
  log.fill([
    { type: 'session', version: LOG_VERSION, created: Date.now(), inherits },
    ...exported.records.flatMap((record) => arriving(record, importId, rebase, workspace.roots[0])),
  ]);
  log.write((conversation) =>
    conversation.append({
      type: 'notice',
      forModel:
        'This conversation was imported into another copy of the project. Files may differ from what you saw above, so read them again before you rely on them or edit them.',
      forUser: {
        level: 'info',
        text: t('Imported. No file was changed; rewind the code to a checkpoint to get its files.'),
      },
    }),
  );
  return log;
}

async function readExport(file: string): Promise<z.infer<typeof Export>> {
  const maxOutputLength = MAX_EXPORT_MB * 1024 * 1024;
  let value: unknown;
  try {
    if ((await stat(file)).size > maxOutputLength) throw new Error(t('it is over {0} MB', MAX_EXPORT_MB));
    value = JSON.parse((await promisify(gunzip)(await readFile(file), { maxOutputLength })).toString());
  } catch (error) {
    throw new UserError(
      t('{0} cannot be read as an exported session ({1}). Nothing was imported.', file, messageOf(error)),
    );
  }
  if ((Envelope.safeParse(value).data?.version ?? 0) > EXPORT_VERSION) {
    throw new UserError(t('{0} was written by a newer Mulligan. Update Mulligan to open it.', file));
  }
  const parsed = Export.safeParse(value);
  if (parsed.success) return parsed.data;
  const where = parsed.error.issues[0]?.path.join('.') ?? '';
  throw new UserError(
    t(
      '{0} cannot be read as an exported session ({1}). Nothing was imported.',
      file,
      t('a mistake at "{0}"', where),
    ),
  );
}

/** An import is somebody else's file. It may not choose a mode, start work, or point outside this workspace. */
function arriving(
  record: LogRecord,
  importId: string,
  rebase: (path: string) => string[],
  cwd: string,
): LogRecord[] {
  const mark = 'mark' in record && record.mark ? { mark: { ...record.mark, cwd } } : {};
  switch (record.type) {
    case 'session':
    case 'begun':
    case 'ended':
    case 'reviewed':
    case 'keptHunk':
      return [];
    case 'options':
      return [{ type: 'options', ...(record.title !== undefined && { title: record.title }) }];
    case 'setup':
      // With no roots it is never used for a request: this workspace's own prompt and tools take its place.
      return [{ ...record, system: [], tools: [], roots: [] }];
    case 'prompt':
      return [
        {
          ...record,
          ...mark,
          state: undefined,
          attachments: record.attachments.filter((each) => !('path' in each)),
        },
      ];
    case 'result':
      return [
        {
          ...record,
          ...mark,
          state: { todos: record.state?.todos },
          path: record.path && rebase(record.path)[0],
        },
      ];
    case 'checkpoint': {
      if (!record.files) return [record];
      const { changes, outside } = record.files;
      const files = {
        ...record.files,
        importId,
        git: [],
        ...(changes && { changes: { ...changes, paths: changes.paths.flatMap(rebase) } }),
        ...(outside && { outside: { ...outside, paths: outside.paths.flatMap(rebase) } }),
      };
      return [{ ...record, files }];
    }
    default:
      return [{ ...record, ...mark }];
  }
}
