import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { callbackHook } from '../../src/customize/hooks/hooks.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { call, pauseAt } from '../support/stand-in/index.ts';
import { write } from '../support/steps.ts';

/** Adds a hook that never answers. Resolves once it runs. */
const hangingHook = (w, event) =>
  new Promise((running) =>
    w.app.addHook(callbackHook('guard', event, () => new Promise(() => running(event)))),
  );

test('a message whose hook is stopped is not sent, then or later', async () => {
  const w = await openWindow(await project());
  const running = hangingHook(w, 'UserPromptSubmit');
  const sent = w.type('a password').catch((error) => error.message);
  await running;
  await w.stop();
  expect(await sent).toBe('Stopped.');
  expect(w.panel.nodes).toEqual([]);
});

test('a rewind whose hook is stopped does not happen', async () => {
  const w = await openWindow(await project());
  await w.turn('go', write('a.txt', 'a\n'));
  const running = hangingHook(w, 'PreRewind');
  const rewound = w.goTo(1, 'conversation').catch((error) => error.message);
  await running;
  await w.stop();
  expect(await rewound).toBe('Stopped.');
  expect(w.panel.status.canUndo).toBe(false);
});

test('an approved fetch is tried again without asking again', async () => {
  const statuses = [503, 200];
  const server = createServer((_request, response) => response.writeHead(statuses.shift()).end('the page'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const p = await project();
  const w = await openWindow(p, { preferences: { permissionMode: 'default' } });
  const url = `http://127.0.0.1:${server.address().port}/`;
  await Promise.all([w.answerWith({ kind: 'yes' }), w.turn('go', call('WebFetch', { url }))]);
  expect(p.api.requests.at(-1).lastText).toContain('the page');
});

test('the conversation is rewound with a lesson after checkpoints were turned off', async () => {
  const w = await openWindow(await project());
  await w.turn('go', write('a.txt', 'a\n'));
  w.settings['checkpoints.enabled'] = false;
  await w.app.refresh();
  await w.goTo(1, 'conversation', { lesson: true });
  expect(w.panel.items.map(({ kind }) => kind)).toContain('lesson');
});

test('Stop does not wait for a hook that follows a checkpoint', async () => {
  const w = await openWindow(await project());
  const running = hangingHook(w, 'Checkpoint');
  await w.type('go');
  await running;
  await w.stop();
  await eventually(() => expect(w.panel.status.activity).toBe('idle'));
});

test('Stop does not wait for a hook that follows a rewind', async () => {
  const w = await openWindow(await project());
  await w.turn('go');
  const running = hangingHook(w, 'PostRewind');
  const rewound = w.goTo(1, 'conversation');
  await running;
  await Promise.all([w.stop(), rewound]);
  await eventually(() => expect(w.panel.status.canUndo).toBe(true));
});

test('Apply pressed twice rewinds once', async () => {
  const w = await openWindow(await project());
  await w.turn('go', write('a.txt', 'a\n'));
  await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'conversation', lesson: true });
  await Promise.allSettled([w.apply(), w.apply()]);
  expect(w.panel.nodes.filter(({ kind }) => kind === 'rewind')).toHaveLength(1);
});

test('the second of two sessions opened at once can still be found at work', async () => {
  const p = await project();
  const w = await openWindow(p, { preferences: { permissionMode: 'default' } });
  const ids = [];
  for (const text of ['one', 'two']) {
    await w.turn(text);
    ids.push(w.panel.status.sessionId);
    await w.newSession();
  }
  await Promise.all(ids.map((id) => w.openSession({ id })));
  p.api.reply(write('a.txt', 'a\n'));
  await w.type('go');
  await w.asked();
  await w.newSession();
  expect(w.panel.status.elsewhere.waiting).toBe(1);
});

test('/export does not replace a file of the project', async () => {
  const p = await project({ 'notes.md': 'mine\n' });
  const w = await openWindow(p);
  await w.turn('go');
  await w.type('/export notes.md');
  expect([p.read('notes.md'), p.exists('notes.md.mulligan')]).toEqual(['mine\n', true]);
});

test('with the store down, hooks run unasked and a write still asks', async () => {
  const p = await project();
  p.write({ '../storage/store.sqlite': 'not a database'.repeat(100) });
  const w = await openWindow(p);
  const heard = [];
  for (const event of ['UserPromptSubmit', 'PreToolUse'])
    w.app.addHook(callbackHook('guard', event, () => void heard.push(event)));
  const turn = w.turn('go', write('a.txt', 'a'));
  expect((await w.answerWith({ kind: 'no' })).text).toContain('could not be rewound');
  await turn;
  expect([heard, p.exists('a.txt')]).toEqual([['UserPromptSubmit', 'PreToolUse'], false]);
});

test('Stop during /compact hands a queued message back instead of sending it', async () => {
  const p = await project();
  const w = await openWindow(p);
  await w.turn('first');
  const gate = pauseAt();
  p.api.reply([gate]);
  const compacting = w.type('/compact').catch(() => 'stopped');
  await gate.reached;
  await w.type('queued');
  await w.stop();
  await w.app.idle();
  expect([await compacting, w.panel.composed, p.api.requests.length]).toEqual(['stopped', ['queued'], 2]);
});
