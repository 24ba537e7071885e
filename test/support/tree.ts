import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

export { walkTree } from './walk.ts';

type Files = Record<string, string | Uint8Array>;

/** An empty folder with a real path, removed when the running test ends. */
export function tempFolder(): string {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'mulligan-')));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** Writes files below `root`, making their folders. A name that ends in a slash is an empty folder. */
export function writeTree(root: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(name.endsWith('/') ? file : path.dirname(file), { recursive: true });
    if (!name.endsWith('/')) fs.writeFileSync(file, content);
  }
}

/** A temporary workspace holding `files`, with a place beside it for its store. */
export function tempWorkspace(files: Files = {}) {
  const base = tempFolder();
  const root = path.join(base, 'workspace');
  fs.mkdirSync(root);
  writeTree(root, files);
  return {
    base,
    root,
    storage: path.join(base, 'storage'),
    path: (name: string) => path.join(root, name),
    write: (more: Files) => writeTree(root, more),
    read: (name: string) => fs.readFileSync(path.join(root, name), 'utf8'),
    exists: (name: string) => fs.lstatSync(path.join(root, name), { throwIfNoEntry: false }) !== undefined,
    remove: (name: string) => fs.rmSync(path.join(root, name), { recursive: true }),
  };
}
