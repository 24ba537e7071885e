import fs from 'node:fs';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { openWindow, project } from '../support/app.ts';
import { bash, edit, numberedLines, read, write } from '../support/steps.ts';

const listed = async (w, range) =>
  (await w.changedFiles(range)).map(
    ({ action, name, added, removed }) => `${action} ${name} +${added} -${removed}`,
  );

test('any two nodes can be compared, across branches and with now', async () => {
  const p = await project({ 'a.txt': 'a\n' });
  const w = await openWindow(p);
  await w.turn('one way', bash('echo one >> a.txt'), write('one.txt', '1\n'));
  await w.goTo(1);
  p.write({ 'mine.txt': 'mine\n' });
  await w.turn('another way', write('two.txt', '2\n'));
  const between = (from, to?) => listed(w, { kind: 'between', from, to });
  expect(await between({ number: 3 }, { number: 6 })).toEqual([
    'change a.txt +0 -1',
    'create mine.txt +1 -0',
    'delete one.txt +0 -1',
    'create two.txt +1 -0',
  ]);
  expect(await between({ number: 3 }, { number: 3, before: true })).toEqual(['delete one.txt +0 -1']);
  expect(await listed(w, { kind: 'step', number: 1 })).toEqual([
    'change a.txt +1 -0',
    'create one.txt +1 -0',
  ]);
  expect(await listed(w, { kind: 'outside', number: 5 })).toEqual(['create mine.txt +1 -0']);
  expect(await listed(w, { kind: 'session' })).toEqual(['create two.txt +1 -0']);
  p.write({ 'a.txt': 'now\n' });
  expect(await between({ number: 6 })).toEqual(['change a.txt +1 -1']);

  await w.openDiff({ range: { kind: 'between', from: { number: 2 } }, path: p.path('a.txt') });
  const [{ title, diffs }] = w.editor.shown;
  expect([title.split(' ')[0], diffs[0].after]).toEqual(['a.txt', { kind: 'workspace' }]);
  expect(Buffer.from(await w.app.readContent(diffs[0].before.hash)).toString()).toBe('a\none\n');
});

test('reverting a step keeps the later ones, and a conflict writes nothing until it is settled', async () => {
  const p = await project({ 'a.txt': numberedLines(9) });
  const w = await openWindow(p);
  const steps = [
    edit('a.txt', '1\n', 'one\n'),
    edit('a.txt', '9\n', 'nine\n'),
    edit('a.txt', 'nine', 'NINE'),
  ];
  await w.turn('task', read('a.txt'), ...steps);
  await w.restore({ kind: 'revert', number: 3 });
  const reverted = numberedLines(9).replace('9', 'NINE');
  expect(p.read('a.txt')).toBe(reverted);

  await expect(w.restore({ kind: 'revert', number: 4 })).rejects.toThrow('not settled: a.txt');
  await w.editConflict({ path: p.path('a.txt') });
  w.editor.conflict.save(w.editor.conflict.markedUp);
  await expect(w.apply()).rejects.toThrow('not settled');
  expect(p.read('a.txt')).toBe(reverted);
  w.editor.conflict.save(Buffer.from('settled\n'));
  await w.apply();
  expect(p.read('a.txt')).toBe('settled\n');
  await w.restore({ kind: 'undo' });
  expect(p.read('a.txt')).toBe(reverted);
});

describe('restoring one hunk', () => {
  async function twoVersions(old, fresh) {
    const p = await project(old);
    const w = await openWindow(p);
    await w.takeCheckpoint({});
    p.write(fresh);
    const restoreHunk = async (name, line) => {
      await w.openDiff({ range: { kind: 'between', from: { number: 1 } }, path: p.path(name) });
      await w.app.restoreHunk(p.path(name), w.editor.shown.at(-1).diffs[0].before.hash, line);
      await w.apply();
      return fs.readFileSync(p.path(name));
    };
    return { p, w, restoreHunk };
  }

  test('changes no other byte, in any encoding and with any line endings', async () => {
    const forms = {
      crlf: (lines) => Buffer.from(lines.join('\r\n')),
      mixed: (lines) =>
        Buffer.from(lines.map((line, index) => line + ['\n', '\r\n', '\r'][index % 3]).join('')),
      bom: (lines) => Buffer.from(`\uFEFF${lines.join('\n')}`),
      utf16le: (lines) => iconv.encode(`\uFEFF${lines.join('\r\n')}`, 'utf16le'),
      utf16be: (lines) => iconv.encode(`\uFEFF${lines.join('\n')}`, 'utf16be'),
      latin1: (lines) => iconv.encode(lines.join('\n'), 'windows-1252'),
      gbk: (lines) => iconv.encode(lines.join('\n'), 'gbk'),
    };
    const files = (lines) =>
      Object.fromEntries(Object.entries(forms).map(([name, form]) => [name, form(lines)]));
    const { restoreHunk } = await twoVersions(files(['café', 'b', 'c', 'd']), files(['tea', 'b', 'c', 'D']));
    for (const [name, expected] of Object.entries(files(['café', 'b', 'c', 'D'])))
      expect([name, await restoreHunk(name, 0)]).toEqual([name, expected]);
  });

  test('brings back deleted lines, keeps unsaved text, and can be undone', async () => {
    const { p, w, restoreHunk } = await twoVersions({ a: numberedLines(9) }, { a: numberedLines(8) });
    await expect(restoreHunk('a', 3)).rejects.toThrow('the same in both');
    w.editor.unsaved.set(p.path('a'), `typed\n${numberedLines(8)}`);
    expect(String(await restoreHunk('a', 8))).toBe(`typed\n${numberedLines(9)}`);
    expect(w.editor.unsaved.size).toBe(0);
    await w.restore({ kind: 'undo' });
    expect(p.read('a')).toBe(`typed\n${numberedLines(8)}`);
  });
});
