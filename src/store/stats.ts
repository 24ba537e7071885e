import type { ChangeStats, FileState } from './api.ts';
import type { Contents, Drafts } from './contents.ts';
import { appearsOrGoes, byPath, foldersAbove, isSaved, sameState } from './states.ts';

export const LISTED_PATHS = 20;

export interface Difference {
  path: string;
  before: FileState;
  after: FileState;
}

function isIgnored(state: FileState): boolean {
  return state.type === 'uncovered' && state.reason === 'ignored';
}

/** What people would call a change, in path order. A folder that comes or goes with its files is not one more. */
export function worthShowing<T extends Difference>(differences: T[]): T[] {
  const real = differences.filter(
    ({ before, after }) =>
      !sameState(before, after) && (isSaved(before) || isSaved(after)) && !isIgnored(after),
  );
  const parents = foldersAbove(real);
  return real
    .filter(({ path, before, after }) => !(parents.has(path) && appearsOrGoes(before, after)))
    .sort(byPath);
}

export async function statsOf(
  contents: Contents,
  differences: Difference[],
  drafts?: Drafts,
): Promise<ChangeStats> {
  const shown = worthShowing(differences);
  const paths = shown.slice(0, LISTED_PATHS).map((difference) => difference.path);
  const stats = { files: shown.length, added: 0, removed: 0, paths };
  for (const { before, after } of shown) {
    const { added, removed } = await contents.count(before, after, drafts);
    stats.added += added;
    stats.removed += removed;
  }
  return stats;
}
