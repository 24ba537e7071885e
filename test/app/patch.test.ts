import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openWindow, project } from '../support/app.ts';
import { numberedLines } from '../support/steps.ts';
import { tempFolder, walkTree } from '../support/tree.ts';

/** Real git must take a copy of the workspace through `change` and back again, by the two patches. */
async function expectRoundTrip(p, w, change) {
  const copy = tempFolder();
  fs.cpSync(p.root, copy, { recursive: true, verbatimSymlinks: true });
  const checkpoint = async () => (await w.takeCheckpoint({}), { number: w.panel.nodes.at(-1).number });
  const [start, from] = [walkTree(p.root), await checkpoint()];
  change();
  const [end, to] = [walkTree(p.root), await checkpoint()];
  for (const [range, tree] of [
    [{ from, to }, end],
    [{ from: to, to: from }, start],
  ]) {
    const patch = await w.patch({ kind: 'between', ...range });
    execFileSync('git', ['apply', '--allow-empty', '--whitespace=nowarn'], {
      cwd: copy,
      input: patch,
      stdio: 'pipe',
    });
    expect(walkTree(copy)).toEqual(tree);
  }
}

const bytes = (text, encoding) => Buffer.from(text, encoding);
const CONTENTS = {
  text: [numberedLines(20), numberedLines(20).replace('2\n', 'two\n').replace('19\n', '')],
  crlf: ['a\r\nb\r\nc\r\n', 'a\r\nB\r\nc\r\n'],
  toLf: ['a\r\nb\r\n', 'a\nb\n'],
  loneCr: ['a\rb\r', 'a\rB\r'],
  gainsNewline: ['a\nb', 'a\nb\n'],
  losesNewline: ['a\nb\n', 'a\nc'],
  bom: ['\uFEFFé\nb\n', '\uFEFFè\nb\n'],
  lookalike: ['-- a/x\n++ b/x\n\\ No newline\n', 'diff --git a/x b/x\n@@ -1 +1 @@\n\n'],
  separators: ['a\u2028b\fc\vd\u0085\n', 'a\u2028B\fc\vd\u0085\n'],
  emptied: ['a\n', ''],
  filled: ['', 'a'],
  rewritten: [numberedLines(2500).trim(), numberedLines(2500).replaceAll('\n', '!\n').trim()],
  binary: [
    bytes('00ff10'.repeat(99), 'hex'),
    Buffer.from(Array.from({ length: 999 }, (_, n) => (n * n) % 251)),
  ],
  latin1: [bytes('café\n', 'latin1'), bytes('thé\n', 'latin1')],
  utf16: [bytes('\uFEFFa\r\n', 'utf16le'), bytes('\uFEFFb\r\n', 'utf16le')],
};
const NAMES = [
  'with space.txt',
  'trailing ',
  '文件.txt',
  'a"quote',
  'back\\slash',
  'tab\there',
  'two\nlines',
  '-dash',
  'x b/y',
];

test('git applies a patch of any content, changed, created or deleted', async () => {
  const side = (index, prefix) =>
    Object.fromEntries(Object.entries(CONTENTS).map(([name, versions]) => [prefix + name, versions[index]]));
  const p = await project({ ...side(0, ''), ...side(0, 'deleted/') });
  await expectRoundTrip(p, await openWindow(p), () => {
    p.write({ ...side(1, ''), ...side(1, 'created/') });
    p.remove('deleted');
  });
});

test('git applies a patch of any name', async () => {
  const named = (prefix, content) => Object.fromEntries(NAMES.map((name) => [prefix + name, content]));
  const p = await project({ ...named('', 'old\n'), ...named('gone/', ''), ...named('mode/', 'same\n') });
  await expectRoundTrip(p, await openWindow(p), () => {
    p.write({ ...named('', 'new\n'), ...named('binary/', '\0'), ...named('text/', 'text\n') });
    p.remove('gone');
    for (const name of NAMES) fs.chmodSync(p.path(`mode/${name}`), 0o755);
  });
});

test('git applies a patch of modes, links and changes of type', async () => {
  const p = await project({
    'run.sh': 'a\n',
    'tool.bin': '\0a',
    toLink: 'a\n',
    toFolder: 'a\n',
    'toFile/a': 'a\n',
  });
  for (const name of ['moved', 'gone', 'wasLink']) fs.symlinkSync('run.sh', p.path(name));
  await expectRoundTrip(p, await openWindow(p), () => {
    for (const name of ['moved', 'gone', 'wasLink', 'toLink', 'toFolder', 'toFile']) p.remove(name);
    p.write({
      'run.sh': 'b\n',
      'tool.bin': '\0b',
      wasLink: 'file\n',
      'toFolder/b': 'b\n',
      toFile: 'b\n',
      'new.sh': '',
    });
    for (const name of ['run.sh', 'tool.bin', 'new.sh']) fs.chmodSync(p.path(name), 0o755);
    for (const name of ['moved', 'toLink', 'made']) fs.symlinkSync('nowhere', p.path(name));
  });
});

test('git applies a patch between any two texts', async () => {
  const text = fc.string({
    unit: fc.constantFrom('a', 'b', '\n', '\n', '\r', '\r\n', ' ', '\\', '-', '+', '@', 'é'),
  });
  const pairs = fc.sample(fc.tuple(text, text), { seed: 7, numRuns: 200 });
  const side = (index) => Object.fromEntries(pairs.map((pair, name) => [name, pair[index]]));
  const p = await project(side(0));
  await expectRoundTrip(p, await openWindow(p), () => p.write(side(1)));
});
