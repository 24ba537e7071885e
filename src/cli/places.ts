// The folders that a command works on.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { hasCode, UserError } from '../platform/errors.ts';
import { isInside, withRealParent } from '../platform/paths.ts';
import { storeFiles } from '../store/layout.ts';
import { type KnownStore, knownStores } from '../store/registry.ts';
import { remark } from './terminal.ts';

export interface CommonOptions {
  workspace?: string;
  storage?: string;
  session?: string;
  json?: boolean;
  yes?: boolean;
  trustWorkspace?: boolean;
  onConflict?: 'keep' | 'take';
}

function realFolder(folder: string, option: string): string {
  try {
    if (statSync(folder).isDirectory()) return realpathSync.native(folder);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR')) throw error;
  }
  throw new UserError(`${folder} is not a folder. Name one with ${option}.`);
}

export function workspaceFolder({ workspace = '.' }: CommonOptions): string {
  return realFolder(path.resolve(workspace), '--workspace');
}

/** No checkpoint covers the store's folder, so it must hold nothing of the project's. */
export function storageFolder(options: CommonOptions): string | undefined {
  if (options.storage === undefined) return undefined;
  const given = path.resolve(options.storage);
  if (!existsSync(given)) return withRealParent(given);
  const [folder, root] = [realFolder(given, '--storage'), workspaceFolder(options)];
  const isStore = existsSync(storeFiles(folder).lock) || existsSync(path.join(folder, 'sessions'));
  if (isInside(folder, root) || (isInside(root, folder) && !isStore && readdirSync(folder).length > 0)) {
    throw new UserError(
      `${given} holds files of the project, which could then not be rewound. Give --storage a folder of its own.`,
    );
  }
  return folder;
}

/** For a command that found no history, perhaps because it was run in a subfolder of the project. */
export async function hintAtProject(options: CommonOptions): Promise<string> {
  const folder = workspaceFolder(options);
  const above = (await knownStores())
    .flatMap(({ roots }) => (roots.length === 1 ? roots : []))
    .filter((root) => root !== folder && isInside(root, folder))
    .toSorted((a, b) => b.length - a.length);
  return above[0] === undefined
    ? ''
    : `\nThe history of ${above[0]} is reached from there, or with --workspace.`;
}

export function remarkOnAdoptable([earlier]: KnownStore[]): void {
  if (!earlier) return;
  remark(
    `mulligan: This folder may have been moved or cloned from ${earlier.roots.join(', ')}, which has a history. "mulligan store adopt" uses it here; "mulligan store decline" ends this offer.`,
  );
}
