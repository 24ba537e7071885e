// Runs of changed lines between an earlier version of a file and the present one.
import { readFile } from 'node:fs/promises';
import { t } from '@vscode/l10n';
import { diffArrays } from 'diff';
import { hasCode, UserError } from '../../platform/errors.ts';
import { contentHash } from '../../platform/hash.ts';
import { displayPath } from '../../platform/paths.ts';
import { decodeAs, decodeText, encodeText } from '../../text/encoding.ts';
import { splitLines } from '../../text/lines.ts';
import { unsavedBytes } from '../../tools/unsaved.ts';
import type { Hunk } from '../api.ts';
import type { Intent } from '../rewind/preview.ts';
import { filesIntent } from '../rewind/intents.ts';
import type { Session } from '../session/session.ts';

const MAX_EDITS = 2000;
const WIDE = /UTF-(16|32)/i;
const UTF8_BOM = /^\xEF\xBB\xBF/;

/** The file as the user sees it, unsaved text included. One that is not there is empty. */
export async function presentBytes({ workspace }: Session, path: string): Promise<Uint8Array> {
  const unsaved = await unsavedBytes(workspace.host.editor?.buffers, path);
  return (
    unsaved ??
    readFile(path).catch((error: unknown) => {
      if (hasCode(error, 'ENOENT')) return new Uint8Array();
      throw error;
    })
  );
}

/**
 * How to take versions of one file apart and join them again. Unless one is UTF-16 or wider that is byte by byte,
 * so a wrong guess at the encoding changes nothing. Nothing for a binary file.
 */
export function lineCodec(earlier: Uint8Array, present: Uint8Array) {
  const [old, fresh] = [decodeText(earlier), decodeText(present)];
  if (!old || !fresh) return undefined;
  const format = present.length > 0 ? fresh : old;
  if (WIDE.test(old.encoding + fresh.encoding)) {
    return {
      read: (bytes: Uint8Array) => decodeText(bytes)?.text ?? '',
      write: (text: string) => encodeText(text, format),
      show: (text: string) => text,
    };
  }
  return {
    read: (bytes: Uint8Array) => decodeAs(bytes, 'latin1').replace(UTF8_BOM, ''),
    write: (text: string): Uint8Array => Buffer.from((format.bom ? '\xEF\xBB\xBF' : '') + text, 'latin1'),
    show: (text: string) => decodeAs(Buffer.from(text, 'latin1'), old.encoding),
  };
}

export class FileHunks {
  readonly path: string;
  readonly present: Uint8Array;
  /** None for a binary file. */
  readonly hunks: Hunk[] = [];
  readonly #codec: ReturnType<typeof lineCodec>;
  readonly #lines: string[] = [];
  readonly #removed = new Map<Hunk, string>();

  constructor(path: string, earlier: Uint8Array, present: Uint8Array) {
    this.path = path;
    this.present = present;
    const codec = (this.#codec = lineCodec(earlier, present));
    if (!codec) return;
    const [old, fresh] = [splitLines(codec.read(earlier)), (this.#lines = splitLines(codec.read(present)))];
    const parts = diffArrays(old, fresh, { maxEditLength: MAX_EDITS }) ?? [
      { removed: true, added: false, value: old },
      { removed: false, added: true, value: fresh },
    ];
    let line = 0;
    let open: Hunk | undefined;
    for (const { added, removed, value } of parts) {
      if (added || removed) {
        if (!open) this.hunks.push((open = { id: '', line, lineCount: 0, removedText: '' }));
        if (added) open.lineCount += value.length;
        else this.#removed.set(open, (this.#removed.get(open) ?? '') + value.join(''));
      } else {
        open = undefined;
      }
      if (!removed) line += value.length;
    }
    // A hunk is known by its text, so that it is the same hunk after lines above it have moved.
    const taken = new Set<string>();
    for (const hunk of this.hunks) {
      const removed = this.#removed.get(hunk) ?? '';
      const around = fresh.slice(Math.max(0, hunk.line - 1), hunk.line + hunk.lineCount + 1);
      hunk.removedText = codec.show(removed);
      hunk.id = contentHash([removed, ...around].join('\0')).slice(0, 16);
      while (taken.has(hunk.id)) hunk.id += '+';
      taken.add(hunk.id);
    }
  }

  /** The present bytes with these hunks taken back, except for their lines that `stays` picks. */
  without(hunks: readonly Hunk[], stays = (_line: number) => false): Uint8Array {
    const codec = this.#codec;
    const lines = [...this.#lines];
    if (!codec || (lines.length > 0 && Buffer.compare(codec.write(lines.join('')), this.present) !== 0)) {
      throw new UserError(
        t('Part of this file cannot be restored without changing its other bytes. Restore the whole file.'),
      );
    }
    for (const hunk of hunks.toSorted((a, b) => b.line - a.line)) {
      const { line, lineCount } = hunk;
      const staying = lines.slice(line, line + lineCount).filter((_, index) => stays(line + index));
      lines.splice(line, lineCount, (this.#removed.get(hunk) ?? '') + staying.join(''));
    }
    return codec.write(lines.join(''));
  }

  async intentToRestore(session: Session, hunk: Hunk): Promise<Intent> {
    const { path } = this;
    const name = displayPath(session.workspace.roots, path);
    const { position, git } = await session.workspace.withStore((store) => store.current());
    return filesIntent(
      session,
      t('Restore one change at {0}:{1}', name, hunk.line + 1),
      { kind: 'hunk', label: t('Restored one change at {0}:{1}', name, hunk.line + 1) },
      {
        target: { position, git, time: Date.now(), scanned: false },
        scope: { kind: 'content', path, bytes: this.without([hunk]), basedOn: contentHash(this.present) },
        own: session.ownership,
      },
    );
  }
}
