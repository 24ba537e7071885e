// Which store belongs to which workspace, for this user. One small file per workspace, so that no lock is needed.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { t } from '@vscode/l10n';
import envPaths from 'env-paths';
import { hasCode, UserError } from '../platform/errors.ts';
import { contentHash } from '../platform/hash.ts';
import { readSettingsFile } from './disk.ts';
import { describeFolder, isStillThere, looksAlike, pairFolders, type Folder } from './identity.ts';
import { PRIVATE_FILE, PRIVATE_FOLDER, storeFiles } from './layout.ts';
import { onThread } from './thread.ts';

const LAST_USED_PRECISION_MS = 60_000;

interface Entry {
  directory: string;
  folders: Folder[];
  lastUsed: number;
  /** Stores that this workspace may have had before, until the user has answered. */
  offers: string[];
}

export interface KnownStore {
  directory: string;
  roots: string[];
  lastUsed: number;
}

export interface StoreLocation {
  directory: string;
  /** This workspace had a store there, and it has gone. Reported once. */
  missing?: string;
  /** Most recently used first. */
  adoptable: KnownStore[];
}

export function dataFolder(): string {
  return envPaths('mulligan', { suffix: '' }).data;
}

function entryFile(key: string): string {
  return path.join(dataFolder(), 'workspaces', `${key}.json`);
}

/** The folders' identities are part of it, so another project at the same path has another key. */
function keyOf(folders: Folder[]): string {
  const names = folders.map((folder) => `${folder.path}\0${folder.identity}`);
  return contentHash(names.sort().join('\0')).slice(0, 32);
}

/** A damaged entry counts as none. */
function readEntry(key: string): Entry | undefined {
  try {
    const entry = JSON.parse(readSettingsFile(entryFile(key))) as Entry;
    return typeof entry.directory === 'string' && Array.isArray(entry.folders) ? entry : undefined;
  } catch {
    return undefined;
  }
}

async function allEntries(): Promise<(Entry & { key: string })[]> {
  const folder = path.dirname(entryFile(''));
  const names = existsSync(folder) ? await fs.readdir(folder) : [];
  return names.flatMap((name) => {
    const key = path.basename(name, '.json');
    const entry = readEntry(key);
    return entry ? { ...entry, key } : [];
  });
}

/** With `first`, an entry that another process has just made wins. */
async function writeEntry(key: string, entry: Entry, { first = false } = {}): Promise<void> {
  const file = entryFile(key);
  const temporary = `${file}.${randomUUID()}`;
  await fs.mkdir(path.dirname(file), PRIVATE_FOLDER);
  await fs.writeFile(temporary, JSON.stringify(entry), { mode: PRIVATE_FILE, flush: first });
  try {
    await (first ? fs.link(temporary, file) : fs.rename(temporary, file));
  } catch (error) {
    if (!first) throw error;
    // The entry that is there is damaged, or the file system has no hard links.
    if (!hasCode(error, 'EEXIST') || !readEntry(key)) await fs.rename(temporary, file);
  } finally {
    await fs.rm(temporary, { force: true });
  }
}

function known({ directory, folders, lastUsed }: Entry): KnownStore {
  return { directory, roots: folders.map((folder) => folder.path), lastUsed };
}

export async function knownStores(): Promise<KnownStore[]> {
  return (await allEntries()).map(known).sort((a, b) => b.lastUsed - a.lastUsed);
}

/** Whether a workspace of these folders may be `entry`'s, moved, cloned again, or with a folder more or less. */
async function mayContinue(entry: Entry, folders: Folder[]): Promise<boolean> {
  for (const old of entry.folders) {
    if (folders.some((now) => now.identity === old.identity)) return true;
    if (folders.some((now) => looksAlike(old, now)) && !(await isStillThere(old))) return true;
  }
  return false;
}

async function register(key: string, folders: Folder[], preferred: string | undefined): Promise<Entry> {
  const others = (await allEntries()).filter((other) => other.key !== key);
  const free = preferred !== undefined && !others.some((other) => other.directory === preferred);
  const directory = free ? preferred : path.join(dataFolder(), 'stores', key);
  const taken = others.some((other) => other.directory === directory);
  const offers = [];
  for (const other of others) if (await mayContinue(other, folders)) offers.push(other.directory);
  const entry = {
    directory: taken ? `${directory}-${randomUUID()}` : directory,
    folders,
    offers,
    lastUsed: Date.now(),
  };
  await fs.mkdir(entry.directory, PRIVATE_FOLDER);
  await writeEntry(key, entry, { first: true });
  return readEntry(key) ?? entry;
}

export async function locateStore(options: {
  roots: readonly string[];
  /** Where to put the store if this workspace has none yet. */
  preferred?: string;
  /** Used as it is, and not remembered. */
  explicit?: string;
}): Promise<StoreLocation> {
  if (options.explicit !== undefined) return { directory: path.resolve(options.explicit), adoptable: [] };
  const folders = await Promise.all(options.roots.map(describeFolder));
  const key = keyOf(folders);
  const entry = readEntry(key) ?? (await register(key, folders, options.preferred));
  const { directory, offers, lastUsed } = entry;
  const files = storeFiles(directory);
  const missing = !existsSync(directory) || (existsSync(files.lock) && !existsSync(files.database));
  await fs.mkdir(directory, PRIVATE_FOLDER);
  if (
    Date.now() - lastUsed > LAST_USED_PRECISION_MS ||
    JSON.stringify(folders) !== JSON.stringify(entry.folders)
  ) {
    await writeEntry(key, { ...entry, folders, lastUsed: Date.now() });
  }
  const adoptable = (offers.length > 0 ? await knownStores() : []).filter(
    (store) => offers.includes(store.directory) && existsSync(storeFiles(store.directory).database),
  );
  return { directory, adoptable, ...(missing && { missing: directory }) };
}

/** Makes the store in `directory` that of `roots`. Close this workspace's store first, and locate it again after. */
export async function adoptStore(directory: string, roots: readonly string[]): Promise<void> {
  const folders = await Promise.all(roots.map(describeFolder));
  const key = keyOf(folders);
  const adopted = (await allEntries()).find((entry) => entry.directory === directory);
  if (!adopted) throw new UserError(t('No workspace has its history in {0}.', directory));
  const paths = folders.map((folder) => folder.path);
  await onThread((thread) =>
    thread.call((remote) => remote.relink(directory, pairFolders(adopted.folders, folders), paths)),
  );
  const replaced = readEntry(key);
  // The store that was started meanwhile may hold conversations, so housekeeping must still see it.
  if (replaced && replaced.directory !== directory && existsSync(storeFiles(replaced.directory).database)) {
    await writeEntry(`replaced-${randomUUID()}`, { ...replaced, offers: [] });
  }
  await writeEntry(key, { directory, folders, offers: [], lastUsed: Date.now() });
  if (adopted.key !== key) await fs.rm(entryFile(adopted.key), { force: true });
}

export async function declineAdoption(roots: readonly string[]): Promise<void> {
  const key = keyOf(await Promise.all(roots.map(describeFolder)));
  const entry = readEntry(key);
  if (entry) await writeEntry(key, { ...entry, offers: [] });
}
