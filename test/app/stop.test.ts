import { setImmediate } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FileLocks } from '../../src/app/file-locks.ts';
import { storeFiles } from '../../src/store/layout.ts';
import { FileLock } from '../../src/store/locks.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { call, pauseAt, say } from '../support/stand-in/index.ts';
import { agent, bash, byTask, read, write } from '../support/steps.ts';

/** Holds the store, as another window's first snapshot does, until the function that it gives is called. */
async function blockStore(p) {
  const lock = new FileLock(storeFiles(p.storage).lock);
  await eventually(() => expect(lock.tryAcquire()).toBe(true));
  let isHeld = true;
  const release = () => {
    if (isHeld) lock.close();
    isHeld = false;
  };
  onTestFinished(release);
  return release;
}

async function afterOneTurn() {
  const p = await project({ 'a.txt': 'a\n' });
  const w = await openWindow(p);
  await w.turn('go', write('made.txt', 'made\n'));
  return { p, w, release: await blockStore(p) };
}

describe('while the store is busy, Stop ends', () => {
  test.each([
    ['a rewind', (w) => w.goTo(1)],
    ['a rewind with a lesson', (w) => w.goTo(1, 'both', { lesson: true })],
    ['a bisect', (w) => w.bisect({ command: 'true' })],
    ['an undo of unreviewed changes', (w) => w.rewind({ kind: 'unreviewed' })],
  ])('%s, which changes nothing and can be asked for again', async (_name, ask) => {
    const { p, w, release } = await afterOneTurn();
    const asked = ask(w).catch((error) => error.message);
    await eventually(() => expect(w.panel.status.activity).toBe('working'));
    await w.stop();
    expect(await asked).toBe('Stopped.');
    release();
    await w.app.idle();
    expect([w.panel.preview, w.panel.status.canUndo, p.exists('made.txt')]).toEqual([null, false, true]);
    await w.goTo(1);
    expect(p.exists('made.txt')).toBe(false);
  });

  test("a rewind that waits for a prompt's checkpoint, which is still taken", async () => {
    const { p, w, release } = await afterOneTurn();
    await w.type('more');
    await eventually(() => expect([p.api.requests.length, w.panel.status.activity]).toEqual([3, 'idle']));
    const asked = w.goTo(3).catch((error) => error.message);
    await eventually(() => expect(w.panel.status.activity).toBe('working'));
    await w.stop();
    expect(await asked).toBe('Stopped.');
    release();
    await eventually(() => expect(w.node(3).files).toBe('saved'));
  });

  test('an export, which writes nothing', async () => {
    const { p, w } = await afterOneTurn();
    const exported = w.app.exportSession(p.path('out'), { signal: AbortSignal.timeout(50) });
    await expect(exported).rejects.toThrow('aborted');
    expect(p.exists('out')).toBe(false);
  });

  test('subagents that have read, and two that wait to write one file', async () => {
    const { p, w, release } = await afterOneTurn();
    const gate = pauseAt();
    p.api.reply([agent('reader'), agent('first'), agent('second')]);
    const writing = [write('b.txt', 'b\n')];
    p.api.respondWith(
      byTask({ reader: [read('a.txt'), [say('Reading'), gate]], first: writing, second: writing }),
    );
    await w.type('more');
    await gate.reached;
    await w.stop();
    await eventually(() => expect(w.panel.status.activity).toBe('idle'));
    release();
    await w.app.idle();
    expect(p.exists('b.txt')).toBe(false);
    await w.turn('again', write('b.txt', 'b\n'));
    expect(p.exists('b.txt')).toBe(true);
  });
});

test('an undo or a revert that cannot be done leaves the turn running', async () => {
  const p = await project();
  const w = await openWindow(p);
  const gate = pauseAt();
  p.api.reply([say('Working'), gate]);
  await w.type('go');
  await gate.reached;
  await expect(w.rewind({ kind: 'undo' })).rejects.toThrow('no rewind to undo');
  await expect(w.rewind({ kind: 'revert', number: 1 })).rejects.toThrow('not a tool call');
  expect((await w.getState()).status.activity).toBe('working');
});

test('giving up on a file lock lets nobody past its holder', async () => {
  const locks = new FileLocks();
  const release = await locks.take(['a']);
  await expect(locks.take(['a'], AbortSignal.abort(new Error('Stopped.')))).rejects.toThrow('Stopped.');
  let isTaken = false;
  const next = locks.take(['a']).then(() => (isTaken = true));
  await setImmediate();
  expect(isTaken).toBe(false);
  release();
  expect(await next).toBe(true);
});

test.each([
  ['a team', '/team crew go', { name: 'ann' }],
  ['a subagent in the background', 'go', { run_in_background: true }],
])('Stop ends %s while the session is idle, and wakes nobody', async (_name, prompt, how) => {
  const p = await project();
  const w = await openWindow(p);
  const gate = pauseAt();
  p.api.respondWith(byTask({ go: [agent('work', how)], work: [[say('Working'), gate]] }));
  await w.type(prompt);
  await gate.reached;
  await eventually(() => expect(w.panel.status).toMatchObject({ activity: 'idle', agents: [{}] }));
  const { length } = p.api.requests;
  await w.stop();
  await w.app.idle();
  await eventually(() => expect(w.panel.status.agents).toEqual([]));
  expect(p.api.requests).toHaveLength(length);
});

test('an import that is cancelled while the store is busy adds no session', async () => {
  const p = await project({ 'a.txt': 'a\n' });
  const w = await openWindow(p);
  await w.turn('go', write('made.txt', 'made\n'));
  const file = p.path('../session.mulligan');
  await w.app.exportSession(file);
  const release = await blockStore(p);
  await expect(w.app.importSession(file, AbortSignal.timeout(500))).rejects.toThrow(/abort/);
  release();
  expect(await w.listSessions({ query: '' })).toHaveLength(1);
  await w.app.importSession(file);
  expect(await w.listSessions({ query: '' })).toHaveLength(2);
});

describe('what a stopped background command changed', () => {
  const server = bash('echo x > made.txt; sleep 600', { run_in_background: true });
  const stopIt = (p) => async (request) => {
    await eventually(() => expect(p.exists('made.txt')).toBe(true));
    return call('TaskStop', { task_id: /background as (\w[\w-]*)/.exec(request.text)[1] });
  };

  test('is listed unticked, as the user may have been editing in another program', async () => {
    const p = await project();
    const w = await openWindow(p);
    await w.turn('go', server, stopIt(p));
    await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'code' });
    expect(w.panel.preview.files).toMatchObject([{ name: 'made.txt', status: 'unknown', choice: 'keep' }]);
  });

  test('is in doubt if the user had the floor meanwhile', async () => {
    const p = await project();
    const w = await openWindow(p);
    await w.turn('go', server);
    p.write({ 'mine.txt': 'mine\n' });
    await w.stopCommand({ id: w.node(2).itemId });
    await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'code' });
    expect(w.panel.preview.files.find(({ name }) => name === 'mine.txt')).toMatchObject({ choice: 'keep' });
  });
});
