// Reads where HEAD is from a repository's files. Git is not needed, and nothing here writes.
import path from 'node:path';
import type { Author, GitHead, Ownership, Position } from './api.ts';
import type { Database } from './database.ts';
import { readSettingsFile, tryLstat } from './disk.ts';
import { ancestorsOf, owns } from './states.ts';

const BRANCH_PREFIX = 'ref: refs/heads/';

export function repositoryOf(folder: string): string | undefined {
  return [folder, ...ancestorsOf(folder)].find((candidate) => tryLstat(path.join(candidate, '.git')));
}

/** A submodule's or linked worktree's `.git` is a file that points to the real folder. */
export function gitFolders(root: string): { own: string; common: string } {
  const dotGit = path.join(root, '.git');
  const own = path.resolve(root, /^gitdir: (.+)$/m.exec(readSettingsFile(dotGit))?.[1] ?? dotGit);
  return { own, common: path.resolve(own, readSettingsFile(path.join(own, 'commondir')).trim()) };
}

export class GitHeads {
  readonly #db: Database;
  readonly #packed = new Map<string, { key: string; commit?: string }>();

  constructor(db: Database) {
    this.#db = db;
  }

  read(): GitHead[] {
    const { roots, nestedRepositories } = this.#db.meta;
    const repositories = new Set([
      ...roots.flatMap((root) => repositoryOf(root) ?? []),
      ...nestedRepositories,
    ]);
    return [...repositories].flatMap((root) => this.#headOf(root) ?? []);
  }

  #headOf(root: string): GitHead | undefined {
    const { own, common } = gitFolders(root);
    const head = readSettingsFile(path.join(own, 'HEAD')).trim();
    if (/^[0-9a-f]{40,}$/.test(head)) return { root, commit: head };
    // A reftable repository keeps a placeholder here.
    if (!head.startsWith(BRANCH_PREFIX) || head.endsWith('/.invalid')) return undefined;
    const branch = head.slice(BRANCH_PREFIX.length);
    const loose = readSettingsFile(path.join(common, 'refs', 'heads', branch));
    const commit = /^[0-9a-f]{40,}/.exec(loose)?.[0] ?? this.#packedCommit(common, branch);
    return commit === undefined ? { root, branch } : { root, branch, commit };
  }

  /** `packed-refs` can run to megabytes, so it is searched again only when it has changed. */
  #packedCommit(common: string, branch: string): string | undefined {
    const file = path.join(common, 'packed-refs');
    const stats = tryLstat(file);
    const key = `${branch} ${stats?.ino} ${stats?.ctimeMs}`;
    if (this.#packed.get(file)?.key !== key) {
      const lines = readSettingsFile(file).split('\n');
      const commit = lines.find((line) => line.endsWith(` refs/heads/${branch}`))?.split(' ')[0];
      this.#packed.set(file, { key, commit });
    }
    return this.#packed.get(file)?.commit;
  }

  /** Reads the heads, and credits `author` with any branch that has been switched since they were last noted. */
  note(author: Author, position: Position): GitHead[] {
    const heads = this.read();
    const { branches } = this.#db.meta;
    const moved = heads.filter(({ root, branch }) => branches[root] !== (branch ?? null));
    if (moved.length === 0) return heads;
    this.#db.transaction('lazy', () => {
      for (const { root } of moved) {
        const previous = branches[root];
        if (previous === undefined) continue;
        const sql = 'INSERT INTO switches VALUES (NULL, ?, ?, ?, ?)';
        this.#db.run(sql, root, previous, position, JSON.stringify(author));
      }
      this.#db.updateMeta({
        branches: Object.fromEntries(heads.map(({ root, branch }) => [root, branch ?? null])),
      });
    });
    return heads;
  }

  /** Whether anyone but `own` had a part in the move from the branch of `then` to that of `now`. */
  switchedByOthers(then: GitHead, now: GitHead, own: Ownership): boolean {
    if (then.branch === now.branch) return false;
    if (this.#db.meta.branches[now.root] !== (now.branch ?? null)) return true;
    const switches = this.#db.all<{ previous: string | null; position: Position; author: string }>(
      'SELECT previous, position, author FROM switches WHERE root = ? ORDER BY id DESC',
      now.root,
    );
    for (const { previous, position, author } of switches) {
      if (!owns({ sessions: own.sessions }, { position, author: JSON.parse(author) as Author })) return true;
      if (previous === (then.branch ?? null)) return false;
    }
    return true;
  }
}
