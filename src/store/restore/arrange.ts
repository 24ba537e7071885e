import fs from 'node:fs';
import type { FileState } from '../api.ts';
import { look } from '../scan/sighting.ts';
import { ABSENT, ancestorsOf, isSaved, prefixOf } from '../states.ts';
import type { Difference } from '../stats.ts';

export interface Arrangement {
  /** With the folders that must be made, and without the removal of folders that will not be empty. */
  writes: Map<string, Difference>;
  blocked: string[];
}

/** Fits the wanted changes to what else is on disk. Nothing is reached through a link, and nothing is pushed aside. */
export function arrange(wanted: Difference[], newFolder: (folder: string) => FileState): Arrangement {
  const writes = new Map(wanted.map((write) => [write.path, write]));
  const blocked: string[] = [];
  const block = (file: string) => {
    writes.delete(file);
    blocked.push(file);
  };
  const usable = new Map<string, boolean>();
  const realFolders = new Set<string>();

  const provide = (folder: string): boolean => {
    const write = writes.get(folder);
    const before = write?.before.type ?? look(folder, realFolders).kind;
    if (write && write.after.type !== 'absent') return write.after.type === 'directory' && canHold(folder);
    if (before === 'directory' && !write) return true;
    if ((!write && before !== 'absent') || !canHold(folder)) return false;
    if (before === 'directory') writes.delete(folder);
    else writes.set(folder, { path: folder, before: write?.before ?? ABSENT, after: newFolder(folder) });
    return true;
  };
  const canHold = (file: string): boolean => {
    const [parent] = ancestorsOf(file);
    if (parent === undefined) return false;
    if (!usable.has(parent)) usable.set(parent, provide(parent));
    return usable.get(parent) === true;
  };
  for (const { path, after } of wanted) if (isSaved(after) && !canHold(path)) block(path);

  const emptied = [...writes.values()].filter(
    ({ before, after }) => before.type === 'directory' && after.type !== 'directory',
  );
  for (const { path, after } of emptied.sort((a, b) => b.path.length - a.path.length)) {
    if (entriesOf(path)?.every((entry) => writes.get(entry)?.after.type === 'absent')) continue;
    if (after.type === 'absent') writes.delete(path);
    else block(path);
  }
  return { writes, blocked };
}

function entriesOf(folder: string): string[] | undefined {
  try {
    return fs.readdirSync(folder).map((name) => prefixOf(folder) + name);
  } catch {
    return undefined;
  }
}
