import * as vscode from 'vscode';

/** A web address goes as text, because a `Uri` would turn an escaped `&` or `+` in its query into a plain one. */
export async function openLink(url: string): Promise<void> {
  if (/^https?:/i.test(url)) await vscode.commands.executeCommand('vscode.open', url);
  else await vscode.env.openExternal(vscode.Uri.parse(url, true));
}
