// Keeps the draft across reloads. VS Code holds it, but in a browser writes it down only every few seconds, so
// the page's session storage has a copy that is never behind.
import type { Draft } from '../../src/protocol/chat.ts';
import { vscode } from '../host.ts';
import { boot } from '../state.ts';

const KEY = `mulligan.draft:${boot.layout}:${boot.workspaceId ?? ''}`;
/** In characters. A larger draft, as one with images, is left to VS Code and saved in a pause of the typing. */
const SMALL = 200_000;
const PAUSE_MS = 300;

let saving: number | undefined;

export function loadDraft(): Draft {
  const copy = sessionStorage.getItem(KEY);
  return copy ? JSON.parse(copy) : (vscode.getState()?.draft ?? { text: '', attachments: [] });
}

export function saveDraft(draft: Draft): void {
  clearTimeout(saving);
  const hasImage = draft.attachments.some(({ kind }) => kind === 'image');
  const copy = hasImage ? undefined : JSON.stringify(draft);
  if (copy && copy.length <= SMALL) {
    sessionStorage.setItem(KEY, copy);
    vscode.setState({ draft });
    return;
  }
  saving = setTimeout(() => {
    sessionStorage.removeItem(KEY);
    vscode.setState({ draft });
  }, PAUSE_MS);
}
