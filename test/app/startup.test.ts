// Starting up, sharing a session, and going on when the store or the disk fails.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { cliOn, linesOf, logOf, nextRequest, noticesOf, restart, textsOf } from '../session/support.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { pauseAt, say } from '../support/stand-in/index.ts';
import { read, write } from '../support/steps.ts';
import { walkTree } from '../support/tree.ts';

async function closedSession() {
  const p = await project({ 'a.txt': 'the text of a\n' });
  const w = await openWindow(p);
  await w.turn('first task', write('b.txt', 'b'), say('First answer.'));
  await w.app.close();
  return { p, log: logOf(p, w), database: path.join(p.storage, 'store.sqlite') };
}

const makeNewer = (log) =>
  fs.writeFileSync(log, fs.readFileSync(log, 'utf8').replace('"version":1', '"version":2'));
const GARBAGE = 'This is not a database. '.repeat(500);

describe('start-up', () => {
  test('goes settings, log, store, and names the first step that fails without changing anything', async () => {
    const { p, log, database } = await closedSession();
    const soundLog = fs.readFileSync(log);
    makeNewer(log);
    fs.writeFileSync(database, GARBAGE);
    const before = walkTree(p.base);

    const w = await openWindow(p, { preferences: { maxSteps: 'many' } });
    expect(w.panel.status.notices[0].text).toMatch(/Could not load the settings[^]*maxSteps/);
    await expect(w.type('go')).rejects.toThrow('the settings');
    expect(walkTree(p.base)).toEqual(before);

    delete w.settings.maxSteps;
    await w.app.refresh();
    expect(noticesOf(w)[0].text).toMatch(/Could not load the session log.*newer Mulligan/);
    await w.app.close();
    expect(fs.readFileSync(log, 'utf8')).toBe(soundLog.toString().replace('"version":1', '"version":2'));

    fs.writeFileSync(log, soundLog);
    const again = await openWindow(p);
    expect(textsOf(again)).toEqual(['first task', 'First answer.']);
    expect(again.panel.status.notices[0].text).toContain('Could not load the checkpoint store');
    await again.app.close();
    expect([fs.readFileSync(log), fs.readFileSync(database, 'utf8')]).toEqual([soundLog, GARBAGE]);
  });

  test('names instructions that cannot be read, and goes on without them', async () => {
    const p = await project({ 'CLAUDE.md': Buffer.alloc(64) });
    const w = await openWindow(p);
    await w.turn('go');
    expect(w.panel.status.notices[0].text).toContain('CLAUDE.md');
    expect(textsOf(w)).toEqual(['go', 'Done.']);
  });

  test('refuses a newer log untouched, and never takes an older session for the latest', async () => {
    const { p } = await closedSession();
    const w = await openWindow({ ...p, memory: undefined });
    await w.turn('the latest task');
    await w.app.close();
    makeNewer(logOf(p, w));
    const sessions = () => walkTree(path.join(p.storage, 'sessions'));
    const cli = await cliOn(p);
    expect((await cli.run('sessions')).stdout).toMatch(/newer Mulligan[^]*(first task|A short answer)/);
    const before = sessions();
    expect(await cli.run('run', 'more', '--continue')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Update Mulligan'),
    });
    expect(sessions()).toEqual(before);
  });
});

test('with the store down, chat and reads go on and a write asks first', async () => {
  const { p, database } = await closedSession();
  const sound = fs.readFileSync(database);
  fs.writeFileSync(database, GARBAGE);
  const w = await openWindow(p);
  await w.turn('read it', read('a.txt'));
  expect(p.api.requests.at(-1).lastText).toContain('the text of a');
  expect(w.node(3)).toMatchObject({ files: 'failed', problem: expect.stringContaining('checkpoint store') });

  p.api.reply(write('skipped.txt', 'x'), write('agreed.txt', 'x'));
  await w.type('write');
  expect((await w.answerWith({ kind: 'no' })).text).toContain('could not be rewound');
  await w.answerWith({ kind: 'yes' });
  await w.app.idle();
  expect([p.exists('skipped.txt'), p.exists('agreed.txt')]).toEqual([false, true]);
  await expect(w.goTo(3)).rejects.toThrow('You can still rewind the conversation');
  await w.goTo(3, 'conversation');
  expect((await nextRequest(p, w)).lastText).toContain('Files may not be as they were');

  p.api.reply(write('unasked.txt', 'x'));
  const { stderr } = await (await cliOn(p)).run('run', 'write', '--permission-mode', 'acceptEdits');
  expect([p.exists('unasked.txt'), stderr]).toEqual([
    false,
    expect.stringContaining('could not have been undone'),
  ]);

  fs.writeFileSync(database, sound);
  await w.turn('again', write('c.txt', 'c'));
  expect([w.panel.nodes.at(-1).files, w.panel.status.notices]).toEqual(['saved', []]);
});

test.runIf(process.platform === 'linux')(
  'a disk that fills mid-turn stops it, and the session goes on after',
  async () => {
    const p = await project();
    let w = await openWindow(p);
    // The log is made the largest file, so that a limit on file size fails it alone.
    await w.turn('first task', say('Long. '.repeat(400_000)));
    await eventually(() => expect(w.panel.status.title).toBe('A short answer'));
    const limit = (bytes) => execFileSync('prlimit', [`--pid=${process.pid}`, `--fsize=${bytes}:`]);
    const fill = (room) => limit(fs.statSync(logOf(p, w)).size + room);
    onTestFinished(() => void limit('unlimited'));

    fill(50);
    await expect(w.type('refused')).rejects.toThrow('The session log could not be written');
    fill(2000);
    await w.turn('second task', [say('Unlogged. '.repeat(500)), write('never.txt', 'x')]);
    expect(noticesOf(w).at(-1).text).toContain('The session log could not be written');
    fill(3500);
    await w.turn('third task', write('made.txt', 'A line.\n'.repeat(200)));
    expect([p.exists('never.txt'), p.exists('made.txt')]).toEqual([false, true]);

    limit('unlimited');
    expect((await nextRequest(p, w)).text).not.toMatch(/refused|Unlogged/);
    const live = w.panel.items.map(({ kind, status }) => status ?? kind);
    expect(live).not.toContain('running');
    expect(() => linesOf(logOf(p, w)).map((line) => JSON.parse(line))).not.toThrow();
    w = await restart(p, w);
    expect(textsOf(w).slice(2)).toEqual(['second task', 'third task', 'next', 'Done.']);
    await w.goTo(w.panel.nodes.find(({ label }) => label === 'third task').number);
    expect(p.exists('made.txt')).toBe(false);
  },
);

describe('one writer', () => {
  test('a window and the command line take turns at a session, and each sees the other', async () => {
    const p = await project();
    const [w, cli] = await Promise.all([openWindow(p), cliOn(p)]);
    const inWindow = pauseAt();
    p.api.reply(write('a.txt', 'a'), [say('From the window.'), inWindow]);
    await w.type('first');
    await inWindow.reached;
    for (const refused of await Promise.all([
      cli.run('run', 'no', '--continue'),
      cli.run('rewind', '1', '--yes'),
    ])) {
      expect(refused).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('another window or terminal'),
      });
    }
    inWindow.release();
    await eventually(() => expect(w.panel.status.title).toBe('A short answer'));

    const inTerminal = pauseAt();
    p.api.reply([say('From the terminal.'), inTerminal]);
    const running = once(cli.spawn('run', 'second', '--continue'), 'close');
    await inTerminal.reached;
    await expect(w.type('no')).rejects.toThrow('another window or terminal');
    inTerminal.release();
    await running;
    await eventually(() =>
      expect(textsOf(w)).toEqual(['first', 'From the window.', 'second', 'From the terminal.']),
    );

    expect((await cli.run('rewind', '1', '--yes')).code).toBe(0);
    expect((await nextRequest(p, w)).text).not.toMatch(/^first|From the/m);
    expect(w.panel.nodes.map(({ number }) => number)).toEqual([1, 2, 3, 4, 5]);
  });

  test('sessions made in two windows at once are all listed, with or without their indexes', async () => {
    const p = await project();
    const windows = await Promise.all([openWindow(p), openWindow({ ...p, memory: undefined })]);
    p.api.respondToSmallWith(({ text }) => say(/"(task \d)"/.exec(text)[1]));
    await Promise.all(windows.map((w, index) => w.turn(`task ${index}`)));
    await windows[0].newSession();
    await windows[0].turn('task 2');
    const titles = async () =>
      (await windows[1].listSessions({ query: '' })).map(({ title }) => title).toSorted();
    expect(await titles()).toEqual(['task 0', 'task 1', 'task 2']);

    const indexes = fs.globSync(path.join(p.storage, 'sessions', '*.index'));
    expect(indexes).toHaveLength(3);
    fs.rmSync(indexes[0]);
    fs.writeFileSync(indexes[1], '{"length":');
    expect(await titles()).toEqual(['task 0', 'task 1', 'task 2']);
  });

  test('a session that another window has deleted takes no more turns', async () => {
    const { p, log } = await closedSession();
    const [w, other] = [await openWindow(p), await openWindow({ ...p, memory: undefined })];
    await other.deleteSession({ id: w.panel.status.sessionId });
    await expect(w.type('more')).rejects.toThrow('Start a new session');
    expect(fs.existsSync(log)).toBe(false);
  });
});
