// Times @-completion one keystroke at a time.
import assert from 'node:assert/strict';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { FileIndex } from '../../src/app/mentions/file-index.ts';
import { printTable } from './support/table.ts';
import { median, timed } from './support/timing.ts';
import { linuxTree } from './support/trees.ts';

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

const index = new FileIndex([linuxTree()]);
const hostDelay = monitorEventLoopDelay({ resolution: 1 });
const memoryBefore = process.memoryUsage.rss();
hostDelay.enable();

async function typeAll(beforeEachName = () => {}) {
  const times = [];
  for (const [text, wanted] of Object.entries(TYPED)) {
    beforeEachName();
    for (let length = 1; length <= text.length; length++) {
      const { ms, result } = await timed(() => index.search(text.slice(0, length)));
      times.push(ms);
      if (length === text.length)
        assert(
          result.slice(0, 5).some(({ label }) => label === wanted),
          text,
        );
    }
  }
  return [times.length, median(times), Math.max(...times)];
}

const first = await timed(() => index.search(''));
printTable([
  ['Typing', 'Keystrokes', 'Median ms', 'Worst ms'],
  ['First use', ...(await typeAll())],
  ['Again', ...(await typeAll())],
  ['While the list is read again', ...(await typeAll(() => index.invalidate()))],
]);
printTable([
  ['First list, ms', 'Longest host stall, ms', 'Memory, MB'],
  [first.ms, hostDelay.max / 1e6, (process.memoryUsage.rss() - memoryBefore) / 2 ** 20],
]);
index.dispose();
