import { execSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clearStore } from '../../src/store/housekeeping.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { say } from '../support/stand-in/index.ts';
import { bash, edit, numberedLines, read, write } from '../support/steps.ts';

const LINES = numberedLines(30);
const withLines = (changes) => LINES.replaceAll(/^\d+$/gm, (line) => changes[line] ?? line);
const AGENTS = { 5: 'five', 15: 'fifteen', 25: 'twenty-five' };

/** The agent changes three places in a.txt, makes new.txt and deletes old.txt. */
async function changed() {
  const p = await project({ 'a.txt': LINES, 'old.txt': 'old\n', 'mine.txt': 'mine\n' });
  const w = await openWindow(p);
  await w.turn(
    'task',
    read('a.txt'),
    write('a.txt', withLines(AGENTS)),
    write('new.txt', 'new\n'),
    bash('rm old.txt'),
    say('Done.'),
  );
  await barShows(w, 'a.txt +3 -3', 'new.txt +1 -0', 'old.txt +0 -1');
  const save = (files) => {
    p.write(files);
    for (const name of Object.keys(files)) w.app.noteEditorSave(p.path(name));
  };
  const hunks = (name = 'a.txt') => w.app.unreviewedHunks(p.path(name));
  return { p, w, save, hunks, lines: async () => (await hunks()).map(({ line }) => line + 1) };
}

function barShows(w, ...expected) {
  return eventually(() => {
    const { files, count, added } = w.panel.status.unreviewed;
    expect(files.map((file) => `${file.name} +${file.added} -${file.removed}`)).toEqual(expected);
    expect([count, added]).toEqual([files.length, files.reduce((sum, file) => sum + file.added, 0)]);
  });
}

test('Keep takes a file or all off the bar, and later changes count from there, also after a restart', async () => {
  const { p, w } = await changed();
  await w.keep({ paths: [p.path('a.txt')] });
  await barShows(w, 'new.txt +1 -0', 'old.txt +0 -1');
  await w.turn('more', edit('a.txt', '30\n', '30\n31\n'));
  await barShows(w, 'a.txt +1 -0', 'new.txt +1 -0', 'old.txt +0 -1');
  await w.app.close();

  const again = await openWindow(p);
  await barShows(again, 'a.txt +1 -0', 'new.txt +1 -0', 'old.txt +0 -1');
  await again.keep({});
  await barShows(again);
  await expect(again.rewind({ kind: 'unreviewed' })).rejects.toThrow('no unreviewed changes');
});

test('Undo goes back to what was kept, tells the model, and can itself be undone', async () => {
  const { p, w } = await changed();
  await w.keep({ paths: [p.path('a.txt')] });
  await w.turn('more', edit('a.txt', '30\n', '30\n31\n'));
  await w.restore({ kind: 'unreviewed', paths: [p.path('old.txt')] });
  expect(p.read('old.txt')).toBe('old\n');
  await barShows(w, 'a.txt +1 -0', 'new.txt +1 -0');

  await w.restore({ kind: 'unreviewed' });
  expect([p.read('a.txt'), p.exists('new.txt')]).toEqual([withLines(AGENTS), false]);
  await barShows(w);
  await w.turn('next');
  expect(p.api.requests.at(-1).lastText).toMatch(/restored these files[^]*a\.txt[^]*new\.txt/);
  await w.restore({ kind: 'undo' });
  await barShows(w, 'a.txt +1 -0', 'new.txt +1 -0');
});

test('hunks are kept and undone one by one, and the counts follow', async () => {
  const { p, w, hunks, lines } = await changed();
  const [first, second] = await hunks();
  expect(first).toMatchObject({ line: 4, lineCount: 1, removedText: '5\n' });
  await w.app.keepHunk(p.path('a.txt'), first.id);
  await barShows(w, 'a.txt +2 -2', 'new.txt +1 -0', 'old.txt +0 -1');
  await w.app.undoHunk(p.path('a.txt'), second.id);
  expect(await lines()).toEqual([25]);
  await expect(w.app.undoHunk(p.path('a.txt'), second.id)).rejects.toThrow('no longer there');

  await w.app.undoHunk(p.path('new.txt'), (await hunks('new.txt'))[0].id);
  expect(p.exists('new.txt')).toBe(false);
  await w.restore({ kind: 'unreviewed' });
  expect(p.read('a.txt')).toBe(withLines({ 5: 'five' }));
  await barShows(w);
});

test("the user's edits, saved or not, are in no hunk, count or diff, and outlast Undo", async () => {
  const { p, w, save, lines } = await changed();
  save({ 'a.txt': `top\n${withLines({ ...AGENTS, 10: 'ten' })}`, 'mine.txt': 'edited\n' });
  expect(await lines()).toEqual([6, 16, 26]);
  await barShows(w, 'a.txt +3 -3', 'new.txt +1 -0', 'old.txt +0 -1');
  const mine = `top\n${withLines({ 10: 'ten' })}`;
  await w.openDiff({ range: { kind: 'unreviewed' }, path: p.path('a.txt') });
  expect(w.editor.shown.at(-1).diffs[0].before).toEqual({ kind: 'text', text: mine });
  expect(await w.patch({ kind: 'unreviewed' })).not.toMatch(/^[+-](top|ten)/m);

  w.editor.unsaved.set(p.path('a.txt'), `typed\n${p.read('a.txt')}`);
  expect(await lines()).toEqual([7, 17, 27]);
  await w.restore({ kind: 'unreviewed' });
  expect([p.read('a.txt'), p.read('mine.txt')]).toEqual([`typed\n${mine}`, 'edited\n']);
});

test("lines that the user writes among the agent's are still the user's", async () => {
  const { p, w, save, hunks, lines } = await changed();
  const text = withLines({ ...AGENTS, 5: 'FIVE', 10: 'ten', 16: 'sixteen' }).replace('20\n', '');
  save({ 'a.txt': text, 'new.txt': 'new\nmine\n' });
  await barShows(w, 'a.txt +2 -3', 'new.txt +1 -0', 'old.txt +0 -1');
  expect(await lines()).toEqual([15, 24]);
  await w.app.undoHunk(p.path('new.txt'), (await hunks('new.txt'))[0].id);
  expect(p.read('new.txt')).toBe('mine\n');
});

test('a file that another program puts back leaves the bar', async () => {
  const { p, w } = await changed();
  p.write({ 'a.txt': LINES });
  expect((await w.changedFiles({ kind: 'unreviewed' })).map(({ name }) => name)).toEqual([
    'new.txt',
    'old.txt',
  ]);
  p.remove('new.txt');
  await w.turn('next');
  await barShows(w, 'old.txt +0 -1');
});

test('rewinds move the bar, and put nothing on it that the user has seen or made', async () => {
  const { p, w } = await changed();
  await w.goTo(3);
  await barShows(w, 'a.txt +3 -3');
  await w.restore({ kind: 'undo' });
  await barShows(w, 'a.txt +3 -3', 'new.txt +1 -0', 'old.txt +0 -1');
  await w.keep({});
  p.write({ 'mine.txt': 'edited\n' });
  await w.goTo(1, 'both', { exact: true });
  expect(p.read('mine.txt')).toBe('mine\n');
  expect(await w.changedFiles({ kind: 'unreviewed' })).toEqual([]);
});

test('step by step, the bar comes to what a fresh start works out', async () => {
  const p = await project({ 'a.txt': LINES });
  const w = await openWindow(p);
  const change = fc.record({
    by: fc.constantFrom('agent', 'agent', 'user'),
    line: fc.integer({ min: 1, max: 30 }),
    how: fc.constantFrom('s/$/!/', 'p', 'd'),
  });
  for (const [index, { by, line, how }] of fc.sample(change, { seed: 3, numRuns: 12 }).entries()) {
    const command = `sed -i '${line}${how}' a.txt; echo ${index} >> ${by}.txt`;
    if (by === 'agent') await w.turn('task', bash(command));
    else execSync(command, { cwd: p.root });
    await w.changedFiles({ kind: 'unreviewed' });
  }
  const view = async (window) => [await window.patch({ kind: 'unreviewed' }), window.panel.status.unreviewed];
  const stepwise = await view(w);
  expect(stepwise[1].files.map(({ name }) => name)).toEqual(['a.txt', 'agent.txt']);
  await w.app.close();
  expect(await view(await openWindow(p))).toEqual(stepwise);
});

test('clearing the store empties the bar, which then goes on', async () => {
  const { p, w } = await changed();
  await clearStore(p.storage);
  await w.turn('next', write('later.txt', 'later\n'));
  await barShows(w, 'later.txt +1 -0');
});

test("refreshing the bar while a command runs leaves that command's changes its own", async () => {
  const p = await project({ 'a.txt': 'a\n' });
  const w = await openWindow(p);
  p.api.reply(
    write('new.txt', 'new\n'),
    bash('echo b | tee a.txt new.txt; until [ -e ../go ]; do sleep 0.05; done'),
  );
  await w.type('task');
  await eventually(() => expect(p.read('new.txt')).toBe('b\n'));
  await w.app.unreviewedHunks(p.path('new.txt'));
  await w.changedFiles({ kind: 'unreviewed' });
  p.write({ '../go': '' });
  await w.app.idle();
  await w.goTo(1);
  expect([p.read('a.txt'), p.exists('new.txt')]).toEqual(['a\n', false]);
});
