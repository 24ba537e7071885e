// Looking after stores, whether or not a window has them open. None of it touches a conversation.
import fs from 'node:fs/promises';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { UserError } from '../platform/errors.ts';
import type { ClearResult, Limits, PruneResult, StoreStatus, VerifyResult } from './api.ts';
import { tryLstat } from './disk.ts';
import { PRIVATE_FILE, storeFiles } from './layout.ts';
import { DAY } from './limits.ts';
import { dataFolder, knownStores, type KnownStore } from './registry.ts';
import { onThread } from './thread.ts';

/** A workspace that has never had a checkpoint has a place for its store, but none yet. */
function isUnused(directory: string): boolean {
  const { database, lock } = storeFiles(directory);
  return !tryLstat(database) && !tryLstat(lock);
}

async function usedStores(): Promise<KnownStore[]> {
  return (await knownStores()).filter(({ directory }) => !(tryLstat(directory) && isUnused(directory)));
}

/** Every project's store, most recently used first. */
export async function listStores(signal?: AbortSignal): Promise<StoreStatus[]> {
  const stores = await usedStores();
  return onThread(async (thread) => {
    const statuses: StoreStatus[] = [];
    for (const { directory, roots, lastUsed } of stores) {
      const status = await thread.call((remote) => remote.status(directory));
      statuses.push({ ...status, roots, lastUsed: Math.max(lastUsed, status.lastUsed ?? 0) });
    }
    return statuses;
  }, signal);
}

export async function storeStatus(directory: string): Promise<StoreStatus> {
  if (isUnused(directory))
    return { directory, roots: [], state: 'ok', bytes: 0, historyBytes: 0, checkpoints: 0 };
  return onThread((thread) => thread.call((remote) => remote.status(directory)));
}

/** `overrides` hold for this once. Open sessions and named checkpoints are spared whatever they say. */
export async function pruneStore(
  directory: string,
  overrides?: Partial<Limits>,
  signal?: AbortSignal,
): Promise<PruneResult> {
  if (isUnused(directory)) return { prunedCheckpoints: 0, freedBytes: 0 };
  return onThread((thread) => thread.call((remote) => remote.pruneNow(directory, overrides)), signal);
}

/** Checks the database, reads every stored version back, and looks for any that a checkpoint lacks. */
export async function verifyStore(directory: string, signal?: AbortSignal): Promise<VerifyResult> {
  if (isUnused(directory)) return { ok: true, contents: 0, problems: [] };
  return onThread(async (thread) => {
    try {
      const { contents, structure, damaged, missing } = await thread.call((remote) =>
        remote.verify(directory),
      );
      const problems = [
        ...structure.map((fault) => t('The database is damaged: {0}', fault)),
        ...damaged.map((file) => t('A stored version of {0} is damaged.', file)),
        ...missing.map((file) => t('A stored version of {0} is missing.', file)),
      ];
      return { ok: problems.length === 0, contents, problems };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { ok: false, contents: 0, problems: [error.message] };
    }
  }, signal);
}

/** Drops all file history. A damaged database is set aside rather than deleted. */
export function clearStore(directory: string): Promise<ClearResult> {
  return onThread((thread) => thread.call((remote) => remote.clear(directory)));
}

/**
 * Prunes the stores of all projects, at most once a day, and otherwise costs one look at a file. Gives the stores
 * that could not be pruned, with the reason; one does not stop the others.
 */
export async function pruneIfDue(signal?: AbortSignal): Promise<{ directory: string; reason: string }[]> {
  const marker = path.join(dataFolder(), 'last-pruned');
  if (Date.now() - (tryLstat(marker)?.mtimeMs ?? 0) < DAY) return [];
  const stores = (await knownStores()).filter(({ directory }) => !isUnused(directory));
  if (stores.length === 0) return [];
  await fs.writeFile(marker, new Date().toISOString(), { mode: PRIVATE_FILE });
  return onThread(async (thread) => {
    const failures = [];
    for (const { directory } of stores) {
      try {
        await thread.call((remote) => remote.pruneWhenDue(directory));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        failures.push({ directory, reason: error.message });
      }
    }
    return failures;
  }, signal);
}
