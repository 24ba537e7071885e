// An exported session on disk: one gzipped JSON value.
import { readFile, stat } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { t } from '@vscode/l10n';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { hasCode, messageOf, UserError } from '../../platform/errors.ts';
import { isEntry, LogRecord } from '../../session/records.ts';

const FORMAT = { format: 'mulligan-session', version: 1 } as const;
const MAX_MB = 500;
const MAX_BYTES = MAX_MB * 1024 * 1024;
/** Leaves room to count on from. */
const MAX_ID = 2 ** 31;

function isInOrder(records: LogRecord[]): boolean {
  let lastId = 0;
  return records.every((record) => {
    if (!isEntry(record)) return record.type !== 'checkpoint' || record.number < MAX_ID;
    const follows = record.id > lastId && (record.parent ?? 0) < record.id;
    lastId = record.id;
    return follows && lastId < MAX_ID && (('mark' in record && record.mark?.number) || 0) < MAX_ID;
  });
}

const Call = z.object({
  type: z.enum(['tool_use', 'server_tool_use']),
  id: z.string().regex(/^[\w-]+$/),
  name: z.string().min(1),
  input: z.record(z.string(), z.unknown()),
});
const ReplyBlock = z.union([
  Call,
  z.object({ type: z.string().regex(/^(?!(server_)?tool_use$|tool_result$|image$|document$)\w+$/) }),
]);
const UserBlock = z.union([
  z.object({ type: z.literal('text') }),
  // By its bytes only, so that an import cannot have the API fetch an address.
  z.object({
    type: z.enum(['image', 'document']),
    source: z.object({ type: z.literal('base64'), data: z.base64() }),
  }),
]);

/** The log takes blocks on trust, as they came from the API. These did not, and must make a valid request. */
function hasSoundBlocks(record: LogRecord): boolean {
  const Block = record.type === 'reply' ? ReplyBlock : UserBlock;
  return !('content' in record) || record.content.every((block) => Block.safeParse(block).success);
}

const Log = z.array(LogRecord.refine(hasSoundBlocks)).refine(isInOrder);
const Envelope = z.object({ format: z.literal(FORMAT.format), version: z.number() });
const Exported = z.object({
  roots: z.array(z.string()).min(1),
  /** The ids under which the carried rows were written. */
  sessions: z.array(z.string()),
  records: Log.refine((records) => records.some((record) => 'mark' in record)),
  /** Subagents' logs, with the step that started each. */
  agents: z.array(z.object({ stepId: z.string(), records: Log })),
  history: z.base64(),
});
export type Exported = z.infer<typeof Exported>;

function causeOf(error: unknown): string {
  if (hasCode(error, 'ENOENT', 'ENOTDIR')) return t('there is no such file or folder');
  if (hasCode(error, 'EISDIR')) return t('it is a folder');
  if (hasCode(error, 'ERR_BUFFER_TOO_LARGE')) return t('it is over {0} MB', MAX_MB);
  if (hasCode(error, 'Z_BUF_ERROR')) return t('it is cut short');
  const isGarbled = hasCode(error, 'Z_DATA_ERROR') || error instanceof SyntaxError;
  return isGarbled ? t('it is another kind of file, or it is damaged') : messageOf(error);
}

export async function writeExport(file: string, exported: Exported): Promise<void> {
  try {
    const bytes = Buffer.from(JSON.stringify({ ...FORMAT, ...exported }));
    if (bytes.length > MAX_BYTES) throw new Error(t('it is over {0} MB', MAX_MB));
    await writeFileAtomic(file, await promisify(gzip)(bytes), { mode: 0o600 });
  } catch (error) {
    throw new UserError(t('{0} could not be written: {1}', file, causeOf(error)));
  }
}

export async function readExport(file: string): Promise<Exported> {
  const refusal = (cause: string) =>
    new UserError(t('{0} cannot be read as an exported session ({1}). Nothing was imported.', file, cause));
  let value: unknown;
  try {
    if ((await stat(file)).size > MAX_BYTES) throw new Error(t('it is over {0} MB', MAX_MB));
    const json = await promisify(gunzip)(await readFile(file), { maxOutputLength: MAX_BYTES });
    value = JSON.parse(json.toString());
  } catch (error) {
    throw refusal(causeOf(error));
  }
  const envelope = Envelope.safeParse(value);
  if (!envelope.success) throw refusal(t('it is another kind of file, or it is damaged'));
  if (envelope.data.version > FORMAT.version)
    throw new UserError(t('{0} was written by a newer Mulligan. Update Mulligan to open it.', file));
  const parsed = Exported.safeParse(value);
  if (parsed.success) return parsed.data;
  throw refusal(t('a mistake at "{0}"', parsed.error.issues[0]?.path.join('.') ?? ''));
}
