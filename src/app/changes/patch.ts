// Changes as a patch that `git apply` accepts. What is not UTF-8 text goes in git's binary form, so it stays exact.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import { formatPatch, type StructuredPatch, structuredPatch } from 'diff';
import { displayPath, isInside } from '../../platform/paths.ts';
import type { FileState } from '../../store/api.ts';
import type { Workspace } from '../workspace.ts';
import type { Change } from './diffs.ts';

const MAX_EDITS = 2000;
const BASE85 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';
const LINE_LENGTHS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';

interface Side {
  mode: string;
  bytes: Buffer;
}

/** Files outside the workspace are left out, as no patch can reach them. */
export async function patchOf(workspace: Workspace, changes: readonly Change[]): Promise<string> {
  const sideOf = async (state: FileState, known?: Uint8Array): Promise<Side | undefined> => {
    if (state.type === 'link') return { mode: '120000', bytes: Buffer.from(state.target) };
    if (state.type !== 'file') return undefined;
    const bytes = known ?? (await workspace.withStore((store) => store.read(state.hash)));
    return {
      mode: state.mode & 0o100 ? '100755' : '100644',
      bytes: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
    };
  };
  const parts: string[] = [];
  for (const change of changes) {
    const isKnown = change.before.type !== 'uncovered' && change.after.type !== 'uncovered';
    if (!isKnown || !workspace.roots.some((root) => isInside(root, change.path))) continue;
    const name = displayPath(workspace.roots, change.path);
    const [before, after] = await Promise.all([
      sideOf(change.before, change.beforeBytes),
      sideOf(change.after),
    ]);
    if (before && after && change.before.type !== change.after.type) {
      parts.push(filePatch(name, before, undefined), filePatch(name, undefined, after));
    } else if (before?.mode !== after?.mode || (before && after && !before.bytes.equals(after.bytes))) {
      parts.push(filePatch(name, before, after));
    }
  }
  return parts.join('');
}

function filePatch(name: string, before: Side | undefined, after: Side | undefined): string {
  const [old, fresh] = [before?.bytes ?? Buffer.alloc(0), after?.bytes ?? Buffer.alloc(0)];
  const modes = before?.mode === after?.mode ? {} : { oldMode: before?.mode, newMode: after?.mode };
  const header: StructuredPatch = {
    isGit: true,
    isCreate: !before,
    isDelete: !after,
    oldFileName: before ? `a/${name}` : '/dev/null',
    newFileName: after ? `b/${name}` : '/dev/null',
    oldHeader: undefined,
    newHeader: undefined,
    hunks: [],
    ...modes,
  };
  if (old.equals(fresh)) return formatPatch(header);
  if ([old, fresh].every((bytes) => isUtf8(bytes) && !bytes.includes(0))) {
    return formatPatch({ ...header, hunks: hunksOf(old.toString(), fresh.toString()) });
  }
  return `${formatPatch(header)}index ${blobId(before)}..${blobId(after)}\nGIT binary patch\n${literal(fresh)}${literal(old)}`;
}

function hunksOf(old: string, fresh: string): StructuredPatch['hunks'] {
  const maxEditLength = old && fresh ? MAX_EDITS : Infinity;
  const hunks = structuredPatch('', '', old, fresh, '', '', { context: 3, maxEditLength })?.hunks;
  if (hunks) return hunks;
  // Too much has changed to be worth aligning: all old lines go, and all new ones come.
  const [removed, added] = [hunksOf(old, '')[0]!, hunksOf('', fresh)[0]!];
  return [{ ...removed, newStart: 1, newLines: added.newLines, lines: [...removed.lines, ...added.lines] }];
}

function blobId(side: Side | undefined): string {
  return side
    ? createHash('sha1').update(`blob ${side.bytes.length}\0`).update(side.bytes).digest('hex')
    : '0'.repeat(40);
}

function literal(bytes: Buffer): string {
  const packed = deflateSync(bytes);
  let text = `literal ${bytes.length}\n`;
  for (let start = 0; start < packed.length; start += LINE_LENGTHS.length) {
    const line = packed.subarray(start, start + LINE_LENGTHS.length);
    const padded = Buffer.concat([line], Math.ceil(line.length / 4) * 4);
    text += LINE_LENGTHS[line.length - 1];
    for (let offset = 0; offset < padded.length; offset += 4) {
      const word = padded.readUInt32BE(offset);
      for (let power = 4; power >= 0; power--) text += BASE85[Math.floor(word / 85 ** power) % 85];
    }
    text += '\n';
  }
  return `${text}\n`;
}
