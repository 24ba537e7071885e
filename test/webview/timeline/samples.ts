// A session with every kind of checkpoint, and a preview with every kind of file.
import type { Preview, PreviewFile } from '../../../src/protocol/timeline.ts';
import { changed, node } from './nodes.ts';

const edit = (path: string, added: number, removed: number) => ({
  tool: 'Edit',
  label: path,
  changes: changed(path, added, removed),
  cost: 0.02,
});
const tests = (test) => ({
  tool: 'Bash',
  label: 'npm test',
  test,
  failure: test.passed ? undefined : 'Exit code 1',
});
const left = { turn: 6, onBranch: false };

export const SAMPLE_NODES = [
  node(1, { kind: 'prompt', label: 'The cart total is off by a cent. Find out why and fix it.', cost: 0.11 }),
  node(2, { tool: 'Read', label: 'src/cart.ts', files: 'pruned', problem: 'Older than 30 days.' }),
  node(3, { ...edit('src/cart.ts', 2, 1), itemId: 'edit' }),
  node(4, tests({ passed: true })),
  node(5, { kind: 'manual', label: 'Checkpoint', name: 'rounding works' }),
  node(6, {
    kind: 'prompt',
    turn: 6,
    label: 'Now add discount codes',
    outside: changed('README.md', 4),
    cost: 0.34,
  }),
  node(7, { ...edit('src/tax.ts', 18, 40), ...left }),
  node(8, { ...tests({ passed: false, failures: 5, trend: 'more' }), ...left }),
  node(9, { kind: 'rewind', label: 'Rewound to #6', rewind: { kind: 'both', to: 6 }, ...left }),
  node(10, { ...edit('src/discount.ts', 31, 0), tool: 'Write', parent: 6, turn: 6 }),
  node(11, {
    tool: 'Bash',
    label: 'rm -rf test/fixtures',
    turn: 6,
    changes: { files: 3, added: 0, removed: 212, paths: [] },
  }),
  node(12, { ...tests({ passed: false, failures: 2 }), turn: 6 }),
  node(13, { kind: 'rewind', label: 'Summarized up to #5', rewind: { kind: 'summarizeBefore' }, turn: 6 }),
];

export function file(name: string, fields: Partial<PreviewFile> = {}): PreviewFile {
  return {
    path: `/project/${name}`,
    name,
    action: 'change',
    type: 'text',
    added: 2,
    removed: 1,
    by: 'Step 11',
    status: 'own',
    choice: 'apply',
    canTake: false,
    canEdit: false,
    ...fields,
  };
}

export function preview(fields: Partial<Preview> = {}): Preview {
  return {
    id: 'plan',
    title: 'Rewind to just before #11',
    request: { kind: 'rewind', to: { number: 11, before: true }, mode: 'both' },
    conversation: 'The conversation goes back 2 steps.',
    files: [file('src/cart.ts')],
    leftAlone: [],
    warnings: [],
    ...fields,
  };
}

export const SAMPLE_PREVIEW = preview({
  files: [
    file('src/tax.ts', {
      status: 'conflict',
      choice: null,
      canTake: true,
      canEdit: true,
      by: 'Step 7 and you',
    }),
    file('src/cart.ts'),
    file('README.md', { status: 'merged', canTake: true, by: 'Step 3 and you' }),
    file('test/fixtures/logo.png', { action: 'create', type: 'binary' }),
    file('src/discount.ts', { action: 'delete', added: 0, removed: 31 }),
    file('build.log', { status: 'unknown', choice: 'keep', by: 'Cannot be told' }),
  ],
  leftAlone: [{ name: 'data/dump.sql', reason: 'It is larger than 64 MB.' }],
  warnings: ['Git’s HEAD has moved since this checkpoint.'],
});
