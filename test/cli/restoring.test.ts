import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { bash, edit, numberedLines, read, write } from '../support/steps.ts';
import { walkTree } from '../support/tree.ts';
import { cliProject } from './project.ts';

const CAP = 64 * 1024 * 1024;

test('odd names come back exactly, together and singly', async () => {
  const names = [
    '文件.txt',
    '🙂.txt',
    'e\u0301.txt',
    'it\'s "x".txt',
    'two\nlines',
    '-yes',
    '[id].tsx',
    'i.tsx',
  ];
  const c = await cliProject(Object.fromEntries(names.map((name) => [name, `${name}\n`])));
  const start = c.tree();
  await c.turn('edit all', bash('for f in ./*; do echo more >> "$f"; done'));
  const end = c.tree();
  await c.ok('rewind', '1', '--yes');
  expect(c.tree()).toEqual(start);
  await c.ok('undo', '--yes');
  await c.ok('rewind', '1', '--yes', ...names.slice(0, -1).flatMap((name) => ['--file', name]));
  expect(c.tree()).toEqual({ ...start, 'i.tsx': end['i.tsx'] });
});

test('every step through the shell can be rewound, with no git on the PATH', async () => {
  const c = await cliProject({
    'go.mod': 'module x\n',
    'n.txt': 'a\r\nb\n',
    'src/a.ts': 'a',
    'empty/': '',
    '.env': 'A=1',
    '.gitignore': '.env\n',
  });
  fs.chmodSync(c.path('n.txt'), 0o600);
  const bin = path.join(c.base, 'bin');
  fs.mkdirSync(bin);
  for (const name of ['bash', 'rm', 'sed', 'mv', 'ln', 'chmod', 'rmdir'])
    fs.symlinkSync(which.sync(name), path.join(bin, name));
  const cli = await c.from(c.root, { PATH: bin });
  const commands = [
    'rm go.mod .env; rmdir empty',
    'sed -i s/a/z/ n.txt; chmod 755 n.txt',
    'mv src lib; ln -s lib src',
    'echo x > made.txt; exit 3',
  ];
  const trees = [];
  c.api.reply(...commands.map((command) => () => (trees.push(c.tree()), bash(command))));
  await cli.run('run', 'task', '--permission-mode', 'bypassPermissions');
  trees.push(c.tree());
  expect(new Set(trees.map((tree) => JSON.stringify(tree))).size).toBe(5);
  for (const number of [4, 1, 3, 5, 2]) {
    expect(await cli.run('rewind', `${number}`, '--yes')).toMatchObject({ code: 0 });
    expect(c.tree()).toEqual(trees[number - 1]);
  }
});

test("the user's own work stays, and --exact can be undone", async () => {
  const c = await cliProject({ 'agent.txt': 'a\n', 'mine.txt': 'm\n', 'both.txt': numberedLines(9) });
  const start = c.tree();
  await c.turn('task', bash('echo b > agent.txt'), read('both.txt'), edit('both.txt', '1\n', 'one\n'));
  c.write({ 'mine.txt': 'edited\n', 'notes.md': 'notes\n', 'both.txt': `${c.read('both.txt')}10\n` });
  await c.ok('rewind', '1', '--yes');
  expect(['agent.txt', 'mine.txt', 'notes.md', 'both.txt'].map(c.read)).toEqual([
    'a\n',
    'edited\n',
    'notes\n',
    numberedLines(10),
  ]);
  const merged = c.tree();
  await c.ok('rewind', '1', '--exact', '--yes');
  expect(c.tree()).toEqual(start);
  await c.ok('undo', '--yes');
  expect(c.tree()).toEqual(merged);
});

test('what was ignored at either end is never deleted, and cannot be restored by name', async () => {
  const c = await cliProject({
    '.gitignore': 'old/\nnode_modules/\n',
    'old/x.db': 'old',
    'node_modules/m.js': 'm',
    'a.txt': 'a',
  });
  await c.turn(
    'task',
    bash(
      "printf 'data/\\nnode_modules/\\n' > .gitignore; mkdir data; echo x > data/x.db; echo b | tee a.txt node_modules/m.js",
    ),
  );
  const end = c.tree();
  expect(await c.fails('rewind', '1', '--yes', '--file', 'a.txt', '--file', 'node_modules/m.js')).toContain(
    'node_modules/m.js cannot be restored',
  );
  expect(await c.fails('rewind', '1', '--yes', '--file', 'typo.txt')).toContain('no such file');
  expect(c.tree()).toEqual(end);
  expect(await c.ok('rewind', '1', '--yes', '--file', 'old/x.db')).toContain('There is nothing to restore');
  await c.ok('rewind', '1', '--exact', '--yes');
  expect(['a.txt', 'old/x.db', 'data/x.db', 'node_modules/m.js'].map(c.read)).toEqual([
    'a',
    'old',
    'x\n',
    'b\n',
  ]);
});

test('a file over the cap stays, and is named as not covered', async () => {
  const c = await cliProject({ 'big.log': '', 'edge.bin': '', 'a.txt': 'a' });
  fs.truncateSync(c.path('big.log'), CAP + 1);
  fs.truncateSync(c.path('edge.bin'), CAP - 1);
  await c.turn('task', bash('echo more | tee -a big.log edge.bin a.txt'));
  expect(await c.fails('rewind', '1', '--file', 'big.log', '--yes')).toContain('size limit');
  const { files, leftAlone } = await c.json('rewind', '1', '--yes');
  expect([files, leftAlone].map((list) => list.map(({ name }) => name))).toEqual([
    ['a.txt'],
    ['big.log', 'edge.bin'],
  ]);
  expect(['big.log', 'edge.bin'].map((name) => fs.statSync(c.path(name)).size)).toEqual([CAP + 6, CAP + 4]);
});

test('nested repositories and a file outside are restored, and no .git is touched', async () => {
  const c = await cliProject({ 'fe/a.txt': 'a\n', 'be/b.txt': 'b\n', 'old.txt': 'old\n' });
  for (const repository of ['fe', 'be']) {
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'First']]) c.git('-C', repository, ...args);
  }
  c.git('-C', 'be', 'worktree', 'add', '../linked');
  c.git('-C', 'fe', '-c', 'protocol.file.allow=always', 'submodule', 'add', c.path('be'), 'sub');
  const outside = path.join(c.base, 'outside.txt');
  fs.writeFileSync(outside, 'outside\n');
  const digest = () => createHash('sha1').update(JSON.stringify(c.tree())).digest('hex');
  const [start, untouched] = [digest(), fs.statSync(c.path('old.txt'))];
  await c.turn(
    'task',
    bash('echo more | tee -a fe/a.txt be/b.txt linked/b.txt fe/sub/b.txt'),
    read(outside),
    write(outside, 'changed\n'),
  );
  expect(digest()).not.toBe(start);
  await c.ok('rewind', '1', '--yes');
  expect([digest(), fs.readFileSync(outside, 'utf8')]).toEqual([start, 'outside\n']);
  expect(fs.statSync(c.path('old.txt'))).toMatchObject({ ino: untouched.ino, mtimeMs: untouched.mtimeMs });
});

test('after someone else has switched the branch, a rewind needs --exact or --file', async () => {
  const c = await cliProject({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
  for (const args of [
    ['init', '-b', 'main'],
    ['add', '.'],
    ['commit', '-m', 'First'],
  ])
    c.git(...args);
  await c.turn('task', bash('echo more | tee -a a.txt b.txt'));
  c.git('commit', '-am', 'Second');
  c.git('switch', '-c', 'other');
  const [end, git] = [c.tree(), walkTree(c.path('.git'))];
  const refused = await c.run('rewind', '1', '--yes', '--on-conflict', 'take');
  expect(refused).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/HEAD has moved from main .* to other/),
  });
  expect(c.tree()).toEqual(end);
  await c.ok('rewind', '1', '--yes', '--file', 'a.txt');
  expect([c.read('a.txt'), c.read('b.txt')]).toEqual(['a\n', 'b\nmore\n']);
  await c.ok('rewind', '1', '--yes', '--exact');
  expect([c.read('b.txt'), walkTree(c.path('.git'))]).toEqual(['b\n', git]);
});
