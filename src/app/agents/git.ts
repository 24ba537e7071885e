// The git commands behind a worktree.
import { execFile } from 'node:child_process';
import { cp, lstat, rm } from 'node:fs/promises';
import { devNull } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { t } from '@vscode/l10n';
import { hasCode, messageOf, UserError } from '../../platform/errors.ts';
import { withRealParent } from '../../platform/paths.ts';
import type { Workspace } from '../workspace.ts';

const RUNS_NOTHING = ['-c', `core.hooksPath=${devNull}`, '-c', 'core.fsmonitor=false', '--no-optional-locks'];

export async function git(workspace: Workspace, cwd: string, ...args: string[]): Promise<string> {
  // Variables such as GIT_DIR would aim it at another repository.
  const variables = Object.entries(await workspace.environment());
  const env = Object.fromEntries(
    variables.filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name)),
  );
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
  }
}

/** Makes a fresh checkout match the repository's folder as it is, apart from what git ignores. */
export async function copyUncommitted(
  workspace: Workspace,
  repository: string,
  checkout: string,
): Promise<void> {
  const listed = await git(
    workspace,
    repository,
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
  );
  for (const line of listed.split('\0').filter(Boolean)) {
    const [from, to] = [path.resolve(repository, line.slice(3)), path.resolve(checkout, line.slice(3))];
    // A folder may have become a link, and nothing is written through one.
    if (withRealParent(to) !== to || withRealParent(from) !== from) continue;
    const stats = await lstat(from).catch((error: unknown) =>
      hasCode(error, 'ENOENT', 'ENOTDIR') ? undefined : Promise.reject(error),
    );
    await rm(to, { recursive: true, force: true }).catch((error: unknown) =>
      hasCode(error, 'ENOTDIR') ? undefined : Promise.reject(error),
    );
    if (stats?.isFile() || stats?.isSymbolicLink()) await cp(from, to, { verbatimSymlinks: true });
  }
}
