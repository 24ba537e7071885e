// What the command line tells someone who is new to it, or has made a mistake.
import fs from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { bash, read, write } from '../support/steps.ts';
import { cliProject, outcomeOf } from './project.ts';

test('a step that is denied or fails says why, and how to allow it', async () => {
  const c = await cliProject();
  c.api.reply([bash('npm publish'), read('missing.txt')]);
  const { stderr } = await c.run('run', 'go');
  expect(stderr).toMatch(/npm publish \(denied: .*No rule allows npm publish\.\)\n/);
  expect(stderr).toMatch(/missing\.txt \(failed: .*missing\.txt/);
  expect(stderr).toContain('--permission-mode');
});

test('a prompt can be piped in, as Windows saves it too', async () => {
  const c = await cliProject();
  const child = c.spawn('run', '-');
  child.stdin.end(Buffer.from('\uFEFFfirst line\r\nsecond: é', 'utf16le'));
  expect((await outcomeOf(child)).code).toBe(0);
  expect(c.api.requests[0].messages[0].content.at(-1).text).toBe('first line\nsecond: é');
  expect(await c.fails('run', '-')).toContain('empty');
});

test('a wrong number is refused unasked, a subfolder names the project, and the start of an id is enough', async () => {
  const c = await cliProject({ 'src/a.txt': 'a\n' });
  await c.turn('go', write('b.txt', 'b\n'));
  expect(await c.fails('rewind', '9', '--mode', 'conversation')).toMatch(
    /^mulligan: There is no checkpoint 9/,
  );
  const below = await c.from(c.path('src'));
  for (const args of [['checkpoints'], ['undo']]) {
    const { stdout, stderr } = await below.run(...args);
    expect(stdout + stderr).toContain(`The history of ${c.root} is reached from there`);
  }
  const [{ id }] = await c.json('sessions');
  expect(await c.json('checkpoints', '--session', id.slice(0, 6))).toHaveLength(2);
  expect(await c.fails('run', '/rewind')).toContain('needs the editor');
});

test("a worktree's name can be copied from the list, and is not needed when there is only one", async () => {
  const c = await cliProject({ 'a.txt': 'a\n' });
  for (const args of ['init', 'add .', 'commit -m first']) c.git(...args.split(' '));
  expect(await c.fails('run', '/worktree try it')).toContain('--trust-workspace');
  c.api.reply(write('b.txt', 'b\n'));
  await c.ok('run', '/worktree try it', '--trust-workspace', '--permission-mode', 'acceptEdits');
  const [, name, folder] = /^(try-it-\w+) +(.+)$/m.exec(await c.ok('run', '/worktree list'));
  expect(fs.existsSync(`${folder}/b.txt`)).toBe(true);
  await c.ok('run', 'another session');
  expect(await c.fails('merge', 'other')).toContain(name);
  await c.ok('merge', '--yes');
  expect(c.read('b.txt')).toBe('b\n');
});

test('an export says what it left out, and a file that is none says what is wrong with it', async () => {
  const c = await cliProject({ 'a.txt': 'printed text\n', 'other.gz': gzipSync('not JSON') });
  await c.turn('go', bash('cat a.txt'));
  const hasOutput = () => gunzipSync(fs.readFileSync(c.path('out'))).includes('printed text');
  expect([await c.ok('export', 'out'), hasOutput()]).toEqual([
    expect.stringContaining('--with-output'),
    false,
  ]);
  expect([await c.ok('export', 'out', '--with-output'), hasOutput()]).toEqual(['Exported to out.\n', true]);

  c.write({ half: fs.readFileSync(c.path('out')).subarray(0, 200) });
  for (const [command, file, cause] of [
    ['export', '..', 'it is a folder'],
    ['export', 'missing/out', 'no such file or folder'],
    ['import', 'missing', 'no such file or folder'],
    ['import', 'half', 'cut short'],
    ['import', 'a.txt', 'another kind of file'],
    ['import', 'other.gz', 'another kind of file'],
  ])
    expect(await c.fails(command, file)).toContain(cause);
});
