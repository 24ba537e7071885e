// The app, opened for one command.
import type { App } from '../app/api.ts';
import { UserError } from '../platform/errors.ts';
import {
  type CommonOptions,
  hintAtProject,
  remarkOnAdoptable,
  storageFolder,
  workspaceFolder,
} from './places.ts';
import { remark } from './terminal.ts';

/** Which session a command works on when --session names none. */
type SessionChoice = 'new' | 'latestOrNew' | 'latest';

export async function withApp(
  options: CommonOptions,
  choice: SessionChoice,
  use: (app: App) => Promise<void>,
): Promise<void> {
  const [root, explicit] = [workspaceFolder(options), storageFolder(options)];
  const { createApp } = await import('../app/app.ts');
  const app = createApp({
    roots: [root],
    storage: { explicit },
    trust: () => (options.trustWorkspace ? 'approved' : 'untrusted'),
    environment: () => Promise.resolve(process.env),
    log: (_level, message) => process.env['MULLIGAN_DEBUG'] && remark(message),
  });
  try {
    remarkOnAdoptable(await app.adoptable());
    const id = await chosenSession(app, options, choice);
    if (id !== undefined) await openSession(app, id);
    await use(app);
  } finally {
    await app.close();
  }
}

async function chosenSession(
  { requests }: App,
  options: CommonOptions,
  choice: SessionChoice,
): Promise<string | undefined> {
  const { session: wanted } = options;
  if (wanted === undefined && choice === 'new') return undefined;
  const ids = (await requests.listSessions({ query: '' })).map(({ id }) => id);
  if (wanted === undefined) {
    if (ids.length > 0 || choice === 'latestOrNew') return ids[0];
    throw new UserError(
      `This workspace has no session yet. Start one with: mulligan run "<prompt>"${await hintAtProject(options)}`,
    );
  }
  const [found, another] = ids.filter((id) => id.startsWith(wanted));
  if (another) throw new UserError(`Several sessions begin with ${wanted}. Give more of the id.`);
  return found ?? wanted;
}

/** Opening finishes what a kill cut short, and the user is told. */
async function openSession({ requests }: App, id: string): Promise<void> {
  const started = Date.now();
  await requests.openSession({ id });
  const last = (await requests.getState()).chat.items.at(-1);
  if (last?.kind !== 'notice' || last.level !== 'warning') return;
  const sessions = await requests.listSessions({ query: '' });
  if (sessions.some((each) => each.id === id && each.updated >= started)) remark(`mulligan: ${last.text}`);
}

/** Trouble with the settings, the store or the log, which the panel would show above the composer. */
export async function remarkOnNotices(app: App): Promise<void> {
  const { status } = await app.requests.getState();
  for (const { text } of status.notices) remark(`mulligan: ${text}`);
}
