import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { contentHash } from '../../src/platform/hash.ts';
import { numbered, project } from './support.ts';

describe('changes', () => {
  it('compares any two positions, either way round, or one with now', async () => {
    const p = await project({ 'a.txt': '1\n', 'same.txt': 's', 'dir/b.bin': '\0\0\0\0' });
    await p.agent.run('echo 2 >> a.txt; echo x > same.txt');
    const end = await p.agent.run('printf s > same.txt; rm -r dir');
    p.write({ 'mine.txt': 'm\n' });
    const brief = async (query) =>
      (await p.store.changes(query)).map((c) =>
        [c.path.slice(p.root.length + 1), c.added, c.removed, c.binary, c.authors[0].kind].join(' '),
      );
    const from = p.start.position;
    expect(await brief({ from, to: end.position })).toEqual([
      'a.txt 1 0 false step',
      'dir/b.bin 0 0 true step',
    ]);
    expect(await brief({ from: end.position, to: from, paths: [p.path('a.txt')] })).toEqual([
      'a.txt 0 1 false step',
    ]);
    expect(await brief({ from: end.position, to: 'now', paths: [p.path('mine.txt')] })).toEqual([
      'mine.txt 1 0 false outside',
    ]);
    expect(await brief({ from, to: 'now', own: p.agent.own })).toHaveLength(2);
  });

  it('narrows a long range to files and folders', async () => {
    const p = await project();
    const { position } = await p.agent.run('mkdir a ab; touch a/x ab/y c d $(seq 300)');
    const changes = await p.store.changes({
      from: p.start.position,
      to: position,
      paths: [p.path('a'), p.path('c')],
    });
    expect(changes.map((change) => change.path)).toEqual([p.path('a/x'), p.path('c')]);
  });

  it('reads back each of many versions of a file, which cost little', async () => {
    const lines = Array.from({ length: 400 }, (_, index) => `${contentHash(`${index}`)}\n`);
    const p = await project({ 'a.txt': lines.join('') });
    const versions = [];
    for (let step = 0; step < 70; step++) {
      lines.splice((step * 37) % 400, step % 2, `edit ${step}\n`);
      versions.push(lines.join(''));
      await p.agent.write('a.txt', lines.join(''));
    }
    for (const text of versions)
      expect(Buffer.from(await p.store.read(contentHash(text))).toString()).toBe(text);
    expect(p.sql('SELECT sum(length(data)) AS bytes FROM contents')[0].bytes).toBeLessThan(
      versions[0].length * 1.5,
    );
  });
});

describe('history and blame', () => {
  async function edited() {
    const p = await project({ 'a.txt': numbered(4) });
    const first = await p.agent.write('a.txt', numbered(4, { 1: 'first' }));
    p.write({ 'a.txt': numbered(4, { 1: 'first', 2: 'user' }) });
    const second = await p.agent.write('a.txt', numbered(4, { 1: 'first', 2: 'user', 4: 'second\nmore' }));
    const names = { [first.step!.stepId]: 'first', [second.step!.stepId]: 'second' };
    const nameOf = (row) => row && (names[row.author.stepId] ?? row.author.kind);
    return {
      ...p,
      nameOf,
      blame: async (unsaved?) => (await p.store.blame(p.path('a.txt'), unsaved)).map(nameOf),
    };
  }

  it('lists every change of a file, oldest first', async () => {
    const p = await edited();
    expect((await p.store.history(p.path('a.txt'))).map(p.nameOf)).toEqual(['first', 'outside', 'second']);
  });

  it('names the step that wrote each line, also under unsaved typing', async () => {
    const p = await edited();
    expect(await p.blame()).toEqual(['first', 'outside', undefined, 'second', 'second']);
    expect(await p.blame(Buffer.from(`typed\n${p.read('a.txt')}`))).toEqual([
      'outside',
      'first',
      'outside',
      undefined,
      'second',
      'second',
    ]);
  });

  it('does not credit a merged restore with the lines that it brought back', async () => {
    const p = await project({ 'a.txt': numbered(5) });
    const first = await p.agent.write('a.txt', numbered(5, { 1: 'first' }));
    await p.agent.write('a.txt', numbered(5, { 1: 'second', 2: 'second' }));
    p.write({ 'a.txt': numbered(5, { 1: 'second', 2: 'second', 5: 'user' }) });
    await p.agent.rewind(first);
    const kinds = (await p.store.blame(p.path('a.txt'))).map((row) => row?.author);
    expect(kinds).toEqual([
      { kind: 'step', ...first.step },
      undefined,
      undefined,
      undefined,
      { kind: 'outside' },
    ]);
  });

  it('leave out a step that ended where it began', async () => {
    const p = await project({ 'a.txt': 'a' });
    const step = p.agent.newStep();
    for (const text of ['b', 'a']) {
      await p.store.beginStep(step, { kind: 'workspace' });
      p.write({ 'a.txt': text });
      await p.store.endStep(step, { time: Date.now() });
    }
    expect(await p.store.history(p.path('a.txt'))).toEqual([]);
  });

  it('sees through a rewind and its undo, and a change of line endings', async () => {
    const p = await edited();
    await (await p.agent.rewind(p.start, { kind: 'exact' })).undo();
    fs.writeFileSync(p.path('a.txt'), p.read('a.txt').replaceAll('\n', '\r\n'));
    expect(await p.blame()).toEqual(['first', 'outside', undefined, 'second', 'second']);
  });
});
