import { expect, test } from 'vitest';
import { openWindow, project } from '../support/app.ts';
import { bash, edit, numberedLines, read } from '../support/steps.ts';

/** Step 3 writes line 1, step 5 line 5, and step 6 line 1 again. */
async function edited() {
  const p = await project({ 'a.txt': numberedLines(9) });
  const w = await openWindow(p);
  await w.turn('first task', read('a.txt'), edit('a.txt', '1\n', 'one\n'));
  await w.turn('second task', bash('sed -i s/5/five/ a.txt'), bash('sed -i s/one/ONE/ a.txt'));
  const credits = (...lines) =>
    Promise.all(
      lines.map(async (line) => {
        const event = await w.app.blame(p.path('a.txt'), line - 1);
        return event?.checkpoint?.number ?? event?.by;
      }),
    );
  return { p, w, credits };
}

test("a file's history lists every step and outside change, newest first, from any session", async () => {
  const { p, w } = await edited();
  const { sessionId } = w.panel.status;
  p.write({ 'a.txt': `${p.read('a.txt')}mine\n` });
  await w.newSession();
  await w.turn('third task', bash('rm a.txt'));
  const events = await w.app.fileHistory(p.path('a.txt'));
  expect(events.map(({ by, checkpoint }) => checkpoint?.prompt ?? by)).toEqual([
    'third task',
    'you or another program',
    'second task',
    'second task',
    'first task',
  ]);
  expect(events.at(-1)).toMatchObject({ by: 'Step 3: Edit a.txt', checkpoint: { sessionId, number: 3 } });
  expect(events[0].diff.after).toEqual({ kind: 'absent' });
});

test('blame names the step and its prompt, the user, or nobody for an old line', async () => {
  const { p, w, credits } = await edited();
  expect((await w.app.blame(p.path('a.txt'), 4)).checkpoint).toMatchObject({
    number: 5,
    prompt: 'second task',
  });
  w.editor.unsaved.set(p.path('a.txt'), `typed\n${p.read('a.txt')}`);
  expect(await credits(1, 2, 3, 6, 99)).toEqual(['you or another program', 6, undefined, 5, undefined]);
});

test('a line that a rewind, an undo or a revert brings back is still credited to the step that wrote it', async () => {
  const { p, w, credits } = await edited();
  await w.goTo(3);
  expect(await credits(1, 5)).toEqual([3, undefined]);
  await w.restore({ kind: 'undo' });
  expect(await credits(1, 5)).toEqual([6, 5]);

  p.write({ 'a.txt': `${p.read('a.txt')}mine\n` });
  await w.restore({ kind: 'revert', number: 6 });
  expect(await credits(1, 5, 10)).toEqual([3, 5, 'you or another program']);
  await w.goTo(1);
  expect(await credits(1, 5, 10)).toEqual([undefined, undefined, 'you or another program']);
  await w.goTo(6);
  expect(await credits(1, 5, 10)).toEqual([6, 5, 'you or another program']);
});

test('checkpoints are taken and named with no key, and names outlast a restart', async () => {
  const p = await project({ 'a.txt': 'a\n' });
  const w = await openWindow(p, { host: { apiKey: async () => undefined } });
  await w.takeCheckpoint({ name: ' safe ' });
  p.write({ 'a.txt': 'b\n' });
  await w.takeCheckpoint({});
  await w.nameCheckpoint({ number: 2, name: 'risky' });
  await w.nameCheckpoint({ number: 1, name: '' });
  await expect(w.nameCheckpoint({ number: 3, name: 'none' })).rejects.toThrow('no checkpoint 3');
  await w.app.close();

  const again = await openWindow(p);
  expect(again.panel.nodes.map(({ kind, name }) => [kind, name])).toEqual([
    ['manual', undefined],
    ['manual', 'risky'],
  ]);
  await again.goTo(1, 'code', { exact: true });
  expect(p.read('a.txt')).toBe('a\n');
});
