import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { UserError } from '../../src/platform/errors.ts';
import { contentHash } from '../../src/platform/hash.ts';
import { clearStore, pruneStore, storeStatus, verifyStore } from '../../src/store/housekeeping.ts';
import { openStore } from '../../src/store/open.ts';
import { tempFolder, tempWorkspace, walkTree } from '../support/tree.ts';
import { Agent } from './agent.ts';
import { numbered, project } from './support.ts';

const MB = 2 ** 20;
const isRoot = process.getuid?.() === 0;

describe('a lost or damaged version', () => {
  const old = `hash = '${contentHash('old')}'`;

  it.each([
    [`DELETE FROM contents WHERE ${old}`, /a\.txt.*no longer/, /missing/],
    [`UPDATE contents SET data = x'00' WHERE ${old}`, /a\.txt is damaged/, /damaged/],
  ])('refuses the restore before any write: %s', async (damage, refusal, finding) => {
    const p = await project({ 'a.txt': 'old', '0.txt': '0' });
    await p.agent.retain(p.start);
    await p.agent.run('echo new | tee 0.txt a.txt b.txt');
    p.sql(damage);
    const before = p.tree();
    await expect(p.agent.rewind(p.start)).rejects.toThrow(refusal);
    expect(p.tree()).toEqual(before);
    expect(await verifyStore(p.storage)).toMatchObject({
      ok: false,
      problems: [expect.stringMatching(finding)],
    });
  });

  it('stops a restore that several threads check, which is exact once that file is left out', async () => {
    const names = Array.from({ length: 700 }, (_, index) => `d${index % 7}/${index}.txt`);
    const p = await project(
      Object.fromEntries(names.map((name, index) => [name, name + numbered(index * 2)])),
    );
    const original = p.tree();
    await p.agent.run(`sed -i '1s/^/edited /' */*.txt`);
    const edited = p.tree();
    p.sql(`UPDATE contents SET data = x'00' WHERE hash = '${contentHash(names[0])}'`);

    await expect(p.agent.rewind(p.start)).rejects.toThrow(/0\.txt is damaged/);
    expect(p.tree()).toEqual(edited);

    await p.agent.apply(await p.agent.plan(p.start), { [names[0]]: 'keep' });
    expect(p.read(names[0])).toBe(`edited ${names[0]}`);
    fs.writeFileSync(p.path(names[0]), names[0]);
    expect(p.tree()).toEqual(original);
  });

  it('is mended from the disk before that is overwritten', async () => {
    const p = await project({ 'a.txt': 'old' });
    await p.agent.write('a.txt', 'new');
    p.sql(`UPDATE contents SET data = x'00' WHERE NOT ${old}`);
    await (await p.agent.rewind(p.start)).undo();
    expect(p.read('a.txt')).toBe('new');
  });
});

describe('a store that cannot be used', () => {
  it.each([
    ['garbage', (file) => fs.writeFileSync(file, randomBytes(9000))],
    ['cut short', (file) => fs.truncateSync(file, 9000)],
  ])('is refused untouched when it is %s, and kept when it is cleared', async (_name, damage) => {
    const p = await project({ 'a.txt': 'a' });
    await p.store.close();
    const file = path.join(p.storage, 'store.sqlite');
    damage(file);
    const damaged = fs.readFileSync(file);
    await expect(p.open()).rejects.toSatisfy(
      (error) => error instanceof UserError && /damaged.*store clear/.test(error.message),
    );
    expect([(await storeStatus(p.storage)).state, (await verifyStore(p.storage)).ok]).toEqual([
      'damaged',
      false,
    ]);
    expect(fs.readFileSync((await clearStore(p.storage)).keptDamaged!)).toEqual(damaged);
    const agent = await p.open();
    await agent.checkpoint();
    expect(await agent.store.oldestPosition()).toBeGreaterThan(p.start.position);
    await expect(agent.plan(p.start)).rejects.toThrow(/no longer kept/);
  });

  it('says so when damage lies deep, and works again in an open window once it is cleared', async () => {
    const p = await project({ 'a.txt': 'a' });
    const [{ rootpage }] = p.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'journal'");
    await p.store.close();
    const file = path.join(p.storage, 'store.sqlite');
    fs.writeFileSync(
      file,
      fs.readFileSync(file).fill(0xff, (Number(rootpage) - 1) * 8192, Number(rootpage) * 8192),
    );
    const agent = await p.open();
    await expect(agent.checkpoint()).rejects.toThrow(/damaged/);
    expect((await clearStore(p.storage)).keptDamaged).toBeDefined();
    expect((await agent.write('a.txt', 'b')).own.files).toBe(1);
  });

  it('is refused untouched when it is newer', async () => {
    const p = await project();
    await p.store.close();
    p.sql('PRAGMA user_version = 99');
    const before = walkTree(p.storage);
    await expect(p.open()).rejects.toThrow(/newer version/);
    await expect(clearStore(p.storage)).rejects.toThrow(/newer version/);
    expect(walkTree(p.storage)).toEqual(before);
  });

  it('is refused when it would hold the workspace', async () => {
    const p = tempWorkspace();
    await expect(openStore({ directory: p.base, roots: [p.root] })).rejects.toThrow(/another folder/);
  });

  it('is reported when it goes missing', async () => {
    const p = await project();
    fs.rmSync(p.storage, { recursive: true });
    await expect(p.agent.checkpoint()).rejects.toThrow(/gone missing/);
  });
});

it('keeps the store readable by the user alone', async () => {
  const p = await project();
  await p.store.hold('one');
  const files = [
    p.storage,
    ...fs.readdirSync(p.storage, { recursive: true }).map((name) => path.join(p.storage, `${name}`)),
  ];
  expect(files.filter((file) => fs.statSync(file).mode & 0o077)).toEqual([]);
});

it('rolls a restore back when one of its writes fails', async ({ skip }) => {
  const p = await project({ 'a.txt': 'a', 'stuck/b.txt': 'b', 'gone.txt': 'g' });
  const original = p.tree();
  await p.agent.run('echo agent | tee a.txt stuck/b.txt created.txt; rm gone.txt');
  const before = p.tree();
  // An immutable file fails root late, after other files have been replaced.
  const [command, on, off, name] = isRoot
    ? ['chattr', '+i', '-i', 'stuck/b.txt']
    : ['chmod', 'u-w', 'u+w', 'stuck'];
  skip(spawnSync(command, [on, p.path(name)]).status !== 0, 'nothing can be made to refuse root here');
  const failure = await p.agent.rewind(p.start).catch((error) => error);
  spawnSync(command, [off, p.path(name)]);
  expect([failure.message, p.tree()]).toEqual([expect.stringMatching(/as they were.*stuck/), before]);
  await p.agent.rewind(p.start);
  expect(p.tree()).toEqual(original);
});

describe('after a kill in the middle of a restore', () => {
  /** Leaves the store as it is just after a restore has recorded its intent. */
  async function interrupted() {
    const p = await project({ a: 'old', b: 'old', c: 'old' });
    await p.agent.run('printf new | tee a b c');
    const plan = await p.agent.plan(p.start);
    const writes = plan.files.map(({ path, present, result }, index) => ({
      path,
      before: present,
      after: result,
      index,
    }));
    const before = (await p.store.current()).position;
    const intent = { step: p.agent.newStep(), token: '0123456789abcdef', before, writes };
    await p.store.close();
    p.sql(`INSERT INTO intents VALUES (1, '${JSON.stringify(intent)}')`);
    p.write({ '.mulligan-0123456789abcdef-1.tmp': 'ol' });
    return { ...p, intent };
  }

  it('it is rolled back if no file had changed yet, and the session is told once', async () => {
    const p = await interrupted();
    const { store } = await p.open();
    expect(await store.takeRecovered('one')).toMatchObject([{ outcome: 'rolledBack', step: p.intent.step }]);
    expect([await store.takeRecovered('one'), fs.readdirSync(p.root), p.read('a')]).toEqual([
      [],
      ['a', 'b', 'c'],
      'new',
    ]);
  });

  it('it is otherwise finished, undoably, around what the user has written since', async () => {
    const p = await interrupted();
    p.write({ a: 'old', c: 'written since' });
    const agent = await p.open();
    expect(await agent.store.takeRecovered('one')).toMatchObject([
      { outcome: 'finished', paths: [p.path('a'), p.path('b')] },
    ]);
    expect(['a', 'b', 'c'].map(p.read)).toEqual(['old', 'old', 'written since']);
    await agent.rewind({ ...p.start, position: p.intent.before });
    expect(['a', 'b', 'c'].map(p.read)).toEqual(['new', 'new', 'written since']);
  });
});

describe('on a full disk', () => {
  function smallDisk(skip): string {
    const folder = tempFolder();
    skip(
      spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', folder]).status !== 0,
      'needs to mount a tmpfs',
    );
    onTestFinished(() => void spawnSync('umount', ['-l', folder]));
    return folder;
  }

  async function agentOn(directory: string, root: string) {
    const store = await openStore({ directory, roots: [root] });
    onTestFinished(() => store.close());
    return new Agent(store, root, 'one');
  }

  it('a checkpoint fails visibly, and old ones still restore', async ({ skip }) => {
    const p = tempWorkspace({ 'a.txt': 'old' });
    const directory = path.join(smallDisk(skip), 'store');
    const agent = await agentOn(directory, p.root);
    const start = await agent.checkpoint();
    await agent.retain(start);
    await agent.write('a.txt', 'new');
    await expect(agent.run(() => p.write({ 'big.bin': randomBytes(6 * MB) }))).rejects.toThrow(
      /disk.*is full/,
    );
    p.remove('big.bin');
    p.write({ 'mine.txt': 'after the failed step' });
    await pruneStore(directory);
    expect((await agent.rewind(start)).written).toEqual([p.path('a.txt')]);
    expect([p.read('a.txt'), (await verifyStore(directory)).ok]).toEqual(['old', true]);
  });

  it('pruning and clearing still make room', async ({ skip }) => {
    const p = tempWorkspace();
    const disk = smallDisk(skip);
    const directory = path.join(disk, 'store');
    const agent = await agentOn(directory, p.root);
    for (let step = 0; step < 8; step++) await agent.write('data.bin', randomBytes(MB / 8));
    await agent.store.close();
    const fill = () =>
      expect(() => fs.appendFileSync(path.join(disk, 'filler'), Buffer.alloc(4 * MB))).toThrow(/ENOSPC/);
    fill();
    expect((await pruneStore(directory)).freedBytes).toBeGreaterThan(MB / 2);
    expect((await verifyStore(directory)).ok).toBe(true);
    fill();
    expect((await clearStore(directory)).freedBytes).toBeGreaterThan(MB / 16);
  });

  it('a restore changes nothing and leaves nothing behind', async ({ skip }) => {
    const root = smallDisk(skip);
    fs.writeFileSync(path.join(root, 'big.bin'), Buffer.alloc(3 * MB));
    const agent = await agentOn(tempFolder(), root);
    const start = await agent.checkpoint();
    await agent.run('rm big.bin; echo new > a.txt');
    fs.writeFileSync(path.join(root, 'mine.bin'), Buffer.alloc(3 * MB));
    const before = walkTree(root);
    await expect(agent.rewind(start)).rejects.toThrow(/as they were.*ENOSPC/);
    expect(walkTree(root)).toEqual(before);
  });
});

it('keeps no process alive, even unclosed, and prints nothing', () => {
  const p = tempWorkspace({ 'a.txt': 'a' });
  const script = path.join(p.base, 'script.mjs');
  fs.writeFileSync(
    script,
    `import { openStore } from '${new URL('../../src/store/open.ts', import.meta.url)}';
     const store = await openStore(${JSON.stringify({ directory: p.storage, roots: [p.root] })});
     console.log((await store.scan()).own.files);`,
  );
  expect(spawnSync(process.execPath, [script], { encoding: 'utf8', timeout: 60_000 })).toMatchObject({
    status: 0,
    stdout: '0\n',
    stderr: '',
  });
});
