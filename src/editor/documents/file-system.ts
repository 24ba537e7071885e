import * as vscode from 'vscode';

export interface Files {
  read(uri: vscode.Uri): Promise<Uint8Array> | Uint8Array;
  write?(uri: vscode.Uri, bytes: Uint8Array): void;
}

/** Serves bytes rather than text, so that VS Code decodes them just as it does the file on disk. */
export function fileSystemOf(files: Files): vscode.FileSystemProvider {
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const nothingToWatch = () => vscode.Disposable.from();
  return {
    onDidChangeFile: nothingToWatch,
    watch: nothingToWatch,
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
    readFile: (uri) => files.read(uri),
    writeFile: files.write ?? refuse,
    readDirectory: () => [],
    createDirectory: refuse,
    delete: refuse,
    rename: refuse,
  };
}
