// Times @-completion one keystroke at a time. Usage: node test/bench/mentions.bench.ts [TREE]
import assert from 'node:assert/strict';
import { homedir } from 'node:os';
import path from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { FileIndex } from '../../src/app/mentions/file-index.ts';

const tree = process.argv[2] ?? path.join(homedir(), '.cache/mulligan/trees/linux');
/** What is typed, and the file that must then be among the first five. */
const TYPED = {
  'kernel/sched/core.c': 'kernel/sched/core.c',
  'ext4/inode': 'fs/ext4/inode.c',
  page_alloc: 'mm/page_alloc.c',
  e1000main: 'drivers/net/ethernet/intel/e1000/e1000_main.c',
  tcp_input: 'net/ipv4/tcp_input.c',
  'submitting-patches': 'Documentation/process/submitting-patches.rst',
  'drivers/gpu/drm/i915/i915_driver.c': 'drivers/gpu/drm/i915/i915_driver.c',
};

const index = new FileIndex([tree]);
const hostDelay = monitorEventLoopDelay({ resolution: 1 });
const memoryBefore = process.memoryUsage.rss();
hostDelay.enable();

async function timed(query: string) {
  const start = performance.now();
  const matches = await index.search(query);
  return { ms: performance.now() - start, labels: matches.map((match) => match.label) };
}

async function typeAll(beforeEachName = () => {}) {
  const times = [];
  for (const [text, wanted] of Object.entries(TYPED)) {
    beforeEachName();
    for (let length = 1; length <= text.length; length++) {
      const { ms, labels } = await timed(text.slice(0, length));
      times.push(ms);
      if (length === text.length) assert(labels.slice(0, 5).includes(wanted), `${text}: ${labels.join(' ')}`);
    }
  }
  times.sort((a, b) => a - b);
  const at = (share: number) => Math.round(times[Math.floor((times.length - 1) * share)] ?? NaN);
  return { keystrokes: times.length, 'median ms': at(0.5), 'p95 ms': at(0.95), 'worst ms': at(1) };
}

const first = await timed('');
console.table({
  'first use': await typeAll(),
  again: await typeAll(),
  'while files change': await typeAll(() => index.invalidate()),
});
console.table({
  'first list, ms': Math.round(first.ms),
  'longest host stall, ms': Math.round(hostDelay.max / 1e6),
  'memory, MB': Math.round((process.memoryUsage.rss() - memoryBefore) / 2 ** 20),
});
index.dispose();
