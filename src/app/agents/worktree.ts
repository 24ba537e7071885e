// A git worktree outside the user's folder, with a store of its own. What it has changed is what that store has seen
// since its first snapshot.
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { t } from '@vscode/l10n';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { messageOf, UserError } from '../../platform/errors.ts';
import { contentHash } from '../../platform/hash.ts';
import { withRealParent } from '../../platform/paths.ts';
import { PRIVATE_FOLDER } from '../../store/layout.ts';
import { dataFolder } from '../../store/registry.ts';
import type { Session } from '../session/session.ts';
import type { Workspace } from '../workspace.ts';
import { copyUncommitted, git } from './git.ts';
import { holdsUnmergedWork } from './merge.ts';

const NAME_LENGTH = 24;

const Facts = z.object({
  /** The session that made it. */
  sessionId: z.string(),
  checkout: z.string(),
  /** Where the user's folder lies within the checkout. */
  prefix: z.string(),
  /** Its first snapshot, and when that was taken. */
  base: z.number(),
  created: z.number(),
  /** For each restore that brought changes back, where the worktree's journal stood. */
  merges: z.record(z.string(), z.number()),
});
type Facts = z.infer<typeof Facts>;

const shelfOf = (home: Workspace) => path.join(home.directory, 'worktrees');

export class Worktree {
  readonly home: Workspace;
  readonly name: string;
  /** Holds its store and its facts. */
  readonly directory: string;

  constructor(home: Workspace, name: string) {
    this.home = home;
    this.name = name;
    this.directory = path.join(shelfOf(home), name);
  }

  static all(home: Workspace): Worktree[] {
    return Worktree.#known(home).filter((worktree) => worktree.exists);
  }

  static #known(home: Workspace): Worktree[] {
    const names = existsSync(shelfOf(home)) ? readdirSync(shelfOf(home)) : [];
    return names.map((name) => new Worktree(home, name));
  }

  /** It starts as a copy of the user's folder, uncommitted changes included. */
  static async create(session: Session, purpose: string, signal: AbortSignal): Promise<Worktree> {
    const { home } = session.workspace;
    const [root] = home.roots;
    if (home.host.trust() === 'untrusted') {
      const text = t('A worktree runs git, so the workspace must be trusted first.');
      throw new UserError(home.host.editor ? text : `${text} Pass --trust-workspace.`);
    }
    const repository = await git(home, root, 'rev-parse', '--show-toplevel', 'HEAD').then(
      (lines) => path.resolve(lines.slice(0, lines.lastIndexOf('\n'))),
      (error: unknown) => {
        throw new UserError(t('A worktree needs a git repository with a commit. {0}', messageOf(error)));
      },
    );
    const words =
      purpose
        .toLowerCase()
        .slice(0, NAME_LENGTH)
        .match(/[a-z\d]+/g) ?? [];
    const worktree = new Worktree(home, [...words, randomBytes(3).toString('hex')].join('-'));
    const { name, directory, branch } = worktree;
    // Not below the data folder, which the permission rules guard.
    const checkout = withRealParent(
      path.join(`${dataFolder()}-worktrees`, contentHash(root).slice(0, 8), name),
    );
    const { blocked } = await session.hooks.run('WorktreeCreate', { name, worktree_path: checkout }, signal);
    session.hooks.log();
    if (blocked !== undefined) throw new UserError(t('A hook prevented the worktree: {0}', blocked));

    // The stores of those that the user has thrown away.
    for (const old of Worktree.#known(home)) if (old.facts?.created && !old.exists) await old.#remove();
    for (const folder of [directory, path.dirname(checkout)]) await mkdir(folder, PRIVATE_FOLDER);
    const facts = {
      sessionId: session.root.id,
      checkout,
      prefix: path.relative(repository, root),
      base: 0,
      created: 0,
      merges: {},
    };
    await worktree.#save(facts);
    try {
      await git(home, repository, 'worktree', 'add', '--quiet', '-b', branch, checkout, 'HEAD');
      await copyUncommitted(home, repository, checkout);
      await mkdir(worktree.root, { recursive: true });
      const { position: base, limited } = await worktree.workspace.store.scan(signal);
      if (limited) throw new UserError(limited);
      await worktree.workspace.withStore((store) =>
        store.retain({ sessionId: name, number: 1, from: base, named: true }),
      );
      await worktree.#save({ ...facts, base, created: Date.now() });
    } catch (error) {
      await worktree.#remove().catch((second: unknown) => home.report(second));
      throw error;
    }
    return worktree;
  }

  /** Read afresh, as another window may have merged or removed it. */
  get facts(): Facts | undefined {
    const file = path.join(this.directory, 'worktree.json');
    return existsSync(file) ? Facts.parse(JSON.parse(readFileSync(file, 'utf8'))) : undefined;
  }

  get sessionId(): string | undefined {
    return this.facts?.sessionId;
  }

  get exists(): boolean {
    return existsSync(this.facts?.checkout ?? '');
  }

  /** What stands for the user's folder. */
  get root(): string {
    const { facts } = this;
    return facts ? path.join(facts.checkout, facts.prefix) : this.directory;
  }

  get branch(): string {
    return `mulligan/${this.name}`;
  }

  get workspace(): Workspace {
    return this.home.inWorktree(this);
  }

  get keptText(): string {
    return t(
      'The worktree {0} holds changes that are not in your folder. /worktree merge {0} brings them back.',
      this.name,
    );
  }

  async noteMerge(stepId: string, position: number): Promise<void> {
    const { facts } = this;
    if (facts) await this.#save({ ...facts, merges: { ...facts.merges, [stepId]: position } });
  }

  /** Removes it only if the user's folder has all that it holds. Tells whether it did. */
  async removeIfMerged(session: Session): Promise<boolean> {
    const { checkout } = this.facts!;
    if (await holdsUnmergedWork(this)) return false;
    const release = session.log.hold();
    try {
      const details = { name: this.name, worktree_path: checkout };
      const { blocked } = await session.hooks.run('WorktreeRemove', details, AbortSignal.any([]));
      session.hooks.log();
      if (blocked !== undefined)
        throw new UserError(t('A hook keeps the worktree {0}: {1}', this.name, blocked));
    } finally {
      release();
    }
    await this.#remove();
    return true;
  }

  async #remove(): Promise<void> {
    const { home, facts } = this;
    await this.workspace.store.close();
    if (facts && this.exists) {
      await git(home, home.roots[0], 'worktree', 'remove', '--force', facts.checkout);
      // Git refuses, and the branch stays, if it has commits of its own.
      await git(home, home.roots[0], 'branch', '-d', this.branch).catch((error: unknown) =>
        home.report(error),
      );
    }
    await rm(this.directory, { recursive: true, force: true });
  }

  #save(facts: Facts): Promise<void> {
    return writeFileAtomic(path.join(this.directory, 'worktree.json'), JSON.stringify(facts));
  }
}
