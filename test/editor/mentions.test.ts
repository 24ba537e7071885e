import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FileIndex } from '../../src/app/mentions/file-index.ts';

function folder(files, name = 'project') {
  const root = path.join(mkdtempSync(path.join(homedir(), 'mentions-')), name);
  for (const file of files) {
    mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    writeFileSync(path.join(root, file), '');
  }
  return root;
}

function indexOf(...roots) {
  const index = new FileIndex(roots);
  onTestFinished(() => index.dispose());
  return { index, labels: async (query) => (await index.search(query)).map((match) => match.label) };
}

test('the closest name comes first, whether typed whole or in pieces', async () => {
  const { labels } = indexOf(folder(['src/user-service.ts', 'src/user.ts', 'docs/unused/server.md']));
  expect((await labels('user.ts'))[0]).toBe('src/user.ts');
  expect((await labels('USRSVC'))[0]).toBe('src/user-service.ts');
  expect(await labels('src\\user.')).toContain('src/user.ts');
  expect(await labels('zzz')).toEqual([]);
});

test('with nothing typed it offers the top of the workspace, folders too', async () => {
  const root = folder(['src/deep/a.ts', '.github/ci.yml', 'README.md']);
  const { index, labels } = indexOf(root);
  expect(await labels('')).toEqual(['.github/', 'README.md', 'src/']);
  expect((await index.search('deep'))[0]).toEqual({
    kind: 'folder',
    label: 'src/deep/',
    path: path.join(root, 'src/deep'),
  });
});

test('ignored files, dependencies and version control are left out, with or without git', async () => {
  const root = folder(['a.ts', 'out/a.js', 'node_modules/x/a.js', 'sub/.git/a']);
  writeFileSync(path.join(root, '.gitignore'), 'out/\n');
  expect(await indexOf(root).labels('a')).toEqual(['a.ts']);
});

test('no character of a name or a query is special', async () => {
  const names = ['[id].tsx', '文档/说明.md', '-dash^.txt', 'a b (1)+.txt', '😀$.txt'];
  const { labels } = indexOf(folder(names));
  for (const name of names) expect((await labels(name))[0]).toBe(name);
});

test('several folders are told apart by name', async () => {
  const [web, api] = [folder(['src/a.ts'], 'web'), folder(['src/a.ts'], 'api')];
  const [match] = await indexOf(web, api).index.search('api/a.ts');
  expect(match).toEqual({ kind: 'file', label: 'api/src/a.ts', path: path.join(api, 'src/a.ts') });
});

test('a new file is offered and a deleted one is not', async () => {
  const root = folder(['old.txt']);
  const { index, labels } = indexOf(root);
  expect(await labels('txt')).toEqual(['old.txt']);
  rmSync(path.join(root, 'old.txt'));
  writeFileSync(path.join(root, 'new.txt'), '');
  index.invalidate();
  expect(await labels('txt')).toEqual(['new.txt']);
});

test('a folder that has gone is an error, and works again once it is back', async () => {
  const root = folder([]);
  const { labels } = indexOf(root);
  await expect(labels('a')).rejects.toThrow();
  mkdirSync(root);
  writeFileSync(path.join(root, 'a.txt'), '');
  expect(await labels('a')).toEqual(['a.txt']);
});
