// The commands that read history, at a usual size and at ten times that: npm run bench -- commands [steps] [sessions]
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { build } from '../../esbuild.mjs';
import { createApp } from '../../src/app/app.ts';
import { pruneStore, verifyStore } from '../../src/store/housekeeping.ts';
import { openStore } from '../../src/store/open.ts';
import { homeVariables } from '../support/home.ts';
import { writeLongSession } from '../support/long-session.ts';
import { printTable } from './support/table.ts';
import { median, timed } from './support/timing.ts';
import { scratchFolder } from './support/trees.ts';

const [STEPS = 500, SESSIONS = 30] = process.argv.slice(2).map(Number);
const RUNS = 7;
const scratch = scratchFolder();
Object.assign(process.env, homeVariables(path.join(scratch, 'home')));
const dist = path.join(scratch, 'dist');
await build({ outdir: dist, parts: ['cli'] });
fs.writeFileSync(path.join(dist, 'package.json'), '{ "type": "module" }');

function place(name: string) {
  const [root, storage] = ['workspace', 'storage'].map((part) => path.join(scratch, name, part));
  fs.mkdirSync(root, { recursive: true });
  const app = createApp({
    roots: [root],
    storage: { explicit: storage },
    trust: () => 'trusted',
    environment: async () => process.env,
    log: (_level, message) => console.warn(message),
  });
  const cli = (...args: string[]) =>
    execFileSync(process.execPath, [path.join(dist, 'cli.js'), '--storage', storage, ...args], {
      cwd: root,
      maxBuffer: 2 ** 30,
    });
  return { root, storage, app, cli };
}

async function measure(scale: number): Promise<Map<string, number>> {
  const figures = new Map<string, number>();
  /** Each result is checked to be a real one. */
  const time = async (name: string, work: () => unknown, { runs = RUNS, prepare = async () => {} } = {}) => {
    const times = [];
    for (let run = 0; run < runs; run++) {
      await prepare();
      const { ms, result } = await timed(work);
      assert(Array.isArray(result) ? result.length > 0 : result, name);
      times.push(ms);
    }
    figures.set(name, median(times));
  };

  const many = place(`many-${scale}`);
  const { logFile } = await writeLongSession({ ...many, steps: 50 });
  for (let copy = 1; copy < SESSIONS * scale; copy++)
    fs.copyFileSync(logFile, path.join(path.dirname(logFile), `${crypto.randomUUID()}.jsonl`));
  await time('Session list, with no index', () => many.app.requests.listSessions({ query: '' }), { runs: 1 });
  await time('Session list', () => many.app.requests.listSessions({ query: '' }));
  await time('Session search', () => many.app.requests.listSessions({ query: 'task 3' }));
  await time('`mulligan sessions`', () => many.cli('sessions'));
  await many.app.close();

  const steps = STEPS * scale;
  const { app, root, storage, cli } = place(`long-${scale}`);
  const { requests } = app;
  const { id } = await writeLongSession({ root, storage, steps });
  const file = path.join(root, 'src', 'module-0.ts');
  await time('Node alone', () => execFileSync(process.execPath, ['-e', '0']));
  await time('`mulligan --help`', () => cli('--help'));
  await time('`mulligan checkpoints`', () => cli('checkpoints'));
  await time('`mulligan diff`, last 20 steps', () => cli('diff', `${steps - 20}`));
  await requests.openSession({ id });
  await time(
    'Timeline search',
    async () => (await requests.findNodes({ filter: { text: 'Task 2:' } })).nodes,
  );
  await time('Diff, last 20 steps', () => requests.patch({ kind: 'between', from: { number: steps - 20 } }));
  await time('Diff, whole session', () => requests.patch({ kind: 'session' }));
  await time('File history', () => app.fileHistory(file));
  await time('Blame', () => app.blame(file, 0));
  await time('Review bar, at first', () => requests.changedFiles({ kind: 'unreviewed' }), { runs: 1 });
  const store = await openStore({ directory: storage, roots: [root] });
  const agentEdit = async () => {
    const step = { sessionId: id, stepId: crypto.randomUUID() };
    await store.beginStep(step, { kind: 'files', paths: [file] });
    fs.appendFileSync(file, '// more\n');
    await store.endStep(step, { time: Date.now() });
  };
  await time('Review bar, after one more step', () => requests.changedFiles({ kind: 'unreviewed' }), {
    prepare: agentEdit,
  });
  await store.close();
  await time('Unreviewed hunks of a file', () => app.unreviewedHunks(file));
  const exported = path.join(scratch, `${scale}.mulligan`);
  await time('Export', () => app.exportSession(exported).then(() => fs.statSync(exported).size), { runs: 3 });
  await app.close();

  const clone = place(`clone-${scale}`);
  const imported = async () => (await clone.app.requests.getState()).timeline.nodes;
  await time('Import', () => clone.app.importSession(exported).then(imported), { runs: 3 });
  await clone.app.close();
  await time('Verify', async () => (await verifyStore(storage)).ok, { runs: 3 });
  await time(
    'Prune everything',
    async () => (await pruneStore(storage, { retentionDays: 0 })).prunedCheckpoints,
    { runs: 1 },
  );
  return figures;
}

const [usual, tenfold] = [await measure(1), await measure(10)];
printTable([
  [
    'Milliseconds',
    `${STEPS} steps, ${SESSIONS} sessions`,
    `${STEPS * 10} steps, ${SESSIONS * 10} sessions`,
    'Ratio',
  ],
  ...[...usual].map(([name, ms]) => [name, ms, tenfold.get(name), tenfold.get(name) / ms]),
]);
