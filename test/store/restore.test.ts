import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { UserError } from '../../src/platform/errors.ts';
import { contentHash } from '../../src/platform/hash.ts';
import { walkTree, writeTree } from '../support/tree.ts';
import { numbered, project } from './support.ts';

const EXACT = { kind: 'exact' } as const;

describe('a default restore', () => {
  it("takes back the session's changes and keeps the user's", async () => {
    const p = await project({ 'agent.txt': 'a\n', 'mine.txt': 'm\n', 'both.txt': numbered(9) });
    await p.agent.write('agent.txt', 'changed\n');
    await p.agent.write('both.txt', numbered(9, { 1: 'agent' }));
    p.write({
      'mine.txt': 'mine\n',
      'both.txt': numbered(9, { 1: 'agent', 9: 'user' }),
      'notes.md': 'notes',
    });
    const before = p.tree();

    const restore = await p.agent.rewind(p.start);
    expect(p.agent.summary(restore.plan)).toEqual({ 'agent.txt': 'own', 'both.txt': 'merged' });
    expect(restore.stats).toMatchObject({ files: 2, added: 2, removed: 2 });
    expect(['agent.txt', 'mine.txt', 'both.txt', 'notes.md'].map(p.read)).toEqual([
      'a\n',
      'mine\n',
      numbered(9, { 9: 'user' }),
      'notes',
    ]);
    await restore.undo();
    expect(p.tree()).toEqual(before);
  });

  it("keeps the user's lines from between two of the agent's edits", async () => {
    const p = await project({ 'a.txt': numbered(9) });
    await p.agent.write('a.txt', numbered(9, { 1: 'first' }));
    p.write({ 'a.txt': numbered(9, { 1: 'first', 5: 'user' }) });
    await p.agent.write('a.txt', numbered(9, { 1: 'first', 5: 'user', 9: 'second' }));
    await p.agent.rewind(p.start);
    expect(p.read('a.txt')).toBe(numbered(9, { 5: 'user' }));
  });

  it('brings back a file that the user made and the agent deleted', async () => {
    const p = await project();
    p.write({ 'docs/notes.md': 'mine' });
    const before = p.tree();
    await p.agent.run('rm -r docs');
    await p.agent.rewind(p.start);
    expect(p.tree()).toEqual(before);
  });

  it("leaves another window's session alone", async () => {
    const p = await project({ 'a.txt': 'a', 'b.txt': 'b' });
    const other = await p.open('two');
    await p.agent.write('a.txt', 'one');
    await other.run('echo two > b.txt');
    expect(await p.agent.preview(p.start, EXACT)).toEqual({ 'a.txt': 'own', 'b.txt': 'overwrites' });
    await p.agent.rewind(p.start);
    expect([p.read('a.txt'), p.read('b.txt')]).toEqual(['a', 'two\n']);
  });

  it("counts a fork's parent as its own only up to the fork", async () => {
    const p = await project({ 'a.txt': 'a', 'b.txt': 'b' });
    const fork = await p.agent.write('a.txt', 'shared');
    await p.agent.write('b.txt', 'parent only');
    const child = await p.open('child');
    const own = { sessions: [{ id: 'child' }, { id: 'one', upTo: fork.position }] };
    expect(await child.preview(p.start, undefined, { own })).toEqual({ 'a.txt': 'own' });
  });

  it('reverts one step and keeps the later ones', async () => {
    const p = await project({ 'a.txt': numbered(9) });
    const { step } = await p.agent.write('a.txt', numbered(9, { 2: 'bad' }));
    await p.agent.write('a.txt', numbered(9, { 2: 'bad', 8: 'good' }));
    await p.agent.rewind(p.start, undefined, { own: { ...p.agent.own, stepIds: [step!.stepId] } });
    expect(p.read('a.txt')).toBe(numbered(9, { 8: 'good' }));
  });

  it('takes single files back only as far as their own marks', async () => {
    const p = await project({ 'a.txt': '0', 'b.txt': '0', 'c.txt': '0' });
    const mark = await p.agent.run('echo 1 | tee a.txt b.txt c.txt');
    await p.agent.run('echo 2 | tee a.txt c.txt');
    const positions = { [p.path('a.txt')]: mark.position, [p.path('b.txt')]: mark.position };
    await p.agent.rewind(p.start, { kind: 'own', positions });
    expect(['a.txt', 'b.txt', 'c.txt'].map(p.read)).toEqual(['1\n', '1\n', '0']);
  });

  it('merges the mode apart from the content', async () => {
    const p = await project({ 'run.sh': 'one\n' });
    await p.agent.write('run.sh', 'two\n');
    fs.chmodSync(p.path('run.sh'), 0o700);
    await p.agent.rewind(p.start);
    expect(p.tree()).toEqual({ 'run.sh': 'file 700 one\n' });
  });

  it.each([
    ['CRLF', (text: string) => Buffer.from(text.replaceAll('\n', '\r\n'))],
    ['lone CR', (text: string) => Buffer.from(text.replaceAll('\n', '\r'))],
    ['UTF-8 with a BOM', (text: string) => Buffer.from(`\uFEFF${text}`)],
    ['Windows-1252', (text: string) => Buffer.from(text, 'latin1')],
    ['UTF-16LE', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['UTF-16BE', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ])('merges and counts %s text byte for byte', async (_name, encode) => {
    const p = await project({ 'a.txt': encode(numbered(9, { 5: 'café' })) });
    const edit = await p.agent.write('a.txt', encode(numbered(9, { 2: 'agent', 5: 'café' })));
    expect(edit.own).toMatchObject({ files: 1, added: 1, removed: 1 });
    p.write({ 'a.txt': encode(numbered(9, { 2: 'agent', 5: 'café', 8: 'naïve' })) });
    await p.agent.rewind(p.start);
    expect(fs.readFileSync(p.path('a.txt'))).toEqual(encode(numbered(9, { 5: 'café', 8: 'naïve' })));
  });

  it('lists, unticked, a touched file that will still differ from the checkpoint', async () => {
    const p = await project({ 'a.txt': 'committed\n' });
    p.write({ 'a.txt': 'uncommitted\n' });
    const checkpoint = await p.agent.checkpoint();
    await p.agent.write('a.txt', 'agent\n');
    await p.agent.write('a.txt', 'uncommitted\n');
    p.write({ 'a.txt': 'committed\n' });
    const plan = await p.agent.plan(checkpoint);
    expect(p.agent.summary(plan)).toEqual({ 'a.txt': '(differs)' });
    await p.agent.apply(plan, { 'a.txt': 'apply' });
    expect(p.read('a.txt')).toBe('uncommitted\n');
  });

  it('skips an unticked file, and keeps the folder that holds it', async () => {
    const p = await project();
    await p.agent.run('mkdir -p new/deep gone && touch new/deep/a new/b gone/c');
    const plan = await p.agent.plan(p.start);
    expect(Object.keys(p.agent.summary(plan))).toEqual(['gone/c', 'new/b', 'new/deep/a']);
    await p.agent.apply(plan, { 'new/b': 'keep' });
    expect(Object.keys(p.tree())).toEqual(['new', 'new/b']);
  });

  it("removes a folder that a file tool made, but not once it holds the user's file", async () => {
    const p = await project();
    await p.agent.write('a/b/new.txt', 'x');
    await p.agent.write('c/new.txt', 'x');
    p.write({ 'c/mine.txt': 'mine' });
    await p.agent.rewind(p.start);
    expect(Object.keys(p.tree())).toEqual(['c', 'c/mine.txt']);
  });
});

describe('a conflict', () => {
  async function conflicted() {
    const p = await project({ 'a.txt': numbered(3), 'b.txt': 'b' });
    await p.agent.write('a.txt', numbered(3, { 2: 'agent' }));
    await p.agent.write('b.txt', 'changed');
    p.write({ 'a.txt': numbered(3, { 2: 'agent and user' }) });
    return { ...p, before: p.tree(), plan: await p.agent.plan(p.start) };
  }

  it('changes nothing until it is settled', async () => {
    const p = await conflicted();
    await expect(p.agent.apply(p.plan)).rejects.toThrow(UserError);
    expect(p.tree()).toEqual(p.before);
    expect(Buffer.from(await p.store.read(p.plan.files[0]!.markedUp!)).toString()).toBe(
      'line 1\n<<<<<<< now\nagent and user\n=======\nline 2\n>>>>>>> checkpoint\nline 3\n',
    );
  });

  it.each([
    ['keep', 'keep', numbered(3, { 2: 'agent and user' })],
    ['take', 'take', numbered(3)],
    ['edit', { bytes: Buffer.from('settled\n') }, 'settled\n'],
  ] as const)('is settled by %s, which can be undone and redone', async (_name, choice, expected) => {
    const p = await conflicted();
    const restore = await p.agent.apply(p.plan, { 'a.txt': choice });
    expect([p.read('a.txt'), p.read('b.txt')]).toEqual([expected, 'b']);
    const undone = await restore.undo();
    expect(p.tree()).toEqual(p.before);
    await undone.undo();
    expect(p.read('a.txt')).toBe(expected);
  });

  it("makes text settled by hand the user's", async () => {
    const p = await conflicted();
    await p.agent.apply(p.plan, { 'a.txt': { bytes: Buffer.from('settled\n') } });
    expect((await p.store.history(p.path('a.txt'))).at(-1)?.author).toEqual({ kind: 'outside' });
  });

  it("arises for a binary that both changed, and for the agent's new file that the user edited", async () => {
    const binary = (tail: string) => Buffer.from(`\0\0\0\0${numbered(9)}${tail}`);
    const p = await project({ 'a.bin': binary('') });
    await p.agent.write('a.bin', binary('agent'));
    await p.agent.write('new.txt', 'agent\n');
    p.write({ 'a.bin': Buffer.concat([Buffer.from('user'), binary('agent')]), 'new.txt': 'agent\nuser\n' });
    expect(await p.agent.preview(p.start)).toEqual({ 'a.bin': '(conflict)', 'new.txt': '(conflict)' });
  });
});

describe('any restore', () => {
  it('undoes deletions, edits and moves made through the shell, failed commands too', async () => {
    const p = await project({ 'go.mod': 'module a\n', 'n.txt': 'n', 'src/a.go': 'a', 'src/deep/b.go': 'b' });
    const visits = [{ mark: p.start, tree: p.tree() }];
    for (const command of [
      'rm n.txt',
      'sed -i.bak s/a/b/ go.mod',
      'mv src lib',
      '(echo x > gen.go; exit 1) || true',
    ]) {
      visits.push({ mark: await p.agent.run(command), tree: p.tree() });
    }
    for (const index of [3, 0, 4, 2, 1]) {
      await p.agent.rewind(visits[index]!.mark);
      expect(p.tree()).toEqual(visits[index]!.tree);
    }
  });

  it('is exact in line endings, modes, links and empty folders, whatever git is told', async () => {
    const p = await project({
      '.gitattributes': '* text=auto\n',
      lf: 'a\nb\n',
      crlf: 'a\r\nb\r\n',
      mixed: 'a\r\nb\nc',
      'empty/': '',
    });
    await p.agent.run('chmod 600 lf; chmod 755 crlf; chmod 750 empty; ln -s lf link; ln -s nowhere dangling');
    const checkpoint = await p.agent.checkpoint();
    const before = p.tree();
    await p.agent.run(`printf 'a\\r\\nB\\r\\n' > crlf; rm lf mixed dangling; rmdir empty; ln -sf crlf link`);
    const { plan } = await p.agent.rewind(checkpoint);
    expect(plan.files.find((file) => file.path === p.path('crlf'))).toMatchObject({ added: 1, removed: 1 });
    expect(p.tree()).toEqual(before);
  });

  it('swaps files, folders and links for one another', async () => {
    const p = await project({ file: 'f', 'folder/a': 'a', 'linked/b': 'b', 'readonly/c': 'c' });
    const before = p.tree();
    const swapped = await p.agent.run(
      'rm -r file folder linked; mkdir -p file/sub; touch file/sub/x folder; ln -s file linked; echo >readonly/c; chmod 555 readonly',
    );
    const after = p.tree();
    await p.agent.rewind(p.start);
    expect(p.tree()).toEqual(before);
    await p.agent.rewind(swapped);
    expect(p.tree()).toEqual(after);
    await p.agent.rewind(p.start, EXACT);
    expect(p.tree()).toEqual(before);
  });

  it('treats no name as a pattern', async () => {
    const names = [
      '中文.txt',
      '😀.md',
      'e\u0301.txt',
      'é.txt',
      `it's "q"`,
      'new\nline',
      '-rf',
      '[id].tsx',
      'i.tsx',
      '*',
      'a\\b',
      '...',
      '__proto__',
    ];
    const p = await project(Object.fromEntries(names.map((name) => [name, name])));
    const before = p.tree();
    const edited = await p.agent.run(() =>
      p.write(Object.fromEntries(names.map((name) => [name, 'edited']))),
    );
    await p.agent.rewind(p.start);
    expect(p.tree()).toEqual(before);
    for (const name of names) {
      const { written } = await p.agent.rewind(edited, { kind: 'files', paths: [p.path(name)] });
      expect([written, p.read(name)]).toEqual([[p.path(name)], 'edited']);
    }
  });

  it('leaves exactly one file after a rename that changes only case', async () => {
    const p = await project({ 'notes.txt': 'old' });
    await p.agent.run('mv notes.txt Notes.txt; echo new > Notes.txt');
    const restore = await p.agent.rewind(p.start);
    expect([fs.readdirSync(p.root), p.read('notes.txt')]).toEqual([['notes.txt'], 'old']);
    await restore.undo();
    expect([fs.readdirSync(p.root), p.read('Notes.txt')]).toEqual([['Notes.txt'], 'new\n']);
  });

  it('keeps the inode and times of the files that it does not restore', async () => {
    const names = Array.from({ length: 100 }, (_, index) => `f${index}`);
    const p = await project(Object.fromEntries(names.map((name) => [name, name])));
    const stamps = () =>
      names
        .slice(1)
        .map((name) => fs.statSync(p.path(name)))
        .map((s) => [s.ino, s.mtimeMs, s.ctimeMs]);
    const before = stamps();
    await p.agent.write('f0', 'edited');
    await p.agent.rewind(p.start, EXACT);
    expect([p.read('f0'), stamps()]).toEqual(['f0', before]);
  });

  it('never writes through a symlink or a hard link', async () => {
    const p = await project({ 'src/a.txt': 'a', 'b.txt': 'b' });
    await p.agent.run('rm src/a.txt; echo agent > b.txt');
    writeTree(p.base, { 'elsewhere/keep.txt': 'keep' });
    fs.linkSync(p.path('b.txt'), `${p.base}/elsewhere/b.txt`);
    p.remove('src');
    fs.symlinkSync(`${p.base}/elsewhere`, p.path('src'));
    const elsewhere = walkTree(`${p.base}/elsewhere`);
    const { plan } = await p.agent.rewind(p.start);
    expect(p.agent.summary(plan)).toEqual({ 'b.txt': 'own', 'src/a.txt': 'left alone: blocked' });
    expect(walkTree(`${p.base}/elsewhere`)).toEqual(elsewhere);
  });

  it('makes a missing folder again, and removes it on undo', async () => {
    const p = await project({ 'src/a.txt': 'a' });
    await p.agent.run('rm src/a.txt');
    p.remove('src');
    const restore = await p.agent.rewind(p.start);
    expect(p.read('src/a.txt')).toBe('a');
    await restore.undo();
    expect(p.tree()).toEqual({});
  });

  it('brings back a workspace that was deleted whole', async () => {
    const p = await project({ 'src/a.txt': 'a' });
    const before = p.tree();
    await p.agent.run(() => p.remove(''));
    await p.agent.rewind(p.start);
    expect(p.tree()).toEqual(before);
  });

  it('can be undone after more steps and a restart, manual edits included', async () => {
    const p = await project({ 'a.txt': '0' });
    const marks = [];
    for (let step = 1; step <= 10; step++)
      marks.push(await p.agent.write(step % 2 ? 'a.txt' : `new${step}`, `${step}`));
    p.write({ 'a.txt': 'by hand' });
    const tip = p.tree();
    const { safety } = await p.agent.apply(await p.agent.plan(marks[1]!), { 'a.txt': 'take' });
    await p.agent.write('branch.txt', 'x');
    await p.store.close();
    await (await p.open()).rewind(safety);
    expect(p.tree()).toEqual(tip);
  });

  it('writes nothing while it plans, or when the store is opened', async () => {
    const p = await project({ 'e.txt': 'old' });
    await p.agent.write('e.txt', 'agent');
    p.write({ 'e.txt': 'user' });
    await p.store.close();
    await (await p.open()).plan(p.start, EXACT);
    expect(p.read('e.txt')).toBe('user');
  });

  it('plans again if the disk, or the session, has moved since the preview', async () => {
    const p = await project({ 'a.txt': numbered(9) });
    await p.agent.write('a.txt', numbered(9, { 1: 'agent' }));
    let plan = await p.agent.plan(p.start);
    for (const move of [
      async () => p.write({ 'a.txt': numbered(9, { 1: 'agent', 9: 'user' }) }),
      () => p.agent.write('b.txt', 'b'),
    ]) {
      await move();
      const before = p.tree();
      const result = await p.store.applyRestore({ planId: plan.id, step: p.agent.newStep(), choices: {} });
      expect([result.applied, p.tree()]).toEqual([false, before]);
      if (!result.applied) plan = result.replanned;
    }
    p.write({ 'unrelated.txt': 'x' });
    await p.agent.checkpoint();
    await p.agent.apply(plan);
    expect([p.read('a.txt'), p.exists('b.txt')]).toEqual([numbered(9, { 9: 'user' }), false]);
  });

  it('can be planned from the journal alone, and is still checked before it is applied', async () => {
    const p = await project({ 'a.txt': 'a' });
    const { position } = await p.agent.write('a.txt', 'agent');
    p.write({ 'a.txt': 'user' });
    const plan = await p.agent.plan(p.start, undefined, { asRecorded: true });
    expect([p.agent.summary(plan), (await p.store.current()).position]).toEqual([
      { 'a.txt': 'own' },
      position,
    ]);
    await expect(p.agent.apply(plan)).rejects.toThrow(/disk moved/);
  });

  it('of single files names those that were never covered', async () => {
    const p = await project({ 'node_modules/a/b.js': '', 'same.txt': '' });
    const paths = ['node_modules', 'node_modules/a/b.js', 'same.txt'].map(p.path);
    expect(await p.agent.preview(p.start, { kind: 'files', paths })).toEqual({
      node_modules: 'left alone: ignored',
      'node_modules/a/b.js': 'left alone: notScanned',
    });
  });

  it('refuses a plan that was discarded', async () => {
    const p = await project();
    const plan = await p.agent.plan(p.start);
    await p.store.discardPlan(plan.id);
    await expect(p.agent.apply(plan)).rejects.toThrow(/no longer open/);
  });

  it('writes given bytes only over the version that they were made from', async () => {
    const p = await project({ 'a.txt': 'one' });
    const scope = {
      kind: 'content',
      path: p.path('a.txt'),
      bytes: Buffer.from('two'),
      basedOn: contentHash('one'),
    } as const;
    const restore = await p.agent.rewind(p.start, scope);
    expect(p.read('a.txt')).toBe('two');
    await expect(p.agent.plan(p.start, scope)).rejects.toThrow(/has changed/);
    await restore.undo();
    expect(p.read('a.txt')).toBe('one');
  });
});

describe('unsaved editor text', () => {
  it('is merged, and saved before it is overwritten', async () => {
    const p = await project({ 'a.ts': numbered(9) });
    await p.agent.write('a.ts', numbered(9, { 1: 'agent' }));
    const typed = numbered(9, { 1: 'agent', 9: 'typing' });
    const unsaved = [{ path: p.path('a.ts'), bytes: Buffer.from(typed) }];
    const restore = await p.agent.rewind(p.start, undefined, { unsaved });
    expect(p.read('a.ts')).toBe(numbered(9, { 9: 'typing' }));
    await restore.undo();
    expect(p.read('a.ts')).toBe(typed);
  });

  it('makes a new plan if there has been more typing', async () => {
    const p = await project({ 'a.ts': numbered(9) });
    await p.agent.write('a.ts', numbered(9, { 1: 'agent' }));
    const { id } = await p.agent.plan(p.start);
    const unsaved = [{ path: p.path('a.ts'), bytes: Buffer.from(numbered(9, { 1: 'agent', 9: 'typing' })) }];
    expect(
      await p.store.applyRestore({ planId: id, step: p.agent.newStep(), choices: {}, unsaved }),
    ).toMatchObject({ applied: false });
  });

  it("stays the user's when a file tool writes over it, or fails to", async () => {
    const p = await project({ 'a.ts': numbered(9) });
    const unsaved = [{ path: p.path('a.ts'), bytes: Buffer.from(numbered(9, { 9: 'typing' })) }];
    const scope = { kind: 'files' as const, paths: [p.path('a.ts')], unsaved };
    expect((await p.agent.step(scope, () => undefined)).own.files).toBe(0);
    const edit = await p.agent.step(scope, () =>
      p.write({ 'a.ts': numbered(9, { 1: 'agent', 9: 'typing' }) }),
    );
    expect(edit.own).toMatchObject({ added: 1, removed: 1 });
    await p.agent.rewind(p.start);
    expect(p.read('a.ts')).toBe(numbered(9, { 9: 'typing' }));
  });
});

describe('an exact restore', () => {
  it("puts back everyone's changes, recoverably", async () => {
    const p = await project({ 'a.txt': 'a' });
    const before = p.tree();
    p.write({ 'a.txt': 'user', 'new/b.txt': 'b' });
    const after = p.tree();
    const restore = await p.agent.rewind(p.start, EXACT);
    expect(p.tree()).toEqual(before);
    await restore.undo();
    expect(p.tree()).toEqual(after);
  });

  it("to a file tool's checkpoint spares, and names, an older change that it never saw", async () => {
    const p = await project({ 'a.txt': 'a', 'old.txt': 'old', 'later.txt': 'later' });
    p.write({ 'old.txt': 'changed before' });
    await setTimeout(30);
    const edit = await p.agent.write('a.txt', 'agent');
    await setTimeout(30);
    p.write({ 'later.txt': 'changed after' });
    const { plan } = await p.agent.rewind(edit, EXACT);
    expect(p.agent.summary(plan)).toEqual({
      'later.txt': 'overwrites',
      'old.txt': 'left alone: olderOutsideChange',
    });
    expect([p.read('old.txt'), p.read('later.txt')]).toEqual(['changed before', 'later']);
  });
});

it('a restore is exact for many files at once, whatever their size and however their versions are stored', async () => {
  const sizes = [0, 1, 12, 40, 300, 900, 3000];
  const files = Array.from({ length: 1400 }, (_, index) => [
    `d${index % 9}/${index}.txt`,
    `${index}\n`.repeat(index % 2) + numbered(sizes[index % sizes.length]),
  ]);
  const p = await project(Object.fromEntries(files));
  const states = [{ target: p.start, tree: p.tree() }];
  for (const command of ["sed -i '1s/^/a/' */*.txt", "sed -i '$s/$/b/' */*.txt", "sed -i '2d' */*.txt"])
    states.push({ target: await p.agent.run(command), tree: p.tree() });
  for (const index of [2, 1, 3, 0]) {
    await p.agent.rewind(states[index].target);
    expect(p.tree()).toEqual(states[index].tree);
  }
});
