// Runs of changed lines between an earlier version of a file and the present one.
import { readFile } from 'node:fs/promises';
import { t } from '@vscode/l10n';
import { diffArrays } from 'diff';
import { UserError } from '../../platform/errors.ts';
import { contentHash } from '../../platform/hash.ts';
import { displayPath } from '../../platform/paths.ts';
import { decodeText, encodeText } from '../../text/encoding.ts';
import { splitLines } from '../../text/lines.ts';
import { unsavedBytes } from '../../tools/unsaved.ts';
import type { Hunk } from '../api.ts';
import type { Intent } from '../rewind/preview.ts';
import { filesIntent } from '../rewind/rewinds.ts';
import type { Session } from '../session/session.ts';

const MAX_EDITS = 2000;

/** The file as the user sees it, unsaved text included. */
export async function presentBytes({ workspace }: Session, path: string): Promise<Uint8Array> {
  return (await unsavedBytes(workspace.host.editor?.buffers, path)) ?? readFile(path);
}

export class FileHunks {
  readonly path: string;
  readonly present: Uint8Array;
  /** None for a binary file. */
  readonly hunks: Hunk[] = [];

  constructor(path: string, earlier: Uint8Array, present: Uint8Array) {
    this.path = path;
    this.present = present;
    const [old, fresh] = [decodeText(earlier), decodeText(present)].map(
      (decoded) => decoded && splitLines(decoded.text),
    );
    if (!old || !fresh) return;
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
        else open.removedText += value.join('');
      } else {
        open = undefined;
      }
      if (!removed) line += value.length;
    }
    // A hunk is known by its text, so that it is the same hunk after lines above it have moved.
    const taken = new Set<string>();
    for (const hunk of this.hunks) {
      hunk.id = contentHash(
        [hunk.removedText, ...fresh.slice(Math.max(0, hunk.line - 1), hunk.line + hunk.lineCount + 1)].join(
          '\0',
        ),
      ).slice(0, 16);
      while (taken.has(hunk.id)) hunk.id += '+';
      taken.add(hunk.id);
    }
  }

  /** The present bytes with these hunks taken back. */
  without(hunks: readonly Hunk[]): Uint8Array {
    const decoded = decodeText(this.present);
    if (!decoded || Buffer.compare(encodeText(decoded.text, decoded), this.present) !== 0) {
      throw new UserError(
        t('Part of this file cannot be restored without changing its other bytes. Restore the whole file.'),
      );
    }
    const lines = splitLines(decoded.text);
    for (const { line, lineCount, removedText } of hunks.toSorted((a, b) => b.line - a.line)) {
      lines.splice(line, lineCount, removedText);
    }
    return encodeText(lines.join(''), decoded);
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
