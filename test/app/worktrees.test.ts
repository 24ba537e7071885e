import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cliOn } from '../session/support.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { say } from '../support/stand-in/index.ts';
import { agent, bash, byTask, numberedLines, read, write } from '../support/steps.ts';
import { walkTree } from '../support/tree.ts';

const LINES = numberedLines(9);
const git = (p, ...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd: p.root,
    encoding: 'utf8',
  });
const checkouts = (p) =>
  [...git(p, 'worktree', 'list', '--porcelain').matchAll(/^worktree (.*)$/gm)]
    .slice(1)
    .map(([, folder]) => folder);
const replace = (file, from, to) => bash(`sed 's/^${from}$/${to}/' ${file} > tmp && mv tmp ${file}`);
const files = (p) =>
  Object.fromEntries(
    fs
      .readdirSync(p.root)
      .filter((name) => name !== '.git')
      .map((name) => [name, p.read(name)]),
  );

async function repository(tree = { 'a.txt': LINES }, options = {}) {
  const p = await project(tree);
  git(p, 'init', '--quiet');
  git(p, 'add', '.');
  git(p, 'commit', '--quiet', '-m', 'Start');
  return { p, w: await openWindow(p, options) };
}

async function isolated({ p, w }, ...steps) {
  p.api.respondWith(byTask({ job: steps, main: [agent('job', { isolation: 'worktree' })] }));
  await w.turn('main');
  return checkouts(p)[0];
}

test("a subagent's changes stay in its worktree, come back merged with the user's, and can be undone", async () => {
  const { p, w } = await repository({ 'a.txt': LINES, 'clash.txt': LINES, 'gone.txt': 'x', 'old.txt': 'x' });
  p.write({ 'draft.txt': 'not committed' });
  p.remove('old.txt');
  const start = files(p);
  const folder = await isolated(
    { p, w },
    replace('a.txt', 1, 'agent'),
    replace('clash.txt', 1, 'agent'),
    bash('rm gone.txt; ls > listing.txt'),
  );
  expect([files(p), folder.startsWith(p.root)]).toEqual([start, false]);

  p.write({ 'a.txt': LINES.replace('9', 'mine'), 'clash.txt': LINES.replace('1', 'mine') });
  const before = files(p);
  await w.type('/worktree merge');
  expect(w.panel.preview.files.map(({ name, action, status }) => [name, action, status])).toEqual([
    ['a.txt', 'change', 'merged'],
    ['clash.txt', 'change', 'conflict'],
    ['gone.txt', 'delete', 'own'],
    ['listing.txt', 'create', 'own'],
  ]);
  await expect(w.apply()).rejects.toThrow('not settled');
  await w.editConflict({ path: p.path('clash.txt') });
  expect(Buffer.from(w.editor.conflict.markedUp).toString()).toMatch(/^<{7}.*\nmine\n={7}\nagent\n/);
  w.editor.conflict.save(Buffer.from('settled\n'));
  await w.apply();
  expect(files(p)).toEqual({
    'a.txt': LINES.replace('1', 'agent').replace('9', 'mine'),
    'clash.txt': 'settled\n',
    'draft.txt': 'not committed',
    'listing.txt': 'a.txt\nclash.txt\ndraft.txt\nlisting.txt\n',
  });
  await w.restore({ kind: 'undo' });
  expect(files(p)).toEqual(before);
  await w.type('/worktree merge');
  expect(w.panel.preview.files).toHaveLength(4);
});

test('binary files, links, modes and new folders come back exactly', async () => {
  const { p, w } = await repository();
  const folder = await isolated(
    { p, w },
    bash(String.raw`mkdir -p d/e d/empty; printf '\0\377\r\n' > d/e/bin; ln -s e d/link; chmod +x d/e/bin`),
  );
  await w.type('/worktree merge');
  await w.apply();
  expect(walkTree(p.path('d'))).toEqual(walkTree(path.join(folder, 'd')));
  await w.type('/worktree remove');
  expect([checkouts(p), git(p, 'branch', '--list', 'mulligan/*')]).toEqual([[], '']);
});

test("a worktree without changes is removed; Mulligan's hooks run and git's do not", async () => {
  const hook = (name) => [
    { hooks: [{ type: 'command', command: `echo ${name} >> "$CLAUDE_PROJECT_DIR/../heard"` }] },
  ];
  const { p, w } = await repository(
    {
      '.claude/settings.json': JSON.stringify({
        hooks: { WorktreeCreate: hook('create'), WorktreeRemove: hook('remove') },
      }),
      '.claude/agents/apart.md':
        '---\nname: apart\ndescription: Works apart.\nisolation: worktree\n---\nWork.\n',
    },
    { host: { trust: () => 'approved' } },
  );
  fs.mkdirSync(p.path('.git/hooks'), { recursive: true });
  fs.writeFileSync(p.path('.git/hooks/post-checkout'), `#!/bin/sh\necho git >> ${p.base}/heard\n`, {
    mode: 0o755,
  });
  p.api.respondWith(byTask({ job: [bash('pwd')], main: [agent('job', { subagent_type: 'apart' })] }));
  await w.turn('main');
  expect(p.api.requests.at(-2).lastText).toContain('mulligan-worktrees');
  expect([checkouts(p), p.read('../heard')]).toEqual([[], 'create\nremove\n']);
});

test('unmerged work survives a rewind, a removal, a deleted session and a restart', async () => {
  const { p, w } = await repository();
  const folder = await isolated({ p, w }, write('work.txt', 'precious'));
  await w.goTo(1);
  await expect(w.type('/worktree remove')).rejects.toThrow('not in your folder');
  await w.deleteSession({ id: w.panel.status.sessionId });
  await w.app.close();
  const again = await openWindow(p);
  await again.type(`/worktree merge ${path.basename(folder)}`);
  await again.apply();
  expect(p.read('work.txt')).toBe('precious');
});

test('a worktree stays for a change that is too large for the store', async () => {
  const { p, w } = await repository(
    { 'big.bin': 'x'.repeat(2 ** 21) },
    { preferences: { 'checkpoints.maxFileMb': 1 } },
  );
  const folder = await isolated({ p, w }, bash('echo more >> big.bin'));
  expect(fs.statSync(path.join(folder, 'big.bin')).size).toBe(2 ** 21 + 5);
});

test('a teammate keeps its worktree while it is on the team, and an unchanged one goes with the team', async () => {
  const { p, w } = await repository();
  p.api.respondWith(byTask({ main: [agent('job', { name: 'ann', isolation: 'worktree' })] }));
  await w.turn('/team crew main');
  expect(checkouts(p)).toHaveLength(1);
  await w.type('/team off');
  expect(checkouts(p)).toEqual([]);
});

test("a subagent's step is reverted within its worktree", async () => {
  const { p, w } = await repository();
  const folder = await isolated({ p, w }, write('one.txt', '1'), write('two.txt', '2'));
  await w.openAgent({ id: w.node(2).agent.id });
  await w.restore({ kind: 'revert', number: 2 });
  expect(['one.txt', 'two.txt'].map((name) => fs.existsSync(path.join(folder, name)))).toEqual([false, true]);
});

test('a session in a worktree is checkpointed there, resumes there, and merges more than once', async () => {
  const { p, w } = await repository();
  await w.turn('hello');
  const origin = w.panel.status.sessionId;
  await w.turn('/worktree change it', replace('a.txt', 1, 'first'), write('oops.txt', ''), say('Done.'));
  const [folder] = checkouts(p);
  const inside = w.panel.status.sessionId;
  await w.goTo(2);
  expect([fs.existsSync(path.join(folder, 'oops.txt')), p.read('a.txt')]).toEqual([false, LINES]);
  await w.type('/worktree merge');
  await w.apply();
  expect([w.panel.status.sessionId, p.read('a.txt')]).toEqual([origin, LINES.replace('1', 'first')]);

  await w.app.close();
  const again = await openWindow(p);
  await again.openSession({ id: inside });
  await again.turn('more', replace('a.txt', 'first', 'second'));
  await again.type('/worktree merge');
  await again.apply();
  expect(p.read('a.txt')).toBe(LINES.replace('1', 'second'));

  await again.openSession({ id: inside });
  await again.type('/worktree leave');
  expect([again.panel.status.sessionId, checkouts(p)]).toEqual([origin, []]);
  await again.openSession({ id: inside });
  await expect(again.type('go on')).rejects.toThrow('worktree was removed');
});

test("the user's rules hold in a worktree, and the user's folder is not written from it", async () => {
  const { p, w } = await repository({ 'one.txt': 'SECRET', 'two.txt': 'SECRET', 'three.txt': 'SECRET' });
  const deny = ['Read(./one.txt)', 'Read(/two.txt)', `Read(/${p.path('three.txt')})`];
  p.write({ '.claude/settings.json': JSON.stringify({ permissions: { deny } }) });
  const names = ['one.txt', 'two.txt', 'three.txt'];
  await isolated({ p, w }, [...names, ...names.map(p.path)].map(read), write(p.path('escaped.txt'), ''));
  const { text } = p.api.requests.at(-2);
  expect([text.includes('SECRET'), text.split('forbidden by').length - 1]).toEqual([false, 6]);
  expect(p.exists('escaped.txt')).toBe(false);
});

test('"always" in a worktree is saved in the user\'s folder', async () => {
  const { p, w } = await repository(undefined, { preferences: { permissionMode: 'default' } });
  p.api.reply(write('new.txt', ''));
  await w.type('/worktree write');
  await w.answerWith({ kind: 'yes', always: true });
  await w.app.idle();
  await eventually(() => expect(p.read('.claude/settings.local.json')).toContain('Edit(/new.txt)'));
});

test('without a repository or trust there is no worktree, and the reason is given', async () => {
  const p = await project();
  await expect((await openWindow(p)).type('/worktree')).rejects.toThrow('needs a git repository');
  const { w } = await repository(undefined, { host: { trust: () => 'untrusted' } });
  await expect(w.type('/worktree')).rejects.toThrow('must be trusted');
});

test('subagents that start together get a worktree each, and their edits to one file all come back', async () => {
  const { p, w } = await repository();
  const lines = [1, 5, 9];
  p.api.respondWith(
    byTask({
      main: [lines.map((line) => agent(`line ${line}`, { isolation: 'worktree' }))],
      ...Object.fromEntries(lines.map((line) => [`line ${line}`, [replace('a.txt', line, 'x')]])),
    }),
  );
  await w.turn('main');
  await expect(w.type('/worktree merge')).rejects.toThrow('Name one');
  for (const folder of checkouts(p)) {
    await w.type(`/worktree merge ${path.basename(folder)}`);
    await w.apply();
  }
  expect(p.read('a.txt')).toBe(LINES.replaceAll(/[159]/g, 'x'));
});

test('the command line works in a worktree, merges it and undoes that', async () => {
  const { p } = await repository();
  const cli = await cliOn(p);
  p.api.reply(write('new.txt', 'new'));
  expect(
    await cli.run('run', '/worktree add it', '--permission-mode', 'acceptEdits', '--trust-workspace'),
  ).toMatchObject({ code: 0 });
  expect(p.exists('new.txt')).toBe(false);
  expect(await cli.run('merge', '--yes')).toMatchObject({ code: 0 });
  expect(p.read('new.txt')).toBe('new');
  expect(await cli.run('undo', '--yes')).toMatchObject({ code: 0 });
  expect(p.exists('new.txt')).toBe(false);
});
