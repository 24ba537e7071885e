// The app speaks of real paths. The editor knows files by the way they were opened, which may be through a link.
import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { displayPath, isInside, withRealParent } from '../platform/paths.ts';

export function isFile(uri: vscode.Uri): boolean {
  return uri.scheme === 'file';
}

export function realPathOf({ fsPath }: vscode.Uri): string {
  return existsSync(fsPath) ? realpathSync.native(fsPath) : withRealParent(fsPath);
}

function folderUris(): vscode.Uri[] {
  return (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri).filter(isFile);
}

export function workspaceRoots(): string[] {
  return [...new Set(folderUris().map(realPathOf))];
}

export function labelOf(uri: vscode.Uri): string {
  return displayPath(workspaceRoots(), realPathOf(uri));
}

export function fileDocuments(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter((document) => isFile(document.uri));
}

/** Gives the address under which the editor knows each path, so that no file is opened twice. */
export function uriResolver(): (file: string) => vscode.Uri {
  const open = new Map(fileDocuments().map(({ uri }) => [realPathOf(uri), uri]));
  const folders = folderUris().map((uri) => ({ uri, root: realPathOf(uri) }));
  return (file) => {
    const folder = folders.find(({ root }) => isInside(root, file));
    const asOpened = folder ? path.join(folder.uri.fsPath, path.relative(folder.root, file)) : file;
    return open.get(file) ?? vscode.Uri.file(asOpened);
  };
}

export function uriOf(file: string): vscode.Uri {
  return uriResolver()(file);
}
