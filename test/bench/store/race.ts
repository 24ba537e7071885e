// Mulligan and its peers on one tree. They take turns within every round, so that all meet the same load.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { figure, printTable } from '../support/table.ts';
import { median } from '../support/timing.ts';
import { scratchCopy } from '../support/trees.ts';
import { edit, filesOf, picker } from './edits.ts';
import { startMulligan } from './mulligan.ts';
import { startPeers, type Contender } from './peers.ts';

const BULK_FILES = 2000;
const SLOW_ROUNDS = 3;
const GROWTH_EDITS = 300;
/** Git reads again what changed within a second of its index, and nobody should pay for another's unwritten pages. */
const settle = () => setTimeout(1100, execFileSync('sync'));

export const SECTIONS = ['edit', 'shell', 'restore', 'growth', 'bulk', 'restart'];

interface Options {
  bundle: string;
  PATH: string;
  peers?: string[];
  sections: string[];
  rounds: number;
}

export async function race(
  tree: string,
  { bundle, PATH, sections, rounds, ...options }: Options,
): Promise<void> {
  const root = scratchCopy(tree);
  const scratch = path.dirname(root);
  const storage = path.join(scratch, 'store');
  const files = filesOf(root, scratch);
  const pick = picker(files);
  const peers = await startPeers(root, scratch, PATH, options.peers);
  let mulligan = await startMulligan(bundle, storage, root);
  const usages = [];

  const samples: Record<string, Record<string, number[]>> = {};
  const note = (row: string, { name }: Contender, value: number) =>
    ((samples[row] ??= {})[name] ??= []).push(value);
  const inTurn = (round: number): Contender[] => {
    const all = [mulligan, ...peers];
    return all.map((_, index) => all[(index + round) % all.length]);
  };
  const latest = new Map<string, unknown>();
  /** Takes a checkpoint, and checks that it holds the change to `changed`. */
  const checkpoint = async (contender: Contender, changed?: string[]) => {
    const { ms, id } = await contender.checkpoint();
    if (changed && contender === mulligan) await mulligan.check(latest.get(contender.name), id, changed);
    else if (changed) assert.notEqual(id, latest.get(contender.name), `${contender.name} missed a change`);
    latest.set(contender.name, id);
    return ms;
  };
  const oneFileRounds = async (row: string, fileTool: boolean) => {
    for (let round = 0; round < rounds; round++) {
      const changed = pick(1);
      const opening = await mulligan.before(fileTool ? changed : undefined);
      edit(changed);
      for (const each of inTurn(round))
        note(row, each, (await checkpoint(each, changed)) + (each === mulligan ? opening : 0));
    }
  };
  const restoreRounds = async (
    count: number,
    size: number,
    rows: { checkpoint?: string; restore: string },
  ) => {
    for (let round = 0; round < count; round++) {
      const changed = pick(size);
      const original = changed.map((file) => fs.readFileSync(file));
      for (const each of inTurn(round)) {
        if (size > 1) await settle();
        await checkpoint(each);
        const target = latest.get(each.name);
        const opening = (await each.before?.()) ?? 0;
        edit(changed);
        const ms = await checkpoint(each, changed);
        if (rows.checkpoint) note(rows.checkpoint, each, opening + ms);
        note(rows.restore, each, await each.restore(target, changed));
        assert(
          changed.every((file, index) => fs.readFileSync(file).equals(original[index])),
          `${each.name} restored wrongly`,
        );
      }
    }
    for (const each of inTurn(0)) await checkpoint(each);
  };

  try {
    for (const each of inTurn(0).filter((contender) => !contender.borrow)) {
      await settle();
      note('First snapshot', each, await checkpoint(each));
    }
    for (const peer of peers) peer.borrow?.();
    await mulligan.checkAll(files);
    await settle();
    for (let warm = 0; warm < 3; warm++) for (const each of inTurn(0)) await checkpoint(each);

    if (sections.includes('edit')) await oneFileRounds('Checkpoint after a file tool', true);
    if (sections.includes('shell')) await oneFileRounds('Checkpoint after a command', false);
    if (sections.includes('restore')) await restoreRounds(rounds, 1, { restore: 'Restore of one file' });
    if (sections.includes('growth')) {
      for (const each of inTurn(0)) {
        // The database grows by whole pages, so it takes many edits to see the cost of one.
        const edits = each === mulligan ? GROWTH_EDITS : rounds;
        await checkpoint(each);
        const before = each.bytes();
        for (let done = 0; done < edits; done++) {
          const changed = pick(1);
          await each.before?.(changed);
          edit(changed);
          await checkpoint(each, changed);
        }
        note('Growth per one-line edit (KB)', each, (each.bytes() - before) / 1024 / edits);
      }
    }
    if (sections.includes('bulk')) {
      const size = figure(pick(BULK_FILES).length);
      await restoreRounds(SLOW_ROUNDS, BULK_FILES, {
        checkpoint: `Checkpoint of ${size} files`,
        restore: `Restore of ${size} files`,
      });
    }
    for (let round = 0; round < SLOW_ROUNDS && sections.includes('restart'); round++) {
      for (const each of inTurn(0)) await checkpoint(each);
      usages.push(await mulligan.usage());
      for (const each of inTurn(0)) await each.stop?.();
      const changed = pick(1);
      edit(changed);
      await settle();
      mulligan = await startMulligan(bundle, storage, root);
      note('Opening the store', mulligan, mulligan.openMs);
      for (const each of inTurn(0))
        note('First checkpoint after a restart', each, await checkpoint(each, changed));
    }
    usages.push(await mulligan.usage());
  } finally {
    for (const each of inTurn(0)) await each.stop?.();
  }

  const names = inTurn(0).map((each) => each.name);
  printTable([
    [`${path.basename(tree)}: ${figure(files.length)} files (ms)`, ...names, 'Best peer / Mulligan'],
    ...Object.entries(samples).map(([row, byName]) => {
      const [ours, ...theirs] = names.map((name) => (byName[name] ? median(byName[name]) : Infinity));
      const cells = [ours, ...theirs].map((value) => (value === Infinity ? '' : value));
      return [
        row,
        ...cells,
        Math.min(...theirs) === Infinity ? '' : `${figure(Math.min(...theirs) / ours)}x`,
      ];
    }),
  ]);
  const worst = (key: 'peakMb' | 'stallMs') => figure(Math.max(...usages.map((usage) => usage[key])));
  console.log(
    `Peak memory of the whole process: ${worst('peakMb')} MB. Longest stall of its main thread: ${worst('stallMs')} ms.`,
  );
}
