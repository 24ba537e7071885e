// Read, Glob and Grep on a large tree, with the real permission filter, beside bare ripgrep and a bare file read.
// Usage: node test/bench/tools.bench.ts [folder holding the Linux source]
import { execFile } from 'node:child_process';
import { readFile, realpath } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { loadSettings } from '../../src/customize/settings.ts';
import { createPolicy } from '../../src/permissions/policy.ts';
import { createToolbox } from '../../src/tools/index.ts';
import { printTable } from './support/table.ts';
import { median, timed } from './support/timing.ts';
import { linuxTree } from './support/trees.ts';

const RUNS = 15;
const root = await realpath(process.argv[2] ?? linuxTree());
const policy = createPolicy({ settings: await loadSettings({ root, trusted: false }), roots: [root] });
const { tools } = createToolbox();
const context = {
  roots: [root],
  state: { cwd: root, todos: [], seen: new Map() },
  signal: new AbortController().signal,
  environment: async () => process.env,
  mayRead: (file) => policy.mayRead(file),
};

const tool = (name, input) => async () =>
  (await tools.find((candidate) => candidate.name === name).prepare(input, context)).run();

/** Over the same files: hidden ones too, and none that .gitignore names. */
const ripgrep =
  (...args) =>
  () =>
    promisify(execFile)(rgPath, ['--no-config', '--no-require-git', '--hidden', ...args, '.'], {
      cwd: root,
      maxBuffer: 1e9,
    });

const reading = (file_path, more = {}) => [
  tool('Read', { file_path, ...more }),
  () => readFile(path.join(root, file_path), 'utf8'),
];
const lines = (pattern, more = {}) => tool('Grep', { pattern, output_mode: 'content', ...more });

const CASES = {
  'Read, small file': reading('kernel/bounds.c'),
  'Read, 11,000 lines': reading('kernel/sched/core.c'),
  'Read, 50 lines of 24 MB': reading('drivers/gpu/drm/amd/include/asic_reg/dcn/dcn_3_2_0_sh_mask.h', {
    offset: 200_000,
    limit: 50,
  }),
  'Glob *.rs': [tool('Glob', { pattern: '*.rs' }), ripgrep('--files', '-g', '*.rs')],
  'Glob **/*sched*': [tool('Glob', { pattern: '**/*sched*' }), ripgrep('--files', '-g', '*sched*')],
  'Glob **/*.c': [tool('Glob', { pattern: '**/*.c' }), ripgrep('--files', '-g', '*.c')],
  'Grep files, rare word': [
    tool('Grep', { pattern: 'sched_setaffinity' }),
    ripgrep('-l', 'sched_setaffinity'),
  ],
  'Grep files, common word': [tool('Grep', { pattern: 'return' }), ripgrep('-l', 'return')],
  'Grep lines, regex': [lines('rcu_\\w+_init\\('), ripgrep('-n', 'rcu_\\w+_init\\(')],
  'Grep lines, common word': [lines('EXPORT_SYMBOL'), ripgrep('-n', 'EXPORT_SYMBOL')],
  'Grep lines in *.h': [lines('spin_lock', { glob: '*.h' }), ripgrep('-n', '-g', '*.h', 'spin_lock')],
};

const rows = [];
for (const [name, [ours, bare]] of Object.entries(CASES)) {
  const { summary } = await ours();
  const pairs = [];
  // In turn, so that both meet the same load.
  for (let run = 0; run < RUNS; run++) pairs.push([(await timed(ours)).ms, (await timed(bare)).ms]);
  const medianOf = (pick) => median(pairs.map(pick));
  rows.push([name, summary, medianOf(([a]) => a), medianOf(([, b]) => b), medianOf(([a, b]) => a / b)]);
}
printTable([['Case', 'Result', 'Tool, ms', 'Bare, ms', 'Ratio'], ...rows]);
