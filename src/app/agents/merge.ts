// Brings a worktree's changes back: each file is merged three ways, from the worktree's start to its present.
import path from 'node:path';
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import { isInside } from '../../platform/paths.ts';
import type { FileChange, RestoreRequest } from '../../store/api.ts';
import { tryLstat } from '../../store/disk.ts';
import { completeRewind } from '../rewind/aftermath.ts';
import type { Intent } from '../rewind/preview.ts';
import type { Session } from '../session/session.ts';
import { uncommitted } from './git.ts';
import type { Worktree } from './worktree.ts';

function homePath({ home, workspace }: Worktree, file: string): string {
  return path.join(home.roots[0], path.relative(workspace.roots[0], file));
}

async function changesSince({ workspace }: Worktree, from: number, to: number): Promise<FileChange[]> {
  const changes = await workspace.withStore((store) => store.changes({ from, to }));
  return changes.filter((change) => isInside(workspace.roots[0], change.path));
}

async function restoreOf(
  worktree: Worktree,
  changes: FileChange[],
): Promise<Omit<RestoreRequest, 'unsaved'>> {
  const contents = new Map<string, Uint8Array>();
  for (const state of changes.flatMap(({ before, after }) => [before, after])) {
    if (state.type === 'file' && !contents.has(state.hash))
      contents.set(state.hash, await worktree.workspace.withStore((store) => store.read(state.hash)));
  }
  const files = new Map(
    changes.map(({ path: file, before, after }) => [homePath(worktree, file), { before, after }]),
  );
  const { position, git } = await worktree.home.withStore((store) => store.current());
  const target = { position, git, time: Date.now(), scanned: false };
  return { target, scope: { kind: 'incoming', files, contents }, own: { sessions: [] } };
}

export async function holdsUnmergedWork(worktree: Worktree): Promise<boolean> {
  const { position, limited } = await worktree.workspace.scan();
  const { base, checkout, created } = worktree.facts!;
  const changes = await changesSince(worktree, base, position);
  // Git also knows of files that the store does not cover: very large ones, and the rest of the repository.
  const seen = new Set(changes.map((change) => change.path));
  const hasUnseenWork = (await uncommitted(worktree.home, checkout))
    .map((name) => path.resolve(checkout, name))
    .some((file) => !seen.has(file) && Math.floor(Number(tryLstat(file)?.ctimeMs)) > created);
  if (limited !== undefined || hasUnseenWork) return true;
  if (changes.length === 0) return false;
  const restore = await restoreOf(worktree, changes);
  return worktree.home.withStore(async (store) => {
    const { id, files, leftAlone } = await store.planRestore(restore);
    await store.discardPlan(id);
    return files.length + leftAlone.length > 0;
  });
}

/** A file that an earlier merge wrote, and that no restore has touched since, is merged from that point on. */
async function unmergedChanges(worktree: Worktree, position: number): Promise<FileChange[]> {
  const { base, merges } = worktree.facts!;
  const starts = [base, ...new Set(Object.values(merges))];
  const startOf = async (file: string) => {
    const rows = await worktree.home.withStore((store) => store.history(homePath(worktree, file)));
    const author = rows.findLast((row) => row.author.kind === 'restore')?.author;
    return (author?.kind === 'restore' ? merges[author.stepId] : undefined) ?? base;
  };
  const found = new Map<string, FileChange>();
  for (const start of starts) {
    for (const change of await changesSince(worktree, start, position)) {
      if (starts.length === 1 || (await startOf(change.path)) === start) found.set(change.path, change);
    }
  }
  return [...found.values()];
}

/** Refuses if there is nothing to bring back. Gives the intent for a session that works in the user's folder. */
export async function mergeIntent(worktree: Worktree): Promise<(session: Session) => Promise<Intent>> {
  const { name } = worktree;
  const { position, limited } = await worktree.workspace.scan();
  if (limited) throw new UserError(limited);
  const changes = await unmergedChanges(worktree, position);
  if (changes.length === 0) throw new UserError(t('The worktree {0} has no changes to bring back.', name));
  const rewind = { kind: 'merge', label: t('Brought back the changes of the worktree {0}', name) } as const;
  return async (session) => ({
    title: t('Bring back the changes of the worktree {0}', name),
    conversation: t('Your own changes are kept, and so is the worktree. You can undo this afterwards.'),
    restore: await restoreOf(worktree, changes),
    async carryOut(write) {
      const restored = await write(rewind);
      if (!restored) return;
      await completeRewind(session, { ...rewind, stepId: restored.stepId }, { restored });
      await worktree.noteMerge(restored.stepId, position);
    },
  });
}
