import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { UserError } from '../../src/platform/errors.ts';
import { contentHash } from '../../src/platform/hash.ts';
import { pruneStore, verifyStore } from '../../src/store/housekeeping.ts';
import { numbered, project } from './support.ts';

const FILES = { '.gitignore': '.env\n', '.env': 'KEY=old', 'a.txt': numbered(9), 'untouched.txt': 'u' };

async function travelled() {
  const home = await project(FILES);
  const { step } = await home.agent.write('a.txt', numbered(9, { 1: 'first' }));
  await home.agent.write('.env', 'KEY=secret');
  const tip = await home.agent.run(
    'mkdir src; echo new > src/b.txt; ln -s /etc out; ln -s a.txt in; : > .gitignore',
  );
  const bundle = await home.store.exportHistory(home.agent.own);
  const away = await project({ ...FILES, '.env': 'KEY=mine' });
  const before = away.tree();
  await away.store.importHistory('trip', 'one', bundle);
  const at = (mark) => ({ ...mark, git: [], importId: 'trip' });
  return { home, away, step, bundle, before, start: at(home.start), tip: at(tip) };
}

function bundleOf(manifest: object): Buffer {
  const json = Buffer.from(JSON.stringify({ format: 1, earlier: [], ...manifest }));
  const header = Buffer.alloc(5);
  header.writeUInt32LE(json.length);
  const body = Buffer.concat([header, json]);
  return Buffer.concat([createHash('sha256').update(body).digest(), body]);
}

function carrying(path: string, state: object = { type: 'directory', mode: 0o755 }, root = 0): Buffer {
  return bundleOf({
    files: [
      { root, path, rows: [{ position: 1, time: 1, found: false, author: { kind: 'outside' }, state }] },
    ],
  });
}

describe('an exported history', () => {
  it('changes nothing when imported, and can then be restored in both directions', async () => {
    const { away, before, start, tip } = await travelled();
    expect(away.tree()).toEqual(before);
    await pruneStore(away.storage, { retentionDays: 0 });
    const { plan } = await away.agent.rewind(tip);
    expect(away.agent.summary(plan)).toMatchObject({
      'a.txt': 'own',
      '.env': 'left alone: ignored',
      out: 'left alone: special',
    });
    expect(['in', 'src/b.txt', '.env'].map(away.read)).toEqual([
      numbered(9, { 1: 'first' }),
      'new\n',
      'KEY=mine',
    ]);
    expect(
      await away.store.changes({ from: start.position, to: tip.position, importId: 'trip' }),
    ).toHaveLength(4);
    await away.agent.write('a.txt', 'went on here');
    await away.agent.rewind(start);
    expect(away.tree()).toEqual(before);
    expect((await verifyStore(away.storage)).ok).toBe(true);
  });

  it('carries only what the session touched, and nothing of a file that was ignored at any time', async () => {
    const { bundle } = await travelled();
    const bytes = Buffer.from(bundle);
    const manifest = brotliDecompressSync(bytes.subarray(37, 37 + bytes.readUInt32LE(32))).toString();
    for (const absent of ['untouched', contentHash('KEY=secret'), contentHash('KEY=old')])
      expect(manifest).not.toContain(absent);
    expect(bytes.includes('secret')).toBe(false);
  });

  it('makes a conflict of a file that matches no carried version, whatever its mode', async () => {
    const { away, tip } = await travelled();
    away.write({ 'a.txt': 'my own work' });
    fs.chmodSync(away.path('.gitignore'), 0o664);
    expect(await away.agent.preview(tip)).toMatchObject({ 'a.txt': '(conflict)', '.gitignore': 'own' });
  });

  it('lets one of its steps be reverted alone', async () => {
    const { away, start, tip, step } = await travelled();
    await away.agent.rewind(tip);
    away.write({ 'a.txt': numbered(9, { 1: 'first', 9: 'mine' }) });
    const { plan } = await away.agent.rewind(start, undefined, {
      own: { ...away.agent.own, stepIds: [step!.stepId] },
    });
    expect([away.agent.summary(plan), away.read('a.txt')]).toEqual([
      { 'a.txt': 'merged' },
      numbered(9, { 9: 'mine' }),
    ]);
  });

  it('says which paths a log must keep to itself', async () => {
    const { home } = await travelled();
    const hidden = ['.env', '.git/config', '../outside.txt'].map(home.path);
    expect(await home.store.privateAmong(home.agent.own, [home.path('a.txt'), ...hidden])).toEqual(hidden);
  });

  it("keeps to itself what only the user's own git rules ignore, though checkpoints cover it", async () => {
    const home = await project({ '.gitignore': '!shared.key\n' });
    home.git('init');
    const personal = home.path('../personal-rules');
    fs.writeFileSync(personal, '*.key\n');
    home.git('config', 'core.excludesFile', personal);
    fs.appendFileSync(home.path('.git/info/exclude'), '/local/\n');
    const [shared, ...hidden] = ['shared.key', 'deploy.key', 'local/notes.txt'];
    for (const name of [shared, ...hidden]) await home.agent.write(name, `text of ${name}`);
    const { own } = home.agent;

    expect(await home.store.privateAmong(own, [shared, ...hidden].map(home.path))).toEqual(
      hidden.map(home.path),
    );
    const bundle = Buffer.from(await home.store.exportHistory(own));
    expect([shared, ...hidden].filter((name) => bundle.includes(`text of ${name}`))).toEqual([shared]);
  });

  it('can travel on with what was added to it', async () => {
    const { away, tip } = await travelled();
    const later = await away.agent.write('c.txt', 'c');
    const third = await project(FILES);
    await third.store.importHistory('second trip', 'one', await away.store.exportHistory(away.agent.own));
    await third.agent.rewind(tip);
    await third.agent.rewind({ ...later, importId: 'second trip' });
    expect([third.read('src/b.txt'), third.read('c.txt')]).toEqual(['new\n', 'c']);
  });

  it('is refused whole if it is damaged, newer, or names a path that is not a workspace file', async () => {
    const { bundle, home } = await travelled();
    const flipped = Buffer.from(bundle);
    flipped[flipped.length - 3] ^= 1;
    const bad = [
      flipped,
      bundle.subarray(0, -1),
      new Uint8Array(),
      bundleOf({ format: 2 }),
      carrying('a', undefined, 1),
      ...['../x', '/etc/x', 'a//b', '.git/hooks/pre-commit', 'sub/.GIT/config', ''].map((path) =>
        carrying(path),
      ),
      carrying('a', { type: 'file', hash: contentHash('not included'), size: 1, mode: 0o644 }),
    ];
    for (const bytes of bad)
      await expect(home.store.importHistory('bad', 'one', bytes)).rejects.toThrow(UserError);
    expect(home.sql('SELECT * FROM imports')).toEqual([]);
    await home.store.importHistory('good', 'one', carrying('fine'));
  });
});
