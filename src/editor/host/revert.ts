// VS Code can revert only its active editor, so a hidden document is brought forward for a moment, without the focus.
import * as vscode from 'vscode';
import { activeTab, editedUri, sameUri } from '../tabs.ts';

let queue: Promise<unknown> = Promise.resolve();

/** Makes the document show what is on disk. Nothing is saved, so no formatter runs. */
export function revert(document: vscode.TextDocument): Promise<void> {
  const turn = queue.then(async () => {
    const putBack = await bringForward(document.uri);
    try {
      await revertActive(document);
    } finally {
      await putBack();
    }
  });
  queue = Promise.allSettled([turn]);
  return turn;
}

async function bringForward(uri: vscode.Uri): Promise<() => Promise<unknown>> {
  const { viewColumn, activeTab: previous, tabs } = vscode.window.tabGroups.activeTabGroup;
  if (sameUri(editedUri(previous), uri)) return async () => {};
  const quietly = { viewColumn, preserveFocus: true };
  const closeIt = async () => {
    const tab = activeTab();
    if (tab && sameUri(editedUri(tab), uri)) await vscode.window.tabGroups.close(tab, true);
  };
  if (!(previous?.input instanceof vscode.TabInputText)) {
    // Only a text tab can be shown again without the focus. Any other comes back when a new tab over it closes.
    await vscode.commands.executeCommand('vscode.diff', uri, uri, undefined, { ...quietly, preview: false });
    return closeIt;
  }
  const previousUri = previous.input.uri;
  const wasInGroup = tabs.some(
    ({ input }) => input instanceof vscode.TabInputText && sameUri(input.uri, uri),
  );
  await vscode.window.showTextDocument(uri, { ...quietly, preview: false });
  return async () => {
    if (!wasInGroup) await closeIt();
    await vscode.window.showTextDocument(previousUri, quietly);
  };
}

/** The command would also take a tab that the user has just clicked, or those selected under Open Editors. */
async function revertActive(document: vscode.TextDocument): Promise<void> {
  if (!sameUri(editedUri(activeTab()), document.uri)) return;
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
