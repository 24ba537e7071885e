import { diff3Merge } from 'node-diff3';
import { splitLines } from '../../text/lines.ts';
import type { FileState } from '../api.ts';
import { addDraft, type Contents, type Drafts } from '../contents.ts';
import type { Change } from '../journal.ts';
import { MB } from '../limits.ts';
import { asBuffer } from '../packing.ts';
import { sameState } from '../states.ts';
import { asText, type Text } from '../text.ts';

/** A larger file is merged only if one side is unchanged, like a binary one. */
const LARGEST_MERGED = 16 * MB;

type File = Extract<FileState, { type: 'file' }>;

/** For a conflict in text, `state` holds the markers. */
export interface Merged {
  state: FileState;
  conflict?: 'text' | 'whole';
}

/** Consecutive own changes of one path. */
export type Run = Pick<Change, 'before' | 'after'>;

export function runsOf(changes: Change[], isOwn: (change: Change) => boolean): Run[] {
  const runs: Run[] = [];
  let open: Run | undefined;
  for (const change of changes) {
    if (!isOwn(change)) open = undefined;
    else if (open) open.after = change.after;
    else runs.push((open = { before: change.before, after: change.after }));
  }
  return runs;
}

export interface MergeSource {
  path: string;
  contents: Contents;
  drafts: Drafts;
}

/** Takes the runs out of `present`, newest first. */
export async function takeBack(runs: Run[], present: FileState, source: MergeSource): Promise<Merged> {
  let result: Merged = { state: present };
  for (const { before, after } of runs.toReversed()) {
    const next = await merge(after, before, result.state, source);
    // Markers within markers help nobody: after one conflict, only what merges cleanly is added to its text.
    if (!result.conflict) result = next;
    else if (!next.conflict) result = { ...result, state: next.state };
    if (result.conflict === 'whole') break;
  }
  return result;
}

async function merge(
  base: FileState,
  earlier: FileState,
  present: FileState,
  source: MergeSource,
): Promise<Merged> {
  if (sameState(present, base)) return { state: earlier };
  if (sameState(earlier, base) || sameState(earlier, present)) return { state: present };
  if (present.type === 'directory' && (earlier.type === 'directory' || base.type === 'directory')) {
    const all = earlier.type === 'directory' && base.type === 'directory';
    return { state: all ? { type: 'directory', mode: mergeModes(base, earlier, present) } : present };
  }
  if (present.type !== 'file' || earlier.type !== 'file') return { state: present, conflict: 'whole' };
  if (base.type !== 'file') {
    return earlier.hash === present.hash ? { state: present } : { state: present, conflict: 'whole' };
  }
  const mode = mergeModes(base, earlier, present);
  if (present.hash === base.hash) return { state: { ...earlier, mode } };
  if (earlier.hash === base.hash || earlier.hash === present.hash) return { state: { ...present, mode } };
  const text = await mergeText([present, base, earlier], source);
  if (!text) return { state: present, conflict: 'whole' };
  return { state: addDraft(source.drafts, text.bytes, mode), conflict: text.clean ? undefined : 'text' };
}

/** Bit by bit, so there is never a conflict: each bit that either side changed is changed. */
function mergeModes(base: { mode: number }, a: { mode: number }, b: { mode: number }): number {
  return base.mode ^ ((base.mode ^ a.mode) | (base.mode ^ b.mode));
}

/** Bytes are merged as Latin-1, which keeps every one of them whatever the encoding really is. */
async function mergeText(files: [File, File, File], { path, contents, drafts }: MergeSource) {
  if (files.some((file) => file.size > LARGEST_MERGED)) return undefined;
  const originals = files.map((file) => contents.read(file.hash, path, drafts));
  const texts = await Promise.all(originals.map(asText));
  const format = texts[0]?.format;
  const sides: string[][] = [];
  for (const [index, text] of texts.entries()) {
    // All three must come back exactly in the present file's format, or the merge would change other bytes.
    const exact =
      text && (await toBytes({ bytes: text.bytes, format }))?.equals(originals[index] ?? text.bytes);
    if (!text || !exact) return undefined;
    sides.push(splitLines(text.bytes.toString('latin1')));
  }
  const [present = [], base = [], earlier = []] = sides;
  const regions = diff3Merge(present, base, earlier);
  const ending = /\r\n?$/.exec(present[0] ?? '')?.[0] ?? '\n';
  const ended = (lines: string[]) => lines.join('').replace(/(?<=[^\r\n])$/, ending);
  const merged = regions.map(({ ok, conflict }) =>
    conflict
      ? `<<<<<<< now${ending}${ended(conflict.a)}=======${ending}${ended(conflict.b)}>>>>>>> checkpoint${ending}`
      : ok.join(''),
  );
  const bytes = await toBytes({ bytes: Buffer.from(merged.join(''), 'latin1'), format });
  return bytes && { bytes, clean: regions.every((region) => !region.conflict) };
}

/** Nothing if the text cannot be written in its format. */
async function toBytes({ bytes, format }: Text): Promise<Buffer | undefined> {
  if (!format) return bytes;
  const { encodeText } = await import('../../text/encoding.ts');
  try {
    return asBuffer(encodeText(bytes.toString(), format));
  } catch {
    return undefined;
  }
}
