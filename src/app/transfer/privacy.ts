// Keeps private files, which are the ignored ones and those outside the workspace, out of an exported log.
// What is known to come from one goes, and so does output whose sources cannot be told. In the rest, quotes are blanked.
import { readFile, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { textBlock, textOf } from '../../agent/context.ts';
import { RECALL_TOOL } from '../../agent/recovery/recall.ts';
import type { LogRecord, RecordOf } from '../../session/records.ts';
import { decodeText } from '../../text/encoding.ts';
import type { Session } from '../session/session.ts';
import { Quotes } from './quotes.ts';

const FILE_LEFT_OUT = '[Left out of the export: this file is ignored, or outside the workspace.]';
const OUTPUT_LEFT_OUT = '[Left out of the export, as it could show an ignored file.]';
const MAX_SOURCE_BYTES = 1024 * 1024;
const PATH_FIELD = /(^|_)path$/;

/** Their results hold no file but the one that the call names. */
const TRACEABLE_TOOLS = new Set(
  `Read Write Edit NotebookEdit Glob WebFetch Agent Task TodoWrite AskUserQuestion EnterPlanMode ExitPlanMode
  NameCheckpoint ProposeRewind SendMessage TaskCreate TaskUpdate TaskList ReviewPlan ShutdownTeammate`.split(
    /\s+/,
  ),
);
/** The fields of records that hold words, rather than structure. */
const WORDED_FIELDS = new Set(
  `text thinking shown input label command summary title forModel evidence content activeForm prompt subject
  description`.split(/\s+/),
);

interface Named {
  /** The files that each call names, by its id. A call that failed has them only in its input. */
  byCall: Map<string, string[]>;
  attached: string[];
  /** The words of commands, each taken as a path. */
  words: Set<string>;
}

function namedIn(records: readonly LogRecord[], root: string): Named {
  const named: Named = { byCall: new Map(), attached: [], words: new Set() };
  let cwd = root;
  const resolve = (name: string) => path.resolve(cwd, name.replace(/^~(?=\/)/, homedir()));
  const add = (id: string, file: string) => named.byCall.set(id, [...(named.byCall.get(id) ?? []), file]);
  for (const record of records) {
    if (record.type === 'prompt') named.attached.push(...attachedPaths(record));
    if (record.type === 'result') {
      if (record.path !== undefined) add(record.toolUseId, record.path);
      for (const [word] of record.command?.matchAll(/[^\s\0"'`;|&<>()=,]+/g) ?? [])
        named.words.add(resolve(word));
    }
    for (const block of record.type === 'reply' ? record.content : []) {
      if (block.type !== 'tool_use') continue;
      for (const [field, value] of Object.entries(Object(block.input) as object))
        if (PATH_FIELD.test(field) && typeof value === 'string' && !value.includes('\0'))
          add(block.id, resolve(value));
    }
    if ('mark' in record && record.mark) cwd = record.mark.cwd;
  }
  return named;
}

function attachedPaths({ attachments }: RecordOf<'prompt'>): string[] {
  return attachments.flatMap((each) => ('path' in each ? each.path : []));
}

/** Those of `files` that are private, or are links to a private file. */
async function privateAmong({ workspace, ownership }: Session, files: string[]): Promise<Set<string>> {
  const named = [...new Set(files)].filter((file) => !workspace.roots.includes(file));
  const real = await Promise.all(named.map((file) => realpath(file).catch(() => file)));
  const asked = [...new Set([...named, ...real])].filter((file) => !workspace.roots.includes(file));
  const found = new Set(await workspace.withStore((store) => store.privateAmong(ownership, asked)));
  return new Set(named.filter((file, index) => found.has(file) || found.has(real[index]!)));
}

async function isSmallFile(file: string): Promise<boolean> {
  const stats = await stat(file).catch(() => undefined);
  return stats !== undefined && stats.isFile() && stats.size > 0 && stats.size <= MAX_SOURCE_BYTES;
}

/** From every version of a private file that the store has seen, and from these files as they are. */
async function quotesOf({ workspace, ownership }: Session, files: Iterable<string>): Promise<Quotes> {
  const quotes = new Quotes();
  const add = (bytes: Uint8Array) => quotes.addSource(decodeText(bytes)?.text ?? '');
  await workspace.withStore(async (store) => {
    for (const hash of await store.privateVersions(ownership)) add(await store.read(hash));
  });
  for (const file of files) if (await isSmallFile(file)) await readFile(file).then(add, () => undefined);
  return quotes;
}

function withoutFiles(record: LogRecord, { byCall }: Named, hidden: ReadonlySet<string>): LogRecord {
  const isHidden = (files: string[] = []) => files.some((file) => hidden.has(file));
  if (record.type === 'prompt' && isHidden(attachedPaths(record)))
    return withTypedText(record, FILE_LEFT_OUT);
  if (record.type === 'result') {
    // Recall repeats other calls without naming their files.
    const shows = record.tool === RECALL_TOOL || isHidden(byCall.get(record.toolUseId));
    return shows ? withResult(record, FILE_LEFT_OUT) : record;
  }
  if (record.type !== 'reply') return record;
  const content = record.content.map((block) => {
    if (block.type !== 'tool_use' || !isHidden(byCall.get(block.id))) return block;
    const fields = Object.entries(Object(block.input) as Record<string, unknown>);
    const input = fields.map(([field, value]) => [field, PATH_FIELD.test(field) ? value : FILE_LEFT_OUT]);
    return { ...block, input: Object.fromEntries(input) as unknown };
  });
  return { ...record, content };
}

/** A command, a search, a hook or a server may have read any file, and may print it in any form. */
function withoutOutput(record: LogRecord): LogRecord {
  switch (record.type) {
    case 'result':
      // One without a checkpoint was written by a rewind.
      return TRACEABLE_TOOLS.has(record.tool) || !record.mark ? record : withResult(record, OUTPUT_LEFT_OUT);
    case 'prompt': {
      const isExpanded = textOf(record.content.slice(-1)) !== record.text;
      const hasOutput = record.attachments.some((each) => !('path' in each) && each.kind !== 'image');
      return isExpanded || hasOutput ? withTypedText(record, OUTPUT_LEFT_OUT) : record;
    }
    case 'held':
      return { ...record, forModel: OUTPUT_LEFT_OUT };
    case 'notice': {
      if (record.mail) return record;
      const isPlain = record.wasHeld ?? record.forUser?.action === 'undoRewind';
      return {
        ...record,
        forModel: record.forModel && OUTPUT_LEFT_OUT,
        forUser: isPlain ? record.forUser : undefined,
      };
    }
    default:
      return record;
  }
}

function withTypedText(prompt: RecordOf<'prompt'>, remark: string): LogRecord {
  const attachments = prompt.attachments.filter(({ kind }) => kind !== 'text');
  return { ...prompt, attachments, content: [textBlock(remark), textBlock(prompt.text)] };
}

function withResult(result: RecordOf<'result'>, remark: string): LogRecord {
  const failure = result.failure && { ...result.failure, evidence: '' };
  return { ...result, failure, diff: undefined, summary: undefined, content: [textBlock(remark)] };
}

function withoutQuotes(value: unknown, quotes: Quotes, isWorded = false, isInput = false): unknown {
  if (typeof value === 'string') return isWorded ? quotes.blank(value) : value;
  if (Array.isArray(value)) return value.map((item) => withoutQuotes(item, quotes, isWorded, isInput));
  if (typeof value !== 'object' || value === null) return value;
  const fields = Object.entries(value).map(([field, child]) => {
    // Besides a name, a failure has an `action` in words, and a notice one of a fixed few.
    const holdsWords =
      WORDED_FIELDS.has(field) ||
      (field === 'name' && 'number' in value) ||
      (field === 'action' && 'evidence' in value);
    return [field, withoutQuotes(child, quotes, isInput || holdsWords, isInput || field === 'input')];
  });
  return Object.fromEntries(fields);
}

/** Gives the function that makes one of these records fit to leave. `withOutput` only blanks the quotes in output. */
export async function privacyFilter(
  session: Session,
  records: readonly LogRecord[],
  withOutput: boolean,
): Promise<(record: LogRecord) => LogRecord> {
  const named = namedIn(records, session.workspace.roots[0]);
  const files = [...[...named.byCall.values()].flat(), ...named.attached];
  for (const word of named.words) if (await isSmallFile(word)) files.push(word);
  const hidden = await privateAmong(session, files);
  const quotes = await quotesOf(session, hidden);
  return (record) => {
    const kept = withoutFiles(withOutput ? record : withoutOutput(record), named, hidden);
    return withoutQuotes(kept, quotes) as LogRecord;
  };
}
