// The app, opened for one command.
import { statSync } from 'node:fs';
import path from 'node:path';
import type { App } from '../app/api.ts';
import { UserError } from '../platform/errors.ts';
import { remark } from './terminal.ts';

export interface CommonOptions {
  workspace?: string;
  storage?: string;
  session?: string;
  json?: boolean;
  yes?: boolean;
  trustWorkspace?: boolean;
}

/** Which session a command works on when --session names none. */
export type SessionChoice = 'new' | 'latestOrNew' | 'latest';

export function workspaceFolder({ workspace = '.' }: CommonOptions): string {
  const folder = path.resolve(workspace);
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  throw new UserError(`${folder} is not a folder. Name the project's folder with --workspace.`);
}

export async function withApp(
  options: CommonOptions,
  choice: SessionChoice,
  use: (app: App) => Promise<void>,
): Promise<void> {
  const { createApp } = await import('../app/app.ts');
  const app = createApp({
    roots: [workspaceFolder(options)],
    storage: { explicit: options.storage && path.resolve(options.storage) },
    trust: () => (options.trustWorkspace ? 'approved' : 'untrusted'),
    environment: () => Promise.resolve(process.env),
    log: (_level, message) => process.env['MULLIGAN_DEBUG'] && remark(message),
  });
  try {
    const id =
      options.session ??
      (choice === 'new' ? undefined : (await app.requests.listSessions({ query: '' }))[0]?.id);
    if (id !== undefined) await app.requests.openSession({ id });
    else if (choice === 'latest')
      throw new UserError('This workspace has no session yet. Start one with: mulligan run "<prompt>"');
    await use(app);
  } finally {
    await app.close();
  }
}

/** Trouble with the settings, the store or the log, which the panel would show above the composer. */
export async function remarkOnNotices(app: App, said = new Set<string>()): Promise<void> {
  const { status } = await app.requests.getState();
  for (const { text } of status.notices) if (!said.has(text) && said.add(text)) remark(`mulligan: ${text}`);
}
