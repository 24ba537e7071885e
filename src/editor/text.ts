// Text for VS Code's own notifications and pickers, which give some characters a meaning.
import * as vscode from 'vscode';

/** Keeps `[x](command:y)` from becoming a link, and `$(x)` an icon, by a zero-width space. */
export function plain(text: string): string {
  return text.replaceAll(/(?<=[$\]])\(/g, '\u200B(');
}

/** One line of at most 120 characters. */
export function brief(text: string): string {
  const line = text.trim().replaceAll(/\s+/g, ' ');
  return plain(line.length > 120 ? `${line.slice(0, 119).toWellFormed()}…` : line);
}

export function when(time: number): string {
  return new Date(time).toLocaleString(vscode.env.language, { dateStyle: 'medium', timeStyle: 'short' });
}

export function lineCounts({ added, removed }: { added: number; removed: number }): string {
  return [added > 0 && `+${added}`, removed > 0 && `−${removed}`].filter(Boolean).join(' ');
}

export function inform(text: string): void {
  void vscode.window.showInformationMessage(plain(text));
}
