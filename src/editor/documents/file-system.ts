import * as vscode from 'vscode';

export interface Files {
  /** Throws `FileNotFound` for a file that is not there. */
  read(uri: vscode.Uri): Promise<Uint8Array> | Uint8Array;
  write?: (uri: vscode.Uri, bytes: Uint8Array) => void;
}

/** Serves bytes rather than text, so that VS Code decodes them just as it does the file on disk. */
export function fileSystemOf(files: Files): vscode.FileSystemProvider {
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const savedAt = new Map<string, number>();
  const nothingToWatch = () => vscode.Disposable.from();
  return {
    onDidChangeFile: nothingToWatch,
    watch: nothingToWatch,
    stat: async (uri) => ({
      type: vscode.FileType.File,
      ctime: 0,
      mtime: savedAt.get(uri.query) ?? 0,
      size: (await files.read(uri)).length,
    }),
    readFile: (uri) => files.read(uri),
    writeFile(uri, bytes) {
      (files.write ?? refuse)(uri, bytes);
      savedAt.set(uri.query, Date.now());
    },
    readDirectory: () => [],
    createDirectory: refuse,
    delete: refuse,
    rename: refuse,
  };
}
