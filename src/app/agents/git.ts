// The git commands behind a worktree.
import { execFile } from 'node:child_process';
import { cp, rm } from 'node:fs/promises';
import { devNull } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { t } from '@vscode/l10n';
import { messageOf, UserError } from '../../platform/errors.ts';
import { withRealParent } from '../../platform/paths.ts';
import { tryLstat } from '../../store/disk.ts';
import type { Workspace } from '../workspace.ts';

const RUNS_NOTHING = ['-c', `core.hooksPath=${devNull}`, '-c', 'core.fsmonitor=false', '--no-optional-locks'];

export async function git(workspace: Workspace, cwd: string, ...args: string[]): Promise<string> {
  // Variables such as GIT_DIR would aim it at another repository.
  const variables = Object.entries(await workspace.environment());
  const env = Object.fromEntries(
    variables.filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name)),
  );
  // Git fails if it reads the list of worktrees while another is being added or removed.
  const unlock = await workspace.fileLocks.take(['git']);
  try {
    const { stdout } = await promisify(execFile)('git', [...RUNS_NOTHING, ...args], {
      cwd,
      env,
      maxBuffer: Infinity,
    });
    return stdout.replace(/\n$/, '');
  } catch (error) {
    const reason = (error as { stderr?: string }).stderr?.trim() || messageOf(error);
    throw new UserError(t('Git failed: {0}', reason), { cause: error });
  } finally {
    unlock();
  }
}

/** Relative to the checkout. */
export async function uncommitted(workspace: Workspace, checkout: string): Promise<string[]> {
  const listed = await git(
    workspace,
    checkout,
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
  );
  return listed.split('\0').flatMap((line) => line.slice(3) || []);
}

/** Makes a fresh checkout match the repository's folder as it is, apart from what git ignores. */
export async function copyUncommitted(
  workspace: Workspace,
  repository: string,
  checkout: string,
): Promise<void> {
  for (const name of await uncommitted(workspace, repository)) {
    const [from, to] = [path.resolve(repository, name), path.resolve(checkout, name)];
    // A folder may have become a link, and nothing is written through one.
    if (withRealParent(to) !== to || withRealParent(from) !== from) continue;
    const stats = tryLstat(from);
    if (tryLstat(to)) await rm(to, { recursive: true });
    if (stats?.isFile() || stats?.isSymbolicLink()) await cp(from, to, { verbatimSymlinks: true });
  }
}
