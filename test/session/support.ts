// What the tests of long sessions share: a session's log on disk, and the turns that probe it.
import fs from 'node:fs';
import { sessionFile } from '../../src/session/session-log.ts';
import { openWindow } from '../support/app.ts';
import { createCli } from '../support/cli.ts';
import { httpError } from '../support/stand-in/index.ts';

export const logOf = (p, w) => sessionFile(p.storage, w.panel.status.sessionId, 'jsonl');

export const linesOf = (file) => fs.readFileSync(file, 'utf8').split(/(?<=\n)/);

export const noticesOf = (w) => w.panel.items.filter(({ kind }) => kind === 'notice');

export const textsOf = (w) =>
  w.panel.items.filter(({ kind }) => kind === 'prompt' || kind === 'text').map(({ text }) => text);

export const blocksOf = (request, type) =>
  request.messages.flatMap(({ content }) => content).filter((block) => block.type === type);

export const asksForSummary = (request) => request.lastText.includes('about to be replaced by a summary');

/** An overload that is not worth retrying. */
export const down = () => httpError(529, { headers: { 'x-should-retry': 'false' } });

/** Sends a prompt, and gives the request that it led to. */
export async function nextRequest(p, w, text = 'next') {
  const sent = p.api.requests.length;
  await w.turn(text);
  if (p.api.requests.length === sent) throw new Error(`Nothing was accepted: ${p.api.rejections.at(-1)}`);
  return p.api.requests.at(-1);
}

/** Closes the window, lets `meanwhile` at its log, and opens the session in a new one. */
export async function restart(p, w, meanwhile = (_log) => {}) {
  await w.app.close();
  meanwhile(logOf(p, w));
  return openWindow(p, { preferences: w.settings });
}

/** The command line on the project's store and stand-in. */
export async function cliOn(p) {
  const env = { ANTHROPIC_BASE_URL: p.api.url, ANTHROPIC_API_KEY: p.api.apiKey };
  const cli = await createCli({ cwd: p.root, env });
  return {
    run: (...args) => cli.run('--storage', p.storage, ...args),
    spawn: (...args) => cli.spawn('--storage', p.storage, ...args),
  };
}
