import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { storeStatus } from '../../src/store/housekeeping.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { pauseAt, say } from '../support/stand-in/index.ts';
import { bash, write } from '../support/steps.ts';

const titles = async (w, query = '') => (await w.listSessions({ query })).map(({ title }) => title);

test('sessions get titles, newest first, and are found by title or prompt and renamed', async () => {
  const p = await project();
  const w = await openWindow(p);
  p.api.respondToSmallWith(({ text }) =>
    say(text.includes('parser') ? '"Fix the parser."' : 'Tidy the docs'),
  );
  for (const prompt of ['the parser drops 注释', 'the README is stale']) {
    await w.newSession();
    await w.turn(prompt);
    await eventually(() => expect(w.panel.status.title).not.toBe(prompt));
  }
  await w.newSession();
  expect(await titles(w)).toEqual(['Tidy the docs', 'Fix the parser']);
  expect([await titles(w, 'TIDY'), await titles(w, '注释'), await titles(w, '.*')]).toEqual([
    ['Tidy the docs'],
    ['Fix the parser'],
    [],
  ]);
  const [, older] = await w.listSessions({ query: '' });
  await w.renameSession({ id: older.id, title: ' Comments ' });
  await expect(w.renameSession({ id: older.id, title: ' ' })).rejects.toThrow('blank');
  expect(await titles(w)).toEqual(['Tidy the docs', 'Comments']);
});

test('deleting a session frees what only it needed, and the others still rewind', async () => {
  const p = await project({ 'big.bin': randomBytes(2_000_000), 'a.txt': 'a\n' });
  const w = await openWindow(p);
  await w.turn('remove it', bash('rm big.bin'));
  const { sessionId: first } = w.panel.status;
  await w.newSession();
  await w.turn('edit', bash('echo b > a.txt'));
  const before = await storeStatus(p.storage);
  await w.deleteSession({ id: first });
  expect(before.bytes - (await storeStatus(p.storage)).bytes).toBeGreaterThan(1_900_000);
  await w.goTo(1);
  expect(p.read('a.txt')).toBe('a\n');
  await w.deleteSession({ id: w.panel.status.sessionId });
  expect([await titles(w), w.panel.nodes]).toEqual([[], []]);
});

test('several run at once, each with its state, and a rewind takes back only its own', async () => {
  const p = await project();
  const w = await openWindow(p);
  const gate = pauseAt();
  p.api.reply([write('first.txt', '1'), gate]);
  await w.type('working');
  await gate.reached;
  const { sessionId: working } = w.panel.status;
  await w.newSession();
  await w.configure({ mode: 'default' });
  p.api.reply(write('second.txt', '2'));
  await w.type('waiting');
  await w.asked();
  const { sessionId: waiting } = w.panel.status;
  await w.newSession();
  await w.turn('done', write('third.txt', '3'));
  expect((await w.listSessions({ query: '' })).map(({ activity }) => activity)).toEqual([
    'idle',
    'waiting',
    'working',
  ]);
  expect(w.panel.status.elsewhere).toEqual({ working: 1, waiting: 1 });

  await w.openSession({ id: waiting });
  await w.answerWith({ kind: 'yes' });
  await w.app.idle();
  await w.openSession({ id: working });
  gate.release();
  await w.app.idle();
  await w.goTo(1);
  expect(['first.txt', 'second.txt', 'third.txt'].map(p.exists)).toEqual([false, true, true]);
});

test('the session that was chosen last is on show, though an earlier choice loads more slowly', async () => {
  const p = await project();
  const w = await openWindow(p);
  await w.turn('closed');
  const closed = w.panel.status.sessionId;
  await w.newSession();
  await w.turn('open');
  const open = w.panel.status.sessionId;
  await Promise.all([w.openSession({ id: closed }), w.openSession({ id: open })]);
  await w.turn('next');
  expect(w.panel.status.sessionId).toBe(open);
});
