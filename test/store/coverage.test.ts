import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { captureWorkspace } from '../../src/store/capture.ts';
import { Engine } from '../../src/store/engine.ts';
import { openStore } from '../../src/store/open.ts';
import { tempWorkspace, walkTree, writeTree } from '../support/tree.ts';
import { Agent } from './agent.ts';
import { project } from './support.ts';

const EXACT = { kind: 'exact' } as const;
const KB_CAP = { maxFileMb: 1 / 1024 };
const BINARY = '\0\0\0\0binary';

/** Which of `files`, made by one command, the store takes in. */
async function covered(rules: Record<string, string>, files: string[], limits?) {
  const p = await project(rules, limits);
  const { position } = await p.agent.run(() =>
    p.write(Object.fromEntries(files.map((name) => [name, BINARY]))),
  );
  const changes = await p.store.changes({ from: p.start.position, to: position });
  return changes
    .filter(({ after }) => after.type === 'file')
    .map((change) => path.relative(p.root, change.path));
}

describe('ignore rules', () => {
  it('follow git, with nearer files winning', async () => {
    const rules = {
      '.gitignore': '\uFEFF*.o\r\n/top\r\nbuild/\r\n',
      'sub/.gitignore': '!keep.o\n!build/\nlocal\n',
    };
    const files = [
      'a.o',
      'build/x',
      'local',
      'sub/build/x',
      'sub/build/y.o',
      'sub/keep.o',
      'sub/local',
      'sub/top',
      'top',
    ];
    expect(await covered(rules, files)).toEqual(['local', 'sub/build/x', 'sub/keep.o', 'sub/top']);
  });

  it('leave out dependency folders unless .gitignore wants them', async () => {
    const files = ['node_modules/a/x', 'sub/node_modules/x', '.venv/x'];
    expect(await covered({ 'sub/.gitignore': '!node_modules/' }, files)).toEqual(['sub/node_modules/x']);
  });

  it('start afresh in a nested repository', async () => {
    expect(await covered({ '.gitignore': 'lib/', 'fe/.git/HEAD': '' }, ['fe/lib/x', 'lib/x'])).toEqual([
      'fe/lib/x',
    ]);
  });

  it('come from the repository above the workspace too, unless it ignores the workspace', async () => {
    for (const [rule, expected] of [
      ['dist/', 1],
      ['*', 2],
    ] as const) {
      const p = await project();
      writeTree(p.base, { '.git/HEAD': '', '.gitignore': rule });
      expect((await p.agent.run(() => p.write({ 'dist/x': BINARY, y: BINARY }))).own.files).toBe(expected);
    }
  });

  it("take the user's exclusions, at once", async () => {
    const p = await project({ 'notes.log': 'a', 'a.txt': 'a' });
    await p.store.setLimits({ exclude: ['*.log'] });
    expect((await p.agent.run('echo b | tee notes.log a.txt')).own.paths).toEqual([p.path('a.txt')]);
  });
});

describe('ignored files', () => {
  it('are covered if they are small text outside an ignored folder', async () => {
    const p = await project({
      '.gitignore': '.env\n*.o\n*.log\nout/\n',
      '.env': 'KEY=1',
      'a.o': BINARY,
      'big.log': 'x'.repeat(2 ** 20 + 1),
      'out/t': 't',
    });
    await p.agent.run('rm .env; echo more | tee -a a.o big.log out/t; mkdir node_modules');
    const { plan } = await p.agent.rewind(p.start);
    expect(p.agent.summary(plan)).toEqual({
      '.env': 'own',
      'a.o': 'left alone: ignored',
      'big.log': 'left alone: ignored',
      node_modules: 'left alone: ignored',
    });
    expect(p.read('.env')).toBe('KEY=1');
  });

  it.each(['own', 'exact'] as const)('survive an %s restore to before they were ignored', async (kind) => {
    const p = await project({ '.gitignore': '', 'a.txt': 'a' });
    p.write({ '.gitignore': 'data/\n', 'data/x.db': 'precious' });
    await p.agent.run('echo edit > a.txt');
    for (let twice = 0; twice < 2; twice++) await p.agent.rewind(p.start, { kind });
    expect([p.read('a.txt'), p.read('data/x.db')]).toEqual(['a', 'precious']);
  });

  it.each(['own', 'exact'] as const)('survive an %s restore to when they were ignored', async (kind) => {
    const p = await project({
      '.gitignore': 'data/\n*.bin\n',
      'data/deep/x.db': 'precious',
      'y.bin': BINARY,
    });
    const before = p.tree();
    await p.agent.run('echo > .gitignore');
    await p.agent.run('echo damage | tee data/deep/x.db y.bin');
    await p.agent.rewind(p.start, { kind });
    expect(p.tree()).toEqual(before);
  });

  it('are restored though the agent ignored them after changing them', async () => {
    const p = await project({ 'src/a.txt': 'a', 'src/b.txt': 'b' });
    await p.agent.run('echo agent | tee src/a.txt');
    await p.agent.run('echo src/ > .gitignore');
    p.write({ 'src/b.txt': 'user', 'src/c.txt': 'user' });
    const { plan } = await p.agent.rewind(p.start);
    expect(p.agent.summary(plan)).toEqual({
      '.gitignore': 'own',
      'src/a.txt': 'own',
      'src/b.txt': '(unknown)',
    });
    await p.agent.rewind(p.start, EXACT);
    expect(['src/a.txt', 'src/b.txt', 'src/c.txt'].map(p.read)).toEqual(['a', 'b', 'user']);
  });

  it('are covered from then on, and for earlier checkpoints, once a file tool writes them', async () => {
    const p = await project({
      '.gitignore': 'out/\ndist/\n*.bin\n',
      'out/old.js': 'old',
      'out/other.js': 'other',
      'a.bin': BINARY,
    });
    const before = p.tree();
    for (const name of ['out/old.js', 'out/new/new.js', 'dist/x.js', 'a.bin'])
      await p.agent.write(name, `${BINARY} tool`);
    expect((await p.agent.run('echo shell >> out/old.js')).own.paths).toEqual([p.path('out/old.js')]);
    const after = p.tree();
    const restore = await p.agent.rewind(p.start);
    expect(p.tree()).toEqual(before);
    await p.agent.checkpoint();
    await restore.undo();
    expect(p.tree()).toEqual(after);
    await p.agent.rewind(p.start, EXACT);
    expect(p.tree()).toEqual(before);
  });
});

describe('files past the size cap', () => {
  it('stay, and are named, also one that has only just crossed it', async () => {
    const p = await project(
      { 'big.log': 'x'.repeat(2000), 'edge.bin': 'x'.repeat(1020), shrunk: 'x'.repeat(2000) },
      KB_CAP,
    );
    expect(p.start.skipped.map((file) => file.reason)).toEqual(['tooLarge', 'tooLarge']);
    const step = await p.agent.run('echo appended | tee -a big.log edge.bin; echo small > shrunk');
    expect(step.skipped.map((file) => path.basename(file.path)).sort()).toEqual(['big.log', 'edge.bin']);
    const after = p.tree();
    for (const kind of ['own', 'exact'] as const) {
      const { plan, written } = await p.agent.rewind(p.start, { kind });
      expect(Object.values(p.agent.summary(plan))).toEqual(Array(3).fill('left alone: tooLarge'));
      expect([written, p.tree()]).toEqual([[], after]);
    }
  });

  it('are reported before a file tool writes them, as is a file in .git', async () => {
    const p = await project({ 'big.log': 'x'.repeat(2000), '.git/config': '' }, KB_CAP);
    const paths = [p.path('big.log'), p.path('.git/config')];
    const { skipped } = await p.store.beginStep(p.agent.newStep(), { kind: 'files', paths });
    expect(skipped).toEqual([
      { path: paths[0], reason: 'tooLarge' },
      { path: paths[1], reason: 'ignored' },
    ]);
  });

  it('cost nothing however often they change, and no git filter runs', async () => {
    const p = await project({ '.gitattributes': '*.db filter=lfs\n' });
    p.git('init');
    p.git('config', 'filter.lfs.clean', 'touch marker');
    const repository = walkTree(p.path('.git'));
    for (let call = 1; call <= 20; call++) {
      const step = await p.agent.run(() => {
        fs.appendFileSync(p.path('huge.db'), '');
        fs.truncateSync(p.path('huge.db'), 11e9 + call);
      });
      expect(step.skipped).toEqual([{ path: p.path('huge.db'), reason: 'tooLarge' }]);
    }
    expect([p.exists('marker'), walkTree(p.path('.git'))]).toEqual([false, repository]);
    expect(p.sql('SELECT sum(length(data)) AS bytes FROM contents')[0].bytes).toBeLessThan(100);
  });
});

describe('a scan', () => {
  it('restores nested repositories, a submodule and a worktree, and leaves every .git as it is', async () => {
    const p = await project({ 'fe/a.txt': 'a', 'be/a.txt': 'a' });
    for (const name of ['fe', 'be']) {
      for (const command of [['init'], ['add', '.'], ['commit', '-m', 'first']])
        p.git('-C', name, ...command);
    }
    p.git('init');
    p.git('submodule', 'add', p.path('fe'), 'module');
    p.git('-C', 'be', 'worktree', 'add', '../linked');
    const checkpoint = await p.agent.checkpoint();
    expect(checkpoint.git.find((head) => head.root === p.path('linked'))).toMatchObject({
      branch: 'linked',
      commit: p.git('-C', 'be', 'rev-parse', 'HEAD').trim(),
    });
    const before = p.tree();
    expect((await p.agent.run('echo b | tee fe/a.txt be/a.txt module/a.txt linked/a.txt')).own.files).toBe(4);
    await p.agent.rewind(checkpoint);
    expect(p.tree()).toEqual(before);
  });

  it('covers every root, one inside an ignored folder too, and what a file tool writes outside them', async () => {
    const p = await project({ '.gitignore': 'vendor/', 'src/a.ts': 'one', 'vendor/inner/a.ts': 'inner' });
    writeTree(p.base, { 'second/src/a.ts': 'two', 'outside/c.txt': 'outside' });
    await p.store.close();
    const agent = await p.open('one', [p.root, `${p.base}/second`, p.path('vendor/inner')]);
    await agent.run('echo x | tee src/a.ts ../second/src/a.ts vendor/inner/a.ts');
    await agent.write('../outside/c.txt', 'x');
    await agent.write('../outside/new/d.txt', 'x');
    await agent.rewind(p.start);
    expect(['src/a.ts', '../second/src/a.ts', 'vendor/inner/a.ts', '../outside/c.txt'].map(p.read)).toEqual([
      'one',
      'two',
      'inner',
      'outside',
    ]);
    expect(p.exists('../outside/new')).toBe(false);
  });

  it('records what a file tool writes through a link', async () => {
    const p = await project({ 'real.txt': 'old' });
    fs.symlinkSync('real.txt', p.path('link.txt'));
    expect((await p.agent.write('link.txt', 'new')).own.paths).toEqual([p.path('real.txt')]);
  });

  it('is not stopped by a new repository, a pipe, or a name that is not Unicode', async () => {
    const p = await project({ 'f.txt': 'v1' });
    const second = await p.agent.run(() => {
      p.write({ 'f.txt': 'v2' });
      p.git('init', 'sub');
      execFileSync('mkfifo', [p.path('pipe')]);
      fs.writeFileSync(Buffer.concat([Buffer.from(p.path('bad')), Buffer.from([0xff])]), 'x');
    });
    expect(second.skipped.map((file) => file.reason)).toEqual(['special', 'special']);
    await p.agent.run('printf v3 > f.txt');
    await p.agent.rewind(second);
    expect(p.read('f.txt')).toBe('v2');
  });

  it.skipIf(process.getuid?.() === 0)(
    'names what it cannot read, and never takes that for deleted',
    async () => {
      const p = await project({ 'f.txt': 'v1', secret: 's', 'closed/a': 'a' });
      const before = p.tree();
      const step = await p.agent.run('printf v2 > f.txt; chmod 000 secret closed');
      expect(step.skipped.map((file) => path.relative(p.root, file.path)).sort()).toEqual([
        'closed',
        'closed/a',
        'secret',
      ]);
      await p.agent.rewind(p.start, EXACT);
      fs.chmodSync(p.path('secret'), 0o644);
      fs.chmodSync(p.path('closed'), 0o755);
      await p.agent.rewind(p.start, EXACT);
      expect(p.tree()).toEqual(before);
    },
  );

  it('notices a change that keeps size and modification time, and one through an outside hard link', async () => {
    const p = await project({ 'a.txt': 'aaa', 'b.txt': 'bbb' });
    fs.linkSync(p.path('b.txt'), `${p.base}/link`);
    fs.utimesSync(p.path('a.txt'), 1e9, 1e9);
    await setTimeout(60);
    const step = await p.agent.run(() => {
      p.write({ 'a.txt': 'AAA', '../link': 'BBB' });
      fs.utimesSync(p.path('a.txt'), 1e9, 1e9);
    });
    expect(step.own.files).toBe(2);
  });

  it('notices a folder that was moved away and back while another window looked', async () => {
    const p = await project({ 'src/deep/a.txt': 'a' });
    const other = await p.open('two');
    await setTimeout(60);
    await p.agent.checkpoint();
    await other.run('mv src ../away');
    const back = await p.agent.run('mv ../away src');
    expect(back.own.paths).toEqual([p.path('src/deep/a.txt')]);
  });

  it('gives the same answers when it shares the work between threads, also after a restart', async () => {
    const names = Array.from({ length: 2400 }, (_, index) => `d${index % 60}/f${index}`);
    const p = await project(Object.fromEntries(names.map((name) => [name, `${name}\n`.repeat(30)])));
    const before = p.tree();
    await setTimeout(60);
    for (const name of names.slice(0, 20)) {
      expect((await p.agent.run(() => p.write({ [name]: 'edit\n' }))).own.paths).toEqual([p.path(name)]);
    }
    await p.store.close();
    const agent = await p.open();
    const bulk = await agent.run(() =>
      names.slice(400).forEach((name) => fs.appendFileSync(p.path(name), 'more\n')),
    );
    expect(bulk.own).toMatchObject({ files: 2000, added: 2000, removed: 0 });
    await agent.rewind(p.start);
    expect(p.tree()).toEqual(before);
  });
});

describe('the first snapshot', () => {
  async function unopened(
    files: Record<string, string>,
    place = (p) => ({ directory: p.storage, roots: [p.root] }),
  ) {
    const p = tempWorkspace(files);
    const open = async (limits?) => {
      const store = await openStore({ ...place(p), limits });
      onTestFinished(() => store.close());
      return new Agent(store, place(p).roots[0], 'one');
    };
    return { ...p, open, agent: await open() };
  }

  it('is taken before the very first write, which can then be rewound', async () => {
    const p = await unopened({ 'a.txt': 'a', 'b.txt': 'b' });
    const step = p.agent.newStep();
    const before = await p.agent.store.beginStep(step, { kind: 'files', paths: [p.path('a.txt')] });
    p.write({ 'a.txt': 'agent' });
    await p.agent.store.endStep(step, { time: Date.now() });
    p.remove('b.txt');
    await p.agent.rewind({ ...before, time: Date.now(), scanned: true }, EXACT);
    expect([p.read('a.txt'), p.read('b.txt')]).toEqual(['a', 'b']);
  });

  it('can be cancelled, shows progress, and calls no file new', async () => {
    const p = await unopened(
      Object.fromEntries(Array.from({ length: 900 }, (_, index) => [`d${index % 9}/f${index}`, `${index}`])),
    );
    const controller = new AbortController();
    const cancelled = p.agent.store.scan({ signal: controller.signal });
    controller.abort();
    await expect(cancelled).rejects.toBe(controller.signal.reason);
    const seen = [];
    const capture = await p.agent.store.scan({ onProgress: (progress) => seen.push(progress) });
    expect(seen.at(-1)).toMatchObject({ files: 900, totalFiles: 900 });
    expect(capture.others.files).toBe(0);
  });

  it('keeps what it had stored when it is interrupted, and finds the rest', async () => {
    const p = await unopened(
      Object.fromEntries(Array.from({ length: 6500 }, (_, index) => [`d${index % 9}/f${index}`, `${index}`])),
    );
    await p.agent.store.close();
    const engine = await Engine.open({ directory: p.storage, roots: [p.root] });
    const controller = new AbortController();
    const onProgress = () => engine.parts.journal.isEmpty || controller.abort();
    await expect(
      engine.exclusively((parts) => captureWorkspace(parts, { onProgress, signal: controller.signal })),
    ).rejects.toThrow(/abort/);
    const early = { position: engine.parts.journal.tip, time: Date.now(), scanned: true, git: [] };
    await engine.close();
    expect(await (await p.open()).preview(early, EXACT)).toEqual({});
  });

  it('leaves out a store that lies in the workspace', async () => {
    const p = await unopened({ 'a.txt': 'a' }, ({ root }) => ({
      directory: `${root}/.data/store`,
      roots: [root],
    }));
    const start = await p.agent.checkpoint();
    expect((await p.agent.run('echo b > a.txt; echo x > .data/store/other')).own.files).toBe(1);
    expect(await p.agent.preview(start, EXACT)).toEqual({ 'a.txt': 'own' });
  });

  it('is refused for a home directory, where file tools are still covered', async () => {
    writeTree(os.homedir(), { 'Videos/a.mp4': 'x'.repeat(9999), 'notes.txt': 'old' });
    const p = await unopened({}, () => ({
      directory: path.join(os.homedir(), '.store'),
      roots: [fs.realpathSync(os.homedir())],
    }));
    const start = await p.agent.checkpoint();
    expect(start.limited).toMatch(/home directory.*Videos/);
    await p.agent.write('notes.txt', 'new');
    expect(await p.agent.preview(start)).toEqual({ 'notes.txt': 'own', '': 'left alone: notScanned' });
    await p.agent.rewind(start, EXACT);
    expect(fs.readFileSync(path.join(os.homedir(), 'notes.txt'), 'utf8')).toBe('old');
  });

  it('is refused before any copying past 5 GB, until the folder that it names is excluded', async () => {
    const p = await unopened({
      'a.txt': 'a',
      ...Object.fromEntries(Array.from({ length: 90 }, (_, index) => [`media/${index}`, ''])),
    });
    for (let index = 0; index < 90; index++) fs.truncateSync(p.path(`media/${index}`), 60 * 2 ** 20);
    const start = await p.agent.checkpoint();
    expect(start.limited).toMatch(/5 GB.*media/);
    expect(fs.statSync(path.join(p.storage, 'store.sqlite')).size).toBeLessThan(2 ** 20);
    await p.agent.store.setLimits({ exclude: ['media/'] });
    expect((await p.agent.run('echo b > a.txt')).limited).toBeUndefined();
    await p.agent.rewind(start, EXACT);
    expect([p.read('a.txt'), p.exists('media/0')]).toEqual(['a', true]);
  });
});
