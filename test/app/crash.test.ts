// The real command line, killed at its work. A window then opens what it left.
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import {
  blocksOf,
  cliOn,
  linesOf,
  logOf,
  nextRequest,
  noticesOf,
  restart,
  textsOf,
} from '../session/support.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { pauseAt, say } from '../support/stand-in/index.ts';
import { bash, write } from '../support/steps.ts';
import { walkTree } from '../support/tree.ts';

const RUN = ['run', 'the task', '--permission-mode', 'bypassPermissions'];

async function killed(p, args, when) {
  const child = (await cliOn(p)).spawn(...args);
  const closed = once(child, 'exit');
  onTestFinished(() => void child.kill('SIGKILL'));
  child.stdout.resume();
  child.stderr.resume();
  await when();
  child.kill('SIGKILL');
  await closed;
}

async function openLatest(p) {
  const w = await openWindow(p);
  await w.openSession((await w.listSessions({ query: '' }))[0]);
  await w.app.idle();
  return w;
}

/** A command that says when it is under way, and ends with the test. */
function longCommand(p, work, more = {}) {
  const pid = path.join(p.base, 'pid');
  const started = () => eventually(() => expect(fs.readFileSync(pid, 'utf8')).toMatch(/^\d+\n$/));
  return { started, call: bash(`${work}; echo $$ > ../pid; while [ -e ../pid ]; do sleep 0.1; done`, more) };
}

test('a kill during a stream keeps the steps before it', async () => {
  const p = await project();
  const gate = pauseAt();
  p.api.reply([say('First step.'), write('a.txt', 'a')], [say('Never whole'), write('b.txt', 'b'), gate]);
  await killed(p, RUN, () => gate.reached);
  const w = await openLatest(p);
  expect(textsOf(w)).toEqual(['the task', 'First step.']);
  expect(blocksOf(await nextRequest(p, w), 'thinking')).toHaveLength(1);
  expect(p.exists('b.txt')).toBe(false);
  await w.goTo(1);
  expect(p.exists('a.txt')).toBe(false);
});

test('a kill during the second of three calls answers all, reruns none, and can be rewound', async () => {
  const p = await project({ 'doomed.txt': 'mine\n' });
  const command = longCommand(p, 'rm doomed.txt');
  p.api.reply([bash('echo ran >> 1.txt'), command.call, bash('touch 3.txt')]);
  await killed(p, RUN, command.started);
  const w = await openLatest(p);
  expect(w.node(3)).toMatchObject({ files: 'partial', problem: expect.stringContaining('was interrupted') });
  expect(blocksOf(await nextRequest(p, w), 'tool_result').map((block) => block.is_error)).toEqual([
    undefined,
    true,
    true,
  ]);
  expect([p.read('1.txt'), p.exists('3.txt')]).toEqual(['ran\n', false]);

  await w.rewind({ kind: 'rewind', to: { number: 3, before: true }, mode: 'code' });
  expect(w.panel.preview.files).toMatchObject([{ name: 'doomed.txt', status: 'unknown', choice: 'keep' }]);
  await w.chooseFiles({ paths: [p.path('doomed.txt')], choice: 'apply' });
  await w.apply();
  expect(p.read('doomed.txt')).toBe('mine\n');
});

test('a kill during a background command is told to the user and the model, once', async () => {
  const p = await project();
  const command = longCommand(p, 'true', { run_in_background: true });
  const gate = pauseAt();
  p.api.reply(command.call, [say('Waiting'), gate]);
  await killed(p, RUN, () => Promise.all([gate.reached, command.started()]));
  let w = await openLatest(p);
  expect(w.panel.items.map(({ status }) => status)).not.toContain('background');
  expect((await nextRequest(p, w)).lastText).toContain('ran in the background');
  w = await restart(p, w);
  expect(noticesOf(w).map(({ text }) => text)).toEqual([expect.stringContaining('may still be running')]);
});

test('kills while the log is being written lose nothing that the model had been sent', async () => {
  const p = await project();
  let steps = 0;
  p.api.respondWith(({ lastText }) =>
    lastText.endsWith('next') ? say('Done.') : [say('Words. '.repeat(3000)), write(`${++steps}.txt`, 'x')],
  );
  for (const [round, delay] of [0, 2, 5, 11].entries()) {
    await killed(p, round === 0 ? RUN : [...RUN, '--continue'], async () => {
      const goal = steps + 3;
      await eventually(() => expect(steps).toBeGreaterThanOrEqual(goal));
      const [log] = fs.globSync(path.join(p.storage, 'sessions', '*.jsonl'));
      const watcher = fs.watch(log);
      await once(watcher, 'change');
      watcher.close();
      if (delay > 0) await sleep(delay);
    });
  }
  const w = await openLatest(p);
  const sent = p.api.requests.flatMap((request) => blocksOf(request, 'tool_result'));
  const kept = blocksOf(await nextRequest(p, w), 'tool_result').map((block) => block.tool_use_id);
  expect(kept).toEqual(expect.arrayContaining(sent.map((block) => block.tool_use_id)));
  expect(w.panel.nodes.map(({ files }) => files)).not.toContain('pending');
  await w.goTo(1, 'both', { exact: true });
  expect(fs.readdirSync(p.root)).toEqual([]);
});

test('a kill during a restore leaves it whole, says so, and can be undone', async () => {
  const names = Array.from({ length: 400 }, (_, index) => `files/${index}.txt`);
  const p = await project(Object.fromEntries(names.map((name) => [name, `${name}\n`])));
  const start = walkTree(p.root);
  const first = await openWindow(p);
  await first.turn('the task', bash('for f in files/*; do echo more >> $f; done'), say('Appended.'));
  await first.app.close();
  const end = walkTree(p.root);

  await killed(p, ['rewind', '1', '--yes'], async () => {
    while (p.read(names[0]).includes('more')) await setImmediate();
  });
  const w = await openLatest(p);
  expect(walkTree(p.root)).toEqual(start);
  expect(
    noticesOf(w)
      .map(({ text }) => text)
      .join(),
  ).toContain('400 files changed');
  expect((await nextRequest(p, w)).text).not.toContain('Appended.');
  await w.restore({ kind: 'undo' });
  expect(walkTree(p.root)).toEqual(end);
});

test('a rewind whose log ends at any line is finished, and can be undone', async () => {
  const p = await project({ 'a.txt': 'a\n' });
  let w = await openWindow(p);
  await w.turn('the task', [write('b.txt', 'b'), write('c.txt', 'c')], say('Written.'));
  const end = walkTree(p.root);
  for (let extra = 0, isWhole = false; !isWhole; extra++) {
    await w.goTo(2);
    w = await restart(p, w, (log) => {
      const lines = linesOf(log);
      const length = lines.findLastIndex((line) => line.startsWith('{"type":"begun"')) + 1 + extra;
      isWhole = length >= lines.length;
      fs.writeFileSync(log, lines.slice(0, length).join(''));
    });
    expect((await nextRequest(p, w)).text, `${extra} lines`).not.toContain('Written.');
    expect(p.exists('c.txt')).toBe(false);
    await w.restore({ kind: 'undo' });
    expect(walkTree(p.root), `${extra} lines`).toEqual(end);
  }
});

test('an interrupted rewind does not block the chat while the store is down, and is reported once it is back', async () => {
  const p = await project();
  let w = await openWindow(p);
  await w.turn('the task', write('b.txt', 'b'), say('Written.'));
  await w.goTo(1);
  w.settings['checkpoints.enabled'] = false;
  w = await restart(p, w, (log) => {
    const lines = linesOf(log);
    fs.writeFileSync(
      log,
      lines
        .slice(
          0,
          lines.findIndex((line) => line.startsWith('{"type":"rewind"')),
        )
        .join(''),
    );
  });
  expect(noticesOf(w).at(-1).text).toContain('cannot be finished yet');
  await w.turn('meanwhile', say('Still here.'));

  w.settings['checkpoints.enabled'] = true;
  expect((await nextRequest(p, w)).text).toMatch(/Written[^]*Still here[^]*restored these files[^]*b\.txt/);
  await w.restore({ kind: 'undo' });
  expect(p.read('b.txt')).toBe('b');
});

test('a session of 200 messages that is cut at any byte opens, goes on, and keeps its file', async () => {
  const p = await project();
  let w = await openWindow(p);
  for (let turn = 0; turn < 100; turn++) await w.turn(`question ${turn} é`, say(`answer ${turn} 日本`));
  await w.app.close();
  const whole = fs.readFileSync(logOf(p, w));
  for (const length of [
    7,
    400,
    whole.lastIndexOf('本') + 1,
    Math.floor(whole.length * 0.6),
    whole.length - 1,
  ]) {
    const cut = whole.subarray(0, length);
    w = await restart(p, w, (log) => fs.writeFileSync(log, cut));
    const wholeLines = cut.subarray(0, cut.lastIndexOf('\n') + 1).toString();
    const answers = (text) => text.match(/answer \d+/g);
    expect(answers((await nextRequest(p, w)).text)).toEqual(answers(wholeLines));
    expect(fs.readFileSync(logOf(p, w)).subarray(0, length).equals(cut)).toBe(true);
  }
});
