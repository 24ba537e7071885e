import fs from 'node:fs';
import path from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, it, onTestFinished } from 'vitest';
import {
  clearStore,
  listStores,
  pruneIfDue,
  pruneStore,
  storeStatus,
  verifyStore,
} from '../../src/store/housekeeping.ts';
import { openStore } from '../../src/store/open.ts';
import { adoptStore, dataFolder, declineAdoption, locateStore } from '../../src/store/registry.ts';
import { tempWorkspace, writeTree } from '../support/tree.ts';
import { Agent } from './agent.ts';

async function visit(roots: string[], preferred?: string) {
  const location = await locateStore({ roots, preferred });
  const store = await openStore({ directory: location.directory, roots });
  onTestFinished(() => store.close());
  return { ...location, agent: new Agent(store, roots[0], 'one') };
}

/** A workspace in which the agent has changed a file. Its names are its own, so no other test's looks like it. */
async function used() {
  const p = tempWorkspace({ 'a.txt': 'old' });
  const files = { [`${path.basename(p.base)}.md`]: '', 'a.txt': 'old' };
  p.write(files);
  const { agent, directory } = await visit([p.root], p.storage);
  const start = await agent.checkpoint();
  await agent.retain(start);
  await agent.write('a.txt', 'new');
  await agent.store.close();
  return { ...p, files, start, directory, moved: path.join(p.base, 'moved') };
}

describe('locating a store', () => {
  it('gives the editor and the command line the same one, whichever comes first', async () => {
    const [a, b] = [tempWorkspace(), tempWorkspace()];
    await locateStore({ roots: [a.root], preferred: a.storage });
    fs.symlinkSync(a.root, `${a.base}/link`);
    expect(await locateStore({ roots: [`${a.base}/link`] })).toEqual({ directory: a.storage, adoptable: [] });
    const { directory } = await locateStore({ roots: [b.root] });
    expect(directory.startsWith(process.env.XDG_DATA_HOME!)).toBe(true);
    expect((await locateStore({ roots: [b.root], preferred: b.storage })).directory).toBe(directory);
    expect((await locateStore({ roots: [b.root], explicit: b.storage })).directory).toBe(b.storage);
  });

  it('settles on one when both come at once', async () => {
    const p = tempWorkspace();
    const [editor, cli] = await Promise.all(
      [p.storage, undefined].map((preferred) => locateStore({ roots: [p.root], preferred })),
    );
    expect(editor.directory).toBe(cli.directory);
  });

  it('does not make one, and housekeeping finds nothing wrong with that', async () => {
    const { directory } = await locateStore({ roots: [tempWorkspace().root] });
    expect([(await storeStatus(directory)).state, (await verifyStore(directory)).ok]).toEqual(['ok', true]);
    expect([(await pruneStore(directory)).freedBytes, (await clearStore(directory)).freedBytes]).toEqual([
      0, 0,
    ]);
    expect((await listStores()).map((store) => store.directory)).not.toContain(directory);
  });

  it('reports, once, that it has gone missing', async () => {
    const p = await used();
    fs.rmSync(p.storage, { recursive: true });
    expect((await visit([p.root])).missing).toBe(p.storage);
    expect((await visit([p.root])).missing).toBeUndefined();
  });
});

describe('a moved folder', () => {
  it('is offered its history, which another project at the old path never gets', async () => {
    const p = await used();
    fs.renameSync(p.root, p.moved);
    writeTree(p.root, { 'a.txt': 'new', 'other.txt': '' });
    const stranger = await locateStore({ roots: [p.root], preferred: p.storage });
    expect([stranger.directory === p.directory, stranger.adoptable]).toEqual([false, []]);

    const offered = await locateStore({ roots: [p.moved] });
    expect([offered.directory === p.directory, offered.adoptable]).toMatchObject([
      false,
      [{ directory: p.directory, roots: [p.root] }],
    ]);
    await adoptStore(p.directory, [p.moved]);
    const { agent, directory, adoptable } = await visit([p.moved]);
    expect([directory, adoptable, (await agent.checkpoint()).others.files]).toEqual([p.directory, [], 0]);
    await agent.rewind(p.start);
    expect([p.read('../moved/a.txt'), p.read('a.txt')]).toEqual(['old', 'new']);
  });

  it('opened with its old store by name leaves the old path alone', async () => {
    const p = await used();
    fs.renameSync(p.root, p.moved);
    writeTree(p.root, { 'a.txt': 'new' });
    const store = await openStore({ directory: p.directory, roots: [p.moved] });
    onTestFinished(() => store.close());
    expect(await new Agent(store, p.root, 'one').preview(p.start)).toEqual({
      'a.txt': 'left alone: notScanned',
    });
  });

  it('or one cloned again, or joined by another root, is offered it until the user declines', async () => {
    const p = await used();
    writeTree(p.moved, { 'b.txt': '' });
    expect((await locateStore({ roots: [p.root, p.moved] })).adoptable).toHaveLength(1);
    fs.renameSync(p.root, `${p.base}/trash`);
    writeTree(p.root, p.files);
    for (let asked = 0; asked < 2; asked++)
      expect((await locateStore({ roots: [p.root] })).adoptable).toHaveLength(1);
    await declineAdoption([p.root]);
    expect((await locateStore({ roots: [p.root] })).adoptable).toEqual([]);
  });
});

it("prunes every project at most daily, and a vanished folder's only after the age limit", async () => {
  const [present, recent, forgotten] = [await used(), await used(), await used()];
  for (const [p, daysUnused] of [
    [present, 2],
    [recent, 2],
    [forgotten, 31],
  ] as const) {
    const db = new DatabaseSync(path.join(p.directory, 'store.sqlite'));
    db.exec(`UPDATE checkpoints SET time = 0;
      UPDATE meta SET value = json_set(value, '$.pruning.time', 0, '$.usedAt', ${Date.now() - daysUnused * 86_400_000})`);
    db.close();
    if (p !== present) fs.rmSync(p.root, { recursive: true });
  }
  const states = async () => {
    const stores = await listStores();
    return [present, recent, forgotten]
      .map((p) => stores.find((store) => store.directory === p.directory)!)
      .map((s) => `${s.state} ${s.checkpoints}`);
  };
  const marker = path.join(dataFolder(), 'last-pruned');
  fs.writeFileSync(marker, '');
  await pruneIfDue();
  expect(await states()).toEqual(['ok 1', 'orphaned 1', 'orphaned 1']);
  fs.utimesSync(marker, 0, 0);
  await pruneIfDue();
  expect(await states()).toEqual(['ok 0', 'orphaned 1', 'orphaned 0']);
});
