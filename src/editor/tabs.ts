import * as vscode from 'vscode';

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

export function activeTab(): vscode.Tab | undefined {
  return vscode.window.tabGroups.activeTabGroup.activeTab;
}

/** The text that a tab edits: for a diff, its right side. */
export function editedUri(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  if (tab?.input instanceof vscode.TabInputText) return tab.input.uri;
  return tab?.input instanceof vscode.TabInputTextDiff ? tab.input.modified : undefined;
}

export function sameUri(a: vscode.Uri | undefined, b: vscode.Uri): boolean {
  return a?.toString() === b.toString();
}

export function hasTab(uri: vscode.Uri): boolean {
  return allTabs().some((tab) => sameUri(editedUri(tab), uri));
}
