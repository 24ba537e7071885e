// Documents that live only in memory: proposed text to look at, and conflicts to settle.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { contentHash } from '../../platform/hash.ts';
import { allTabs, editedUri } from '../tabs.ts';
import { fileSystemOf } from './file-system.ts';

const TEXT_SCHEME = 'mulligan-text';
const CONFLICT_SCHEME = 'mulligan-conflict';

export class TextDocuments implements vscode.Disposable {
  readonly #texts = new Map<string, string>();
  readonly #registrations = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(TEXT_SCHEME, {
      provideTextDocumentContent: (uri) =>
        uri.query ? (this.#texts.get(uri.toString()) ?? t('This text is no longer available.')) : '',
    }),
    vscode.workspace.onDidCloseTextDocument((document) => {
      if (document.isClosed) this.#texts.delete(document.uri.toString());
    }),
  );

  /** A read-only document named like `file`. */
  add(file: vscode.Uri, text: string): vscode.Uri {
    const uri = file.with({ scheme: TEXT_SCHEME, query: text && contentHash(text) });
    if (text) this.#texts.set(uri.toString(), text);
    return uri;
  }

  dispose(): void {
    this.#registrations.dispose();
  }
}

interface Conflict {
  bytes: Uint8Array;
  onSave?: (bytes: Uint8Array) => void;
}

export class ConflictDocuments implements vscode.Disposable {
  readonly #conflicts = new Map<string, Conflict>();
  readonly #registration = vscode.workspace.registerFileSystemProvider(
    CONFLICT_SCHEME,
    fileSystemOf({
      read: (uri) => this.#find(uri).bytes,
      write: (uri, bytes) => {
        const conflict = this.#find(uri);
        conflict.bytes = bytes;
        conflict.onSave?.(bytes);
      },
    }),
    { isCaseSensitive: true },
  );

  /** An editable document named like `file`. */
  add(file: vscode.Uri, bytes: Uint8Array, onSave: (bytes: Uint8Array) => void): vscode.Uri {
    const uri = file.with({ scheme: CONFLICT_SCHEME, query: randomUUID() });
    this.#conflicts.set(uri.query, { bytes, onSave });
    return uri;
  }

  /** A tab with unsaved typing stays, for the user to copy from or to close. */
  async closeAll(): Promise<void> {
    for (const conflict of this.#conflicts.values()) conflict.onSave = undefined;
    const tabs = allTabs().filter((tab) => editedUri(tab)?.scheme === CONFLICT_SCHEME);
    const unsaved = new Set(tabs.filter((tab) => tab.isDirty).map((tab) => editedUri(tab)?.query));
    for (const id of this.#conflicts.keys()) if (!unsaved.has(id)) this.#conflicts.delete(id);
    await vscode.window.tabGroups.close(
      tabs.filter((tab) => !tab.isDirty),
      true,
    );
  }

  #find(uri: vscode.Uri): Conflict {
    const conflict = this.#conflicts.get(uri.query);
    if (!conflict) throw vscode.FileSystemError.FileNotFound(uri);
    return conflict;
  }

  dispose(): void {
    this.#registration.dispose();
  }
}
