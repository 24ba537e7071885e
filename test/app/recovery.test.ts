import { expect, test } from 'vitest';
import { eventually, openWindow, project } from '../support/app.ts';
import { call, httpError, say } from '../support/stand-in/index.ts';
import { bash, edit, read, write } from '../support/steps.ts';

const FILES = {
  'sum.js': 'exports.sum = (a, b) => a + b;\n',
  'sum.test.js': `require('node:test')('adds', () => require('node:assert').equal(require('./sum.js').sum(1, 2), 3));\n`,
};
const runTests = bash('node --test');
const times = (count, step) => Array.from({ length: count }, () => step);
const previewed = (w) => eventually(() => w.panel.preview ?? Promise.reject(new Error('No preview.')));

test('a failure is logged, marked, and told to the model in short', async () => {
  const p = await project({ 'src/parser.ts': '' });
  const w = await openWindow(p);
  await w.turn('go', read('src/praser.ts'));
  expect(p.api.requests.at(-1).lastText).toContain('parser.ts');
  expect(w.node(2).failure).toBeDefined();
  expect(p.api.requests.at(-1).messages.at(-1).content[0].content).toHaveLength(2);
});

test('test runs are marked, and the last green one is offered', async () => {
  const p = await project(FILES);
  const w = await openWindow(p);
  await w.turn('go', runTests, read('sum.js'), edit('sum.js', '+', '-'), runTests);
  expect([w.node(2).test, w.node(5).test]).toMatchObject([
    { passed: true },
    { passed: false, failures: 1, trend: 'more' },
  ]);
  await w.goTo(w.panel.status.lastGreen);
  expect([p.read('sum.js'), w.panel.status.lastGreen]).toEqual([FILES['sum.js'], null]);
});

test('the third repeat warns, the fifth stops and proposes a rewind, and its lesson outlives everything', async () => {
  const p = await project();
  const w = await openWindow(p);
  await w.turn('go', ...times(5, bash('false')), say('LESSON: false never works.'));
  expect(p.api.requests.slice(0, 5).map(({ lastText }) => lastText.includes('Change your approach'))).toEqual(
    [false, false, false, true, true],
  );
  expect(await previewed(w)).toMatchObject({
    lesson: 'LESSON: false never works.',
    proposedBecause: expect.stringContaining('stuck'),
  });
  await w.apply('LESSON: edited.');

  await w.turn('again');
  await w.goTo(1);
  await w.turn('once more', ...times(7, bash('true')));
  await w.type('/compact');
  await w.app.close();
  await (await openWindow(p)).turn('after a restart');
  expect(p.api.requests.at(-1).text.match(/LESSON: \w+/g)).toEqual(['LESSON: edited']);
});

test('a file that a command flips back and forth stops the turn', async () => {
  const p = await project({ 'a.txt': 'A\n' });
  const w = await openWindow(p);
  await w.turn('go', ...times(6, [bash('echo B > a.txt'), bash('echo A > a.txt')]).flat());
  expect(w.panel.items.findLast(({ kind }) => kind === 'notice').text).toContain(
    'went back to earlier contents',
  );
  expect(w.panel.nodes.length).toBeLessThan(10);
});

test('the same failure with a change in between is progress', async () => {
  const p = await project();
  const w = await openWindow(p);
  await w.turn('go', ...[1, 2, 3, 4, 5, 6].flatMap((round) => [write(`${round}.txt`, 'x'), bash('false')]));
  expect(p.api.requests).toHaveLength(13);
  expect(p.api.requests.at(-1).text).not.toContain('Change your approach');
});

test('without the model, the lesson is drafted from the failure events', async () => {
  const p = await project();
  const w = await openWindow(p);
  await w.turn('Fix it. Never touch the schema.', write('a.txt', 'a'), bash('echo Error: boom; exit 1'));
  p.api.respondWith(httpError(400));
  await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'both', lesson: true });
  expect(w.panel.preview.lesson).toMatch(/Never touch the schema[^]*Error: boom[^]*a\.txt/);
});

test('the agent names a checkpoint and proposes a rewind, which waits for the user', async () => {
  const p = await project();
  const w = await openWindow(p);
  const proposal = { checkpoint: 2, reason: 'Wrong way.', lesson: 'Do not add b.' };
  await w.turn(
    'go',
    write('a.txt', 'a'),
    call('NameCheckpoint', { name: 'good' }),
    write('b.txt', 'b'),
    call('ListCheckpoints'),
    call('ProposeRewind', proposal),
  );
  expect(p.api.requests.at(-2).lastText).toContain('named "good"');
  expect(await previewed(w)).toMatchObject({ proposedBecause: 'Wrong way.', lesson: 'Do not add b.' });
  expect(p.exists('b.txt')).toBe(true);
  await w.apply();
  expect([p.exists('a.txt'), p.exists('b.txt')]).toEqual([true, false]);
});

test('Recall answers from the present branch, after a compaction and a restart', async () => {
  const p = await project({ 'a.txt': 'FIRST TEXT' });
  const w = await openWindow(p);
  await w.turn('go', read('a.txt'), bash('echo DROPPED'));
  await w.goTo(2, 'conversation');
  await w.type('/compact');
  await w.app.close();
  p.write({ 'a.txt': 'changed' });
  await (await openWindow(p)).turn('recall', call('Recall'));
  expect(p.api.requests.at(-1).lastText).toMatch(/Out of date[^]*FIRST TEXT/);
  expect(p.api.requests.at(-1).lastText).not.toContain('DROPPED');
});
