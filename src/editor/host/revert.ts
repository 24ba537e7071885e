// VS Code can revert only its active editor. Any other document is opened for a moment in a group of its own,
// which becomes active while the keyboard stays where it is.
import * as vscode from 'vscode';
import { activeTab, editedUri, sameUri } from '../tabs.ts';

let queue: Promise<unknown> = Promise.resolve();

/** Makes the document show what is on disk. Nothing is saved, so no formatter runs. */
export function revert(document: vscode.TextDocument): Promise<void> {
  const turn = queue.then(() => (isActive(document) ? revertActive(document) : revertAside(document)));
  queue = Promise.allSettled([turn]);
  return turn;
}

function isActive(document: vscode.TextDocument): boolean {
  return sameUri(editedUri(activeTab()), document.uri);
}

async function revertAside(document: vscode.TextDocument): Promise<void> {
  const { tabGroups } = vscode.window;
  const viewColumn = tabGroups.all.length + 1;
  await vscode.commands.executeCommand('vscode.openWith', document.uri, 'default', {
    viewColumn,
    preserveFocus: true,
  });
  try {
    if (isActive(document)) await revertActive(document);
  } finally {
    const aside = tabGroups.all.find((group) => group.viewColumn === viewColumn);
    await tabGroups.close(aside?.tabs.filter((tab) => sameUri(editedUri(tab), document.uri)) ?? [], true);
  }
}

/** The command would also take a tab that the user has just clicked, or those selected under Open Editors. */
async function revertActive(document: vscode.TextDocument): Promise<void> {
  const bystanders = vscode.workspace.textDocuments
    .filter((other) => other.isDirty && other !== document)
    .map((other) => ({ other, text: other.getText() }));
  await vscode.commands.executeCommand('workbench.action.files.revert');
  const rescue = new vscode.WorkspaceEdit();
  for (const { other, text } of bystanders) {
    if (!other.isDirty && !other.isClosed && other.getText() !== text) {
      rescue.replace(other.uri, new vscode.Range(0, 0, other.lineCount, 0), text);
    }
  }
  if (rescue.size > 0) await vscode.workspace.applyEdit(rescue);
}
