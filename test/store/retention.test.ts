import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { clearStore, pruneStore, storeStatus, verifyStore } from '../../src/store/housekeeping.ts';
import { numbered, project } from './support.ts';

const MB = 2 ** 20;

/** Four checkpoints, each with its own megabyte. */
async function heavy(limits?) {
  const p = await project({ 'data.bin': randomBytes(MB) }, limits);
  const visits = [];
  for (let step = 0; step < 4; step++) {
    const mark = await p.agent.write('data.bin', randomBytes(MB));
    visits.push({ mark, number: await p.agent.retain(mark), tree: p.tree() });
  }
  const restores = async (index: number) => {
    await p.agent.rewind(visits[index].mark, { kind: 'exact' });
    expect(p.tree()).toEqual(visits[index].tree);
  };
  return { ...p, visits, restores };
}

describe('pruning', () => {
  it.each([
    ['size', { maxHistoryMb: 1.5 }],
    ['count', { maxCheckpoints: 2 }],
    ['age', {}],
  ])('by %s drops the oldest, says so, and frees the disk', async (by, overrides) => {
    const p = await heavy();
    if (by === 'age') p.sql('UPDATE checkpoints SET time = time - 31 * 86400000 WHERE number <= 2');
    const result = await pruneStore(p.storage, overrides);
    expect([result.prunedCheckpoints, await p.store.pruned('one')]).toEqual([2, [1, 2]]);
    expect(await storeStatus(p.storage)).toMatchObject({
      state: 'ok',
      checkpoints: 2,
      historyBytes: MB,
      bytes: expect.toSatisfy((bytes) => bytes < 2.4 * MB),
    });
    await expect(p.restores(1)).rejects.toThrow(/no longer kept/);
    await p.restores(2);
    expect((await verifyStore(p.storage)).ok).toBe(true);
  });

  it('spares an open session, until its window has gone', async () => {
    const p = await heavy();
    const window = await p.open('two');
    await window.store.hold('one');
    expect((await pruneStore(p.storage, { retentionDays: 0, maxHistoryMb: 0 })).prunedCheckpoints).toBe(0);
    await p.restores(0);
    await window.store.close();
    expect((await pruneStore(p.storage, { retentionDays: 0 })).prunedCheckpoints).toBe(4);
  });

  it('spares a named checkpoint without keeping all that came after it', async () => {
    const p = await heavy();
    await p.store.retain({ sessionId: 'one', number: 1, from: p.visits[0].mark.position, named: true });
    await pruneStore(p.storage, { retentionDays: 0 });
    expect([await p.store.pruned('one'), (await storeStatus(p.storage)).historyBytes]).toEqual([
      [2, 3, 4],
      MB,
    ]);
    await expect(p.restores(1)).rejects.toThrow(/no longer in the file history/);
    expect((await verifyStore(p.storage)).ok).toBe(true);
    await p.restores(0);
  });

  it("keeps what a restore to a named checkpoint needs to merge around the user's edits", async () => {
    const p = await project({ 'a.txt': numbered(9) });
    await p.agent.retain(p.start, true);
    await p.agent.write('a.txt', numbered(9, { 1: 'agent' }));
    p.write({ 'a.txt': numbered(9, { 1: 'agent', 5: 'user' }) });
    await p.agent.write('a.txt', numbered(9, { 1: 'agent', 5: 'user', 9: 'agent' }));
    await pruneStore(p.storage, { retentionDays: 0 });
    await p.agent.rewind(p.start);
    expect(p.read('a.txt')).toBe(numbered(9, { 5: 'user' }));
  });

  it('runs by itself when the history is over the size that the store remembers', async () => {
    const p = await heavy({ maxHistoryMb: 1.5 });
    await p.store.close();
    expect((await storeStatus(p.storage)).checkpoints).toBe(2);
  });

  it('stores unchanged content once for all sessions, and frees it when they are deleted', async () => {
    const big = randomBytes(5 * MB);
    const p = await project({ 'big.bin': big, 'copy.bin': big, 'a.txt': '' });
    const sessions = ['a', 'b', 'c', 'd', 'e'];
    for (const sessionId of sessions) {
      await p.store.retain({ sessionId, number: 1, from: (await p.store.scan()).position, named: false });
      await p.agent.run('echo edit >> a.txt; echo tail >> big.bin');
    }
    await pruneStore(p.storage);
    expect((await storeStatus(p.storage)).bytes).toBeLessThan(5.5 * MB);
    await p.agent.run('rm big.bin copy.bin');
    for (const sessionId of sessions) await p.store.forget(sessionId);
    expect((await storeStatus(p.storage)).bytes).toBeLessThan(0.5 * MB);
  });
});

it('clearing drops all file history under an open window, keeps conversations, and reuses no position', async () => {
  const p = await heavy();
  fs.mkdirSync(`${p.storage}/sessions`);
  fs.writeFileSync(`${p.storage}/sessions/one.jsonl`, 'talk');
  expect((await clearStore(p.storage)).freedBytes).toBeGreaterThan(4 * MB);
  expect([await p.store.pruned('one'), fs.readFileSync(`${p.storage}/sessions/one.jsonl`, 'utf8')]).toEqual([
    [1, 2, 3, 4],
    'talk',
  ]);
  await expect(p.restores(3)).rejects.toThrow(/no longer kept/);
  const fresh = await p.agent.checkpoint();
  await p.agent.run('rm data.bin');
  await p.agent.rewind(fresh);
  expect(p.tree()).toEqual(p.visits[3].tree);
});
