// Whether a long history slows anything down. A young and an old store take turns, so that both meet the same load.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { figure, printTable } from '../support/table.ts';
import { median } from '../support/timing.ts';
import { scratchCopy } from '../support/trees.ts';
import { edit, filesOf, picker } from './edits.ts';
import { startMulligan } from './mulligan.ts';

const AGES = [100, 10_000];
const ROUNDS = 51;

async function aged(tree: string, bundle: string, checkpoints: number) {
  const root = scratchCopy(tree);
  const storage = path.join(path.dirname(root), 'store');
  const pick = picker(filesOf(root, path.dirname(root)));
  const builder = await startMulligan(bundle, storage, root);
  for (let done = 0; done < checkpoints; done++) {
    const changed = pick(1);
    await builder.before(changed);
    edit(changed);
    await builder.checkpoint();
  }
  await builder.stop();
  // A new process for each, or the old store would have the better-compiled code.
  return {
    pick,
    mulligan: await startMulligan(bundle, storage, root),
    samples: {} as Record<string, number[]>,
  };
}

export async function aging(tree: string, bundle: string): Promise<void> {
  const stores = [];
  for (const age of AGES) stores.push(await aged(tree, bundle, age));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { pick, mulligan, samples } of stores) {
      for (const kind of ['file tool', 'command']) {
        const changed = pick(1);
        const original = fs.readFileSync(changed[0]);
        const { id: target } = await mulligan.checkpoint();
        const opening = await mulligan.before(kind === 'command' ? undefined : changed);
        edit(changed);
        const { ms, id } = await mulligan.checkpoint();
        await mulligan.check(target, id, changed);
        (samples[`Checkpoint after a ${kind}`] ??= []).push(opening + ms);
        (samples['Restore of one file'] ??= []).push(await mulligan.restore(target));
        assert(fs.readFileSync(changed[0]).equals(original));
      }
    }
  }
  for (const { mulligan } of stores) await mulligan.stop();
  printTable([
    ['Earlier checkpoints (ms)', ...AGES, 'Ratio'],
    ...Object.keys(stores[0].samples).map((row) => {
      const [young, old] = stores.map(({ samples }) => median(samples[row]));
      return [row, young, old, `${figure(old / young)}x`];
    }),
  ]);
}
