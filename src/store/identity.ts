import fs from 'node:fs/promises';
import path from 'node:path';
import { contentHash } from '../platform/hash.ts';
import { readSettingsFile } from './disk.ts';
import { gitFolders } from './git.ts';

const REMEMBERED_NAMES = 50;

/** A workspace folder, with enough to know it again after it has moved or been cloned afresh. */
export interface Folder {
  path: string;
  /** Stays with the folder when it is renamed, and differs for another one put at its path. */
  identity: string;
  /** A hash of its git remote's address, which can hold a password. */
  remote?: string;
  names: string[];
}

export async function describeFolder(root: string): Promise<Folder> {
  const real = await fs.realpath(root);
  const [stats, names] = await Promise.all([fs.stat(real, { bigint: true }), fs.readdir(real)]);
  const url = /^\s*url\s*=\s*(.+)$/m.exec(
    readSettingsFile(path.join(gitFolders(real).common, 'config')),
  )?.[1];
  return {
    path: real,
    identity: `${stats.ino}-${stats.birthtimeNs}`,
    remote: url && contentHash(url.trim()),
    names: names
      .filter((name) => name !== '.git')
      .sort()
      .slice(0, REMEMBERED_NAMES),
  };
}

export async function isStillThere(folder: Folder): Promise<boolean> {
  const now = await describeFolder(folder.path).catch(() => undefined);
  return now?.identity === folder.identity;
}

/** Whether `now` could be a copy or a new clone of `old`. */
export function looksAlike(old: Folder, now: Folder): boolean {
  if (old.remote !== undefined && now.remote !== undefined) return old.remote === now.remote;
  const shared = old.names.filter((name) => now.names.includes(name)).length;
  const sameName = path.basename(old.path) === path.basename(now.path);
  return sameName && shared * 2 > Math.max(old.names.length, now.names.length);
}

/** Which new folder each old one became, by the surest sign first. */
export function pairFolders(old: Folder[], now: Folder[]): [from: string, to: string][] {
  const signs: ((a: Folder, b: Folder) => boolean)[] = [
    (a, b) => a.identity === b.identity,
    (a, b) => a.path === b.path,
    looksAlike,
    () => old.length === 1 && now.length === 1,
  ];
  const pairs = new Map<string, string>();
  for (const sign of signs) {
    for (const from of old.filter((folder) => !pairs.has(folder.path))) {
      const to = now.find((folder) => ![...pairs.values()].includes(folder.path) && sign(from, folder));
      if (to) pairs.set(from.path, to.path);
    }
  }
  return [...pairs];
}
