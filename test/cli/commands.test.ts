import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { eventually, openWindow } from '../support/app.ts';
import { call, pauseAt, say } from '../support/stand-in/index.ts';
import { bash, edit, numberedLines, read, write } from '../support/steps.ts';
import { tempWorkspace, walkTree } from '../support/tree.ts';
import { cliProject, outcomeOf } from './project.ts';

const FILES = { 'a.txt': numberedLines(9), 'docs/guide.md': 'guide\n' };

/** Checkpoints: 1 prompt, 2 Read, 3 Edit, 4 rm, 5 Write. */
async function afterOneTurn() {
  const c = await cliProject(FILES);
  const start = c.tree();
  const steps = [read('a.txt'), edit('a.txt', '1\n', 'one\n'), bash('rm -r docs'), write('new.txt', 'new\n')];
  const printed = await c.turn('first task', ...steps, say('All done.'));
  return { c, start, printed, end: c.tree() };
}

test('a turn is run, listed, compared, rewound and undone', async () => {
  const { c, start, printed, end } = await afterOneTurn();
  expect(printed).toBe('All done.\n');
  const [sessions, checkpoints, table, patch, one] = await Promise.all([
    c.json('sessions'),
    c.json('checkpoints'),
    c.ok('checkpoints'),
    c.ok('diff', '1'),
    c.json('diff', '2', '3'),
  ]);
  expect(sessions).toEqual([{ id: expect.any(String), title: 'first task', updated: expect.any(Number) }]);
  expect(checkpoints.map(({ number, kind }) => `${number} ${kind}`).join()).toBe(
    '1 prompt,2 tool,3 tool,4 tool,5 tool',
  );
  const results = c.api.requests.at(-1).messages.flatMap(({ content }) => content);
  expect(checkpoints.slice(1).map(({ toolUseId }) => toolUseId)).toEqual(
    results.flatMap((block) => block.tool_use_id ?? []),
  );
  expect(table).toMatch(/^3 +tool .* \+1 -1 +Edit a\.txt$/m);
  expect(one.files.map(({ name }) => name)).toEqual(['a.txt']);
  expect(patch).toMatch(/delete +docs\/guide\.md/);

  const copy = tempWorkspace(FILES);
  execFileSync('git', ['apply'], { cwd: copy.root, input: patch });
  expect(walkTree(copy.root)).toEqual(end);

  expect(await c.ok('rewind', '1', '--yes')).toMatch(/3 files changed[^]*The prompt was: first task/);
  expect(c.tree()).toEqual(start);
  await c.ok('undo', '--yes');
  expect(c.tree()).toEqual(end);
  await c.turn('go on');
  expect(c.api.requests.at(-1).text).toContain('All done.');
});

test('each mode of rewind, --before, --file and revert change what they say and no more', async () => {
  const { c, end } = await afterOneTurn();
  await c.ok('rewind', '4', '--before', '--mode', 'code', '--yes');
  expect([c.read('docs/guide.md'), c.exists('new.txt'), c.read('a.txt')[0]]).toEqual(['guide\n', false, 'o']);
  await c.ok('undo', '--yes');

  await c.ok('revert', '3', '--yes');
  expect(c.tree()).toEqual({ ...end, 'a.txt': expect.stringContaining(FILES['a.txt']) });
  const { files } = await c.json('rewind', '1', '--file', 'docs', '--file', c.path('new.txt'), '--yes');
  expect(files.map(({ name }) => name)).toEqual(['docs/guide.md', 'new.txt']);
  const restored = c.tree();

  c.api.reply(say('It removed the docs.'));
  await c.ok('rewind', '3', '--mode', 'summarize', '--yes');
  await c.turn('after the summary');
  expect(c.api.requests.at(-1).text).toContain('It removed the docs.');
  expect(c.api.requests.at(-1).text).not.toContain('All done.');
  await c.ok('rewind', '1', '--mode', 'conversation', '--yes');
  await c.turn('afresh');
  expect(c.api.requests.at(-1).text).not.toContain('first task');
  expect(c.tree()).toEqual(restored);
});

test('options may stand before the command, and name another folder, store and session', async () => {
  const c = await cliProject(FILES);
  const elsewhere = await c.from(c.base);
  const place = ['--workspace', 'workspace', `--storage=${c.storage}`];
  c.api.reply(write('first.txt', '1'), say('One.'), write('second.txt', '2'), say('Two.'));
  const first = await elsewhere.run('--permission-mode', 'acceptEdits', ...place, '--json', 'run', 'rewind');
  const { sessionId, result } = JSON.parse(first.stdout);
  expect(result).toBe('One.');
  await elsewhere.run(
    'run',
    ...place,
    '--model',
    'claude-haiku-5-5',
    '--permission-mode=acceptEdits',
    '--',
    '-dash',
  );
  expect(c.api.requests.at(-1)).toMatchObject({
    model: 'claude-haiku-5-5',
    text: expect.stringContaining('-dash'),
  });

  const args = [
    '--mode',
    'code',
    '--on-conflict',
    'keep',
    '-y',
    '--session',
    sessionId,
    ...place,
    'rewind',
    '1',
  ];
  expect(await elsewhere.run(...args)).toMatchObject({ code: 0 });
  expect([c.exists('first.txt'), c.exists('second.txt')]).toEqual([false, true]);
  expect(await c.json('sessions')).toEqual([]);
});

test('a server with its own models and no list of them works', async () => {
  const c = await cliProject(FILES, { standIn: { modelsApi: false, otherModels: ['local-coder'] } });
  c.api.reply(read('a.txt'), say('Nine lines.'));
  expect(await c.ok('run', 'count', '--model', 'local-coder')).toBe('Nine lines.\n');
});

test('what would need approval is denied, and the mode of one run does not outlast it', async () => {
  const c = await cliProject(FILES);
  await c.turn('allowed');
  c.api.reply([write('new.txt', 'new'), bash('touch marker')], say('I could not.'));
  const { code, stderr } = await c.run('run', 'denied', '--continue');
  expect([code, c.exists('new.txt'), c.exists('marker')]).toEqual([0, false, false]);
  expect(stderr).toMatch(/Write new\.txt \(denied/);
});

test("a project's own allow rules need --trust-workspace", async () => {
  const settings = JSON.stringify({ permissions: { allow: ['Bash(touch marker)'] } });
  const c = await cliProject({ '.claude/settings.json': settings });
  c.api.reply(bash('touch marker'), say('No.'), bash('touch marker'), say('Yes.'));
  await c.ok('run', 'untrusted');
  expect(c.exists('marker')).toBe(false);
  await c.ok('run', 'trusted', '--trust-workspace');
  expect(c.exists('marker')).toBe(true);
});

test('a rewind asks first, and anything but yes changes nothing', async () => {
  const { c, start, end } = await afterOneTurn();
  expect(await c.fails('rewind', '1')).toContain('pass --yes');
  expect(c.tree()).toEqual(end);
  const child = c.spawn('rewind', '1');
  child.stdin.write('y\n');
  expect(await outcomeOf(child)).toMatchObject({ code: 0 });
  expect(c.tree()).toEqual(start);
});

test('a file that changes while the question is open is not overwritten', async () => {
  const { c } = await afterOneTurn();
  const child = c.spawn('rewind', '1');
  await once(child.stderr, 'data');
  c.write({ 'new.txt': 'typed meanwhile\n' });
  const changed = c.tree();
  child.stdin.end('y\n');
  expect(await outcomeOf(child)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('nothing was written'),
  });
  expect(c.tree()).toEqual(changed);
});

test('a conflict changes nothing until --on-conflict settles it', async () => {
  const { c, start } = await afterOneTurn();
  c.write({ 'a.txt': c.read('a.txt').replace('one', 'mine') });
  const edited = c.tree();
  expect(await c.fails('rewind', '1', '--yes')).toMatch(/conflict .* a\.txt/);
  expect(await c.fails('revert', '3', '--yes')).toMatch(/conflict .* a\.txt/);
  expect(c.tree()).toEqual(edited);

  expect(await c.ok('rewind', '1', '--yes', '--on-conflict', 'keep')).toContain('were not restored: 1');
  expect(c.tree()).toEqual({ ...start, 'a.txt': edited['a.txt'] });
  await c.ok('undo', '--yes');
  await c.ok('rewind', '1', '--yes', '--on-conflict', 'take');
  expect(c.tree()).toEqual(start);
  await c.ok('undo', '--yes');
  expect(c.tree()).toEqual(edited);
});

test('checkpoints are taken, compared and restored with no key', async () => {
  const c = await cliProject(FILES, { env: { ANTHROPIC_API_KEY: '' } });
  const start = c.tree();
  expect(await c.json('checkpoints')).toEqual([]);
  expect(await c.json('checkpoint', 'before my change')).toMatchObject({
    number: 1,
    kind: 'manual',
    name: 'before my change',
  });
  c.write({ 'a.txt': 'mine\n', 'notes.md': 'notes\n' });
  expect(await c.ok('checkpoint')).toContain('Checkpoint 2');
  expect(await c.ok('diff', '1', '2')).toContain('+mine');
  expect(await c.ok('rewind', '1', '--yes')).toMatch(/There is nothing to restore[^]*--exact/);
  expect(c.read('a.txt')).toBe('mine\n');
  await c.ok('rewind', '1', '--exact', '--yes');
  expect(c.tree()).toEqual(start);
});

test('a session is exported, imported into another clone and restored there', async () => {
  const { c, start, end } = await afterOneTurn();
  const file = path.join(c.base, 'session.mulligan');
  await c.ok('export', file);
  await c.ok('export', file);
  expect(await c.fails('export', 'a.txt')).toContain('is not an exported session');
  const clone = tempWorkspace(FILES);
  const { sessionId } = await c.json('import', file, '--workspace', clone.root);
  expect(walkTree(clone.root)).toEqual(start);
  expect(await c.json('sessions', '--workspace', clone.root)).toMatchObject([{ id: sessionId }]);
  await c.ok('rewind', '5', '--yes', '--workspace', clone.root);
  expect(walkTree(clone.root)).toEqual(end);
});

test("a subagent's worktree is merged, and that can be undone", async () => {
  const c = await cliProject(FILES);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'First']]) c.git(...args);
  const agent = call('Agent', { description: 'Write it', prompt: 'write', isolation: 'worktree' });
  c.api.reply(agent, write('new.txt', 'new\n'), say('Written.'));
  await c.ok('run', 'task', '--permission-mode', 'bypassPermissions', '--trust-workspace');
  expect(c.exists('new.txt')).toBe(false);
  expect(await c.ok('merge', '--yes')).toMatch(/create +new\.txt[^]*1 file changed/);
  expect(c.read('new.txt')).toBe('new\n');
  await c.ok('undo', '--yes');
  expect(c.exists('new.txt')).toBe(false);
});

test('the store is shown, verified, pruned and cleared, and conversations stay', async () => {
  const { c, end } = await afterOneTurn();
  const [status] = await c.json('store', 'status');
  expect(status).toMatchObject({ roots: [c.root], state: 'ok', checkpoints: 5 });
  expect(await c.json('store', 'verify')).toMatchObject({ ok: true });
  await c.ok('checkpoint', 'kept');
  expect(await c.json('store', 'prune', '--max-size-mb', '100')).toMatchObject({ prunedCheckpoints: 0 });
  expect(await c.json('store', 'prune', '--retention-days', '0')).toMatchObject({ prunedCheckpoints: 5 });
  expect(await c.fails('rewind', '1', '--yes')).toContain('pruned');
  c.remove('new.txt');
  await c.ok('rewind', '6', '--exact', '--yes');
  expect(c.tree()).toEqual(end);

  fs.writeFileSync(path.join(status.directory, 'store.sqlite'), 'damaged'.repeat(1000));
  expect(await c.fails('store', 'verify')).toContain('mulligan store clear');
  expect(await c.fails('store', 'clear')).toContain('--yes');
  await c.ok('store', 'clear', '--yes');
  await c.turn('go on', write('later.txt', 'later'));
  expect(c.api.requests.at(-1).text).toContain('All done.');
  expect(await c.fails('rewind', '6', '--exact', '--yes')).toContain('not available');
  expect(c.tree()).toEqual({ ...end, 'later.txt': expect.any(String) });
});

test('a folder with no history yet has a sound, empty store', async () => {
  const c = await cliProject(FILES);
  expect(
    await Promise.all(['status', 'verify', 'prune'].map((action) => c.json('store', action))),
  ).toMatchObject([[{ state: 'ok', checkpoints: 0 }], { ok: true }, { prunedCheckpoints: 0 }]);
});

test('a moved folder is offered its history, and another project at the old path is not', async () => {
  const { c, start } = await afterOneTurn();
  const moved = path.join(c.base, 'moved');
  fs.renameSync(c.root, moved);
  fs.mkdirSync(c.root);
  c.write({ 'new.txt': 'another project' });
  const there = await c.from(moved);
  const [old, offered] = await Promise.all([c.run('sessions', '--json'), there.run('sessions', '--json')]);
  expect(old).toEqual({ code: 0, stdout: '[]\n', stderr: '' });
  expect(offered).toEqual({
    code: 0,
    stdout: '[]\n',
    stderr: expect.stringContaining('mulligan store adopt'),
  });

  expect(await there.run('store', 'adopt')).toMatchObject({ code: 1 });
  expect(await there.run('store', 'adopt', c.root, '--yes')).toMatchObject({ code: 0 });
  expect(await there.run('rewind', '1', '--yes')).toMatchObject({ code: 0, stderr: '' });
  expect(walkTree(moved)).toEqual(start);
  expect(c.read('new.txt')).toBe('another project');

  fs.renameSync(moved, `${moved}-again`);
  const again = await c.from(`${moved}-again`);
  await again.run('store', 'decline');
  expect(await again.run('sessions', '--json')).toEqual({ code: 0, stdout: '[]\n', stderr: '' });
});

test('a window and the command line share a session, one at a time', async () => {
  const c = await cliProject(FILES);
  const start = c.tree();
  const w = await openWindow(c);
  await w.turn('in the window', write('new.txt', 'new\n'), say('Written.'));
  const gate = pauseAt();
  c.api.reply([say('Working.'), gate]);
  await w.type('keep busy');
  await gate.reached;
  expect(await c.fails('rewind', '1', '--yes', '--storage', c.storage)).toContain(
    'at work in another window',
  );
  expect(await c.json('checkpoints', '--storage', c.storage)).toHaveLength(3);
  gate.release();
  await w.app.idle();

  await c.ok('rewind', '1', '--yes', '--storage', c.storage);
  expect(c.tree()).toEqual(start);
  await eventually(() => expect(w.panel.nodes.at(-1).kind).toBe('rewind'));
  await eventually(() => expect(w.panel.status.unreviewed.count).toBe(0));
  await w.restore({ kind: 'undo' });
  expect(c.read('new.txt')).toBe('new\n');
});
