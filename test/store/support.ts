import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { onTestFinished } from 'vitest';
import type { Limits } from '../../src/store/api.ts';
import { openStore } from '../../src/store/open.ts';
import { tempWorkspace, walkTree } from '../support/tree.ts';
import { Agent } from './agent.ts';

/** A workspace holding `files`, its store with a first snapshot, and a session to act in it. */
export async function project(files: Record<string, string | Uint8Array> = {}, limits?: Partial<Limits>) {
  const workspace = tempWorkspace(files);
  const open = async (sessionId = 'one', roots = [workspace.root]) => {
    const store = await openStore({ directory: workspace.storage, roots, limits });
    onTestFinished(() => store.close());
    return new Agent(store, workspace.root, sessionId);
  };
  const agent = await open();
  return {
    ...workspace,
    open,
    agent,
    store: agent.store,
    start: await agent.checkpoint(),
    tree: () => walkTree(workspace.root),
    /** Reaches into the database, to damage or to age it. */
    sql: (statement: string) => {
      const db = new DatabaseSync(path.join(workspace.storage, 'store.sqlite'));
      try {
        return db.prepare(statement).all();
      } finally {
        db.close();
      }
    },
    git: (...args: string[]) =>
      execFileSync(
        'git',
        [
          '-c',
          'user.name=Test',
          '-c',
          'user.email=test@example.com',
          '-c',
          'protocol.file.allow=always',
          ...args,
        ],
        {
          cwd: workspace.root,
          encoding: 'utf8',
          stdio: 'pipe',
        },
      ),
  };
}

export function numbered(count: number, edits: Record<number, string> = {}): string {
  return Array.from({ length: count }, (_, index) => `${edits[index + 1] ?? `line ${index + 1}`}\n`).join('');
}
