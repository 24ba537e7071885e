// npm run bench -- session [long [steps…] | step [tree…] | soak [steps]]
// What a long log costs, a whole step through the command line, and whether a long session leaks.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { build } from '../../esbuild.mjs';
import { createApp } from '../../src/app/app.ts';
import { SessionLog } from '../../src/session/session-log.ts';
import { homeVariables } from '../support/home.ts';
import { writeLongSession } from '../support/long-session.ts';
import { call, say, startStandIn } from '../support/stand-in/index.ts';
import { bash, edit, read, write } from '../support/steps.ts';
import { printTable } from './support/table.ts';
import { median, timed } from './support/timing.ts';
import { LINUX_TREES, scratchCopy, scratchFolder, treeNamed } from './support/trees.ts';

const ROUNDS = 7;
const STEPS = 15;
const MB = 1024 * 1024;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
// The user's own stores and settings stay out of it.
const { XDG_DATA_HOME, CLAUDE_CONFIG_DIR } = homeVariables(scratchFolder());
Object.assign(process.env, { XDG_DATA_HOME, CLAUDE_CONFIG_DIR });

function project() {
  const base = scratchFolder();
  fs.mkdirSync(path.join(base, 'workspace'));
  return { root: path.join(base, 'workspace'), storage: path.join(base, 'storage') };
}

/** The app as a window has it, with nothing drawn. */
function openApp({ root, storage }, api) {
  const nothing = async () => undefined;
  const buffers = { dirtyPaths: () => [], unsavedText() {}, watchDiagnostics: async () => async () => [] };
  const app = createApp({
    roots: [root],
    storage: { explicit: storage },
    preferences: () => ({ baseUrl: api.url, permissionMode: 'bypassPermissions' }),
    apiKey: async () => api.apiKey,
    trust: () => 'trusted',
    environment: async () => process.env,
    editor: { buffers, showPreview: nothing, filesRestored: nothing },
    log: (_level, message) => console.error(message),
  });
  async function turn(text, replies = []) {
    api.reply(...replies);
    await app.requests.send({ text, attachments: [] });
    await app.idle();
    assert.deepEqual([api.pending(), api.rejections], [0, []]);
  }
  return { app, turn, ...app.requests };
}

async function heldMemory() {
  await sleep(500);
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / MB;
}

async function longLog(steps) {
  const where = project();
  const { id, logFile } = await writeLongSession({ ...where, steps });
  const api = await startStandIn();
  const window = openApp(where, api);
  await window.takeCheckpoint({});
  let resultAt;
  window.app.onUpdate(({ item }) => {
    if (item?.kind === 'tool' && item.checkpoint) resultAt ??= performance.now();
  });
  const figures = { 'Log, MB': [fs.statSync(logFile).size / MB] };
  const note = (name, ms) => (figures[name] ??= []).push(ms);
  /** Answers with `next`, having noted how long after the last result this request came. */
  const after = (name, next) => (request) => {
    note(name, request.receivedAt - resultAt);
    resultAt = undefined;
    return next;
  };

  async function round(number) {
    await window.newSession();
    await sleep(200);
    fs.rmSync(logFile.replace(/jsonl$/, 'index'), { force: true });
    note('List sessions, rebuilding the index', (await timed(() => window.listSessions({ query: '' }))).ms);
    note('List sessions', (await timed(() => window.listSessions({ query: '' }))).ms);
    fs.rmSync(logFile.replace(/jsonl$/, 'outline'), { force: true });
    note('Resume, rebuilding the outline', (await timed(() => window.openSession({ id }))).ms);
    await window.newSession();
    await sleep(200);
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await sleep(5);
    note('Resume', (await timed(() => window.openSession({ id }))).ms);
    await sleep(5);
    delay.disable();
    note('Longest hold-up of the host while resuming', delay.max / 1e6);

    // Both lengths then send the same context.
    await window.turn('/compact');
    const file = `round-${number}.txt`;
    const sentAt = performance.now();
    const first = api.requests.length;
    resultAt = undefined;
    await window.turn('Go on', [
      write(file, 'value 0\n'),
      ...times(STEPS, (index) => [
        after('From an Edit result to the next request', read(`src/module-${index}.ts`)),
        after(
          'From a Read result to the next request',
          edit(file, `value ${index}\n`, `value ${index + 1}\n`),
        ),
      ]).flat(),
      say('Done.'),
    ]);
    note('From Send to the request', api.requests[first].receivedAt - sentAt);
    note('Context at the end, tokens', (await window.getState()).status.context.used);
    api.requests.length = 0;
    for (const name of ['The first search of the timeline', 'A later search'])
      note(name, (await timed(() => window.findNodes({ filter: { text: 'Task 2:' } }))).ms);
  }

  async function weigh() {
    const before = await heldMemory();
    const { conversation } = await SessionLog.open(where.storage, id);
    assert.ok(conversation.branch.head);
    note('Memory of the opened log, MB', (await heldMemory()) - before);
    assert.ok(conversation.checkpoints.every(({ files }) => files));
    note('The same after a search, MB', (await heldMemory()) - before);
    // Keeps it alive until it has been weighed.
    assert.ok(conversation.header);
  }
  return { figures, round, weigh, close: () => Promise.all([window.app.close(), api.close()]) };
}

async function long(...given) {
  const lengths = given.length > 0 ? given.map(Number) : [100, 10_000];
  const logs = await Promise.all(lengths.map(longLog));
  // In turns, so that a busy machine weighs on both alike.
  for (let round = 0; round < ROUNDS; round++) for (const log of logs) await log.round(round);
  await Promise.all(logs.map((log) => log.close()));
  for (const log of logs) await log.weigh();
  printTable([
    ['Median, ms', ...lengths.map((steps) => `${steps.toLocaleString('en-US')} steps`)],
    ...Object.keys(logs[0].figures).map((name) => [
      name,
      ...logs.map(({ figures }) => median(figures[name])),
    ]),
  ]);
}

async function step(...trees) {
  const outdir = scratchFolder();
  await build({ outdir, parts: ['cli'] });
  fs.writeFileSync(path.join(outdir, 'package.json'), '{ "type": "module" }');
  const kinds = {
    Read: (index) => read(`bench-${index}.txt`),
    Edit: (index) => edit(`bench-${index}.txt`, 'before', 'after'),
    Write: (index) => write(`bench-new-${index}.txt`, 'new\n'),
    'Read-only command': (index) => bash(`wc -l bench-${index}.txt`),
    'Command that writes': (index) => bash(`echo more >> bench-${index}.txt`),
  };
  const rows = [];
  for (const tree of trees.length > 0 ? trees : Object.keys(LINUX_TREES)) {
    const root = scratchCopy(treeNamed(tree));
    times(STEPS, (index) => fs.writeFileSync(path.join(root, `bench-${index}.txt`), 'before\n'));
    const api = await startStandIn();
    const env = { ...process.env, ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey };
    const cli = (...args) =>
      promisify(execFile)(process.execPath, [path.join(outdir, 'cli.js'), ...args], { cwd: root, env });
    await cli('checkpoint');
    // The first write waits for the prompt's scan, and is not timed.
    api.reply(
      write('bench-first.txt', 'first\n'),
      ...Object.values(kinds).flatMap((make) => times(STEPS, make)),
    );
    await cli('run', 'Go', '--permission-mode', 'bypassPermissions');
    await api.close();
    times(STEPS, (index) =>
      assert.equal(fs.readFileSync(path.join(root, `bench-${index}.txt`), 'utf8'), 'after\nmore\n'),
    );
    const gap = (index) => api.requests[index + 2].receivedAt - api.requests[index + 1].receivedAt;
    rows.push([
      tree,
      ...Object.keys(kinds).map((_, kind) => median(times(STEPS, (index) => gap(kind * STEPS + index)))),
    ]);
  }
  printTable([['From one request to the next, median ms', ...Object.keys(kinds)], ...rows]);
}

async function held() {
  const memory = await heldMemory();
  const threads = fs.readdirSync('/proc/self/task');
  const children = threads.flatMap(
    (id) => fs.readFileSync(`/proc/self/task/${id}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  return [memory, fs.readdirSync('/proc/self/fd').length, threads.length, children.length];
}

/** Turns of 50 calls in a small window, so that it compacts often, with a rewind after every tenth. */
async function work(steps, onTheWay) {
  const where = project();
  const api = await startStandIn({ contextWindow: 20_000 });
  const script = [];
  api.respondWith(({ lastText }) =>
    lastText.includes('replaced by a summary') ? say('A summary.') : (script.shift() ?? say('Done.')),
  );
  const { app, turn, getState, rewind, applyPreview } = openApp(where, api);
  for (let done = 0; done < steps; done += 50) {
    const prompt = ((await getState()).timeline.nodes.at(-1)?.number ?? 0) + 1;
    const five = (index) => {
      const file = `${done % 1000}/${index}.txt`;
      const search = index === 0 ? call('Grep', { pattern: `value ${done}$` }) : read(file);
      const command = index % 2 ? bash(`echo ${done} >> log-${index}.txt`) : bash(`cat ${file}`);
      const body = `${'A line of padding.\n'.repeat(20)}value ${done}\n`;
      return [
        write(file, body),
        search,
        edit(file, 'value', 'edited'),
        command,
        edit(file, 'edited', 'again'),
      ];
    };
    script.push(...times(10, five).flat());
    await turn(`Task ${done}`);
    assert.equal(script.length, 0);
    const { nodes } = (await getState()).timeline;
    assert.deepEqual(
      nodes.filter(({ files, outside }) => files !== 'saved' || outside),
      [],
    );
    api.requests.length = 0;
    if (done % 500 === 400 || steps < 500) {
      await rewind({ kind: 'rewind', to: { number: prompt + 25 }, mode: 'both' });
      await applyPreview({ id: (await getState()).preview.id });
    }
    if ((done + 50) % (steps / 2) === 0) await onTheWay?.(done + 50);
  }
  await Promise.all([app.close(), api.close()]);
}

async function soak(steps = '5000') {
  if (process.platform !== 'linux')
    return console.log('The soak counts what is held in /proc, so it needs Linux.');
  await work(100);
  const before = await held();
  const rows = [['Before, after a short session', ...before]];
  await work(Number(steps), async (done) => rows.push([`After ${done} steps`, ...(await held())]));
  const closed = await held();
  printTable([['', 'Heap, MB', 'Open files', 'Threads', 'Child processes'], ...rows, ['Closed', ...closed]]);
  assert.deepEqual(closed.slice(1), before.slice(1), 'A file, thread or process was left behind.');
  assert.ok(closed[0] < before[0] * 1.05, 'Memory was left behind.');
}

const PARTS = { long, step, soak };
const [part, ...args] = process.argv.slice(2);
for (const run of part ? [PARTS[part]] : Object.values(PARTS)) await run(...args);
