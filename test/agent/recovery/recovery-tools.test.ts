import fs from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { createCheckpointTools } from '../../../src/agent/recovery/checkpoint-tools.ts';
import { createRecallTool } from '../../../src/agent/recovery/recall.ts';
import { ReplayBuffer } from '../../../src/agent/recovery/replay-buffer.ts';
import { workbench } from '../../tools/workbench.ts';
import { bash, edit, read, times, turn } from './attempts.ts';

test.each([0, 5, 128, 300])(
  'the buffer holds the last 128 of %i calls in order, and can be rebuilt',
  (count) => {
    const attempts = turn(times(count, () => read()));
    const buffer = new ReplayBuffer();
    for (const attempt of attempts) buffer.add(attempt);
    expect(buffer.attempts()).toEqual(attempts.slice(-128));
    buffer.rebuild(attempts.slice(0, 3));
    expect(buffer.attempts()).toEqual(attempts.slice(0, 3));
  },
);

describe('Recall', () => {
  function recalling(steps = [], files = {}) {
    const buffer = new ReplayBuffer();
    buffer.rebuild(turn(steps));
    const w = workbench(files, {}, [createRecallTool(buffer)]);
    return { ...w, buffer, recall: async (input = {}) => (await w.call('Recall', input)).content };
  }

  test('gives the last calls, or searches by tool and input, and runs nothing', async () => {
    const w = recalling([
      bash('touch "marker"', 1, 'first'),
      read('marker'),
      bash('ls', 0, 'last'),
      { tool: 'Recall' },
    ]);
    expect(await w.recall({ count: 1 })).toBe('## Checkpoint 3: Bash {"command":"ls"} (done)\nlast');
    expect(await w.recall({ tool: 'bash', query: '"MARKER"' })).toMatch(
      /^## Checkpoint 1: .*\(failed\)\nfirst$/,
    );
    expect(await w.recall({ checkpoint: 2 })).toContain('Read');
    expect(await w.recall({ query: 'absent' })).toContain('None of the last 4');
    expect(fs.readdirSync(w.root)).toEqual([]);
  });

  test('marks a result whose file has changed or gone', async () => {
    const w = recalling([], { a: 'one' });
    const { content, state } = await w.call('Read', { file_path: 'a' });
    w.buffer.rebuild(turn({ ...read('a'), output: content, seen: state.seen }));
    expect(await w.recall()).not.toContain('changed');
    w.put('a', 'two');
    expect(await w.recall()).toContain(`[Out of date: ${w.at('a')} has changed since.]\n1\tone`);
    fs.rmSync(w.at('a'));
    expect(await w.recall()).toContain('Out of date');
  });

  test('marks a command that ran before a later change', async () => {
    expect(await recalling([bash('ls'), edit()]).recall({ tool: 'Bash' })).toContain('have changed since');
  });

  test('shares its room among all the calls asked for', async () => {
    const content = await recalling(times(128, () => bash('cat', 0, 'x'.repeat(30_000)))).recall({
      count: 128,
    });
    expect([content.match(/^## /gm).length, content.length < 60_000]).toEqual([128, true]);
  });
});

describe('the checkpoint tools', () => {
  const none = { files: 0, added: 0, removed: 0, paths: [] };
  const nodes = [
    { number: 1, kind: 'prompt', label: 'Fix\nit', changes: none, files: 'pruned' },
    {
      number: 2,
      kind: 'tool',
      tool: 'Bash',
      label: 'npm test',
      name: 'Mine',
      test: { passed: true },
      changes: none,
    },
    { number: 4, kind: 'tool', tool: 'Edit', label: 'a.js', changes: { files: 2, added: 3, removed: 1 } },
  ];
  function bench() {
    const access = { list: () => nodes, name: vi.fn(), propose: vi.fn(() => true) };
    return { access, ...workbench({}, {}, createCheckpointTools(access)) };
  }

  test('list what each step did', async () => {
    expect((await bench().call('ListCheckpoints', {})).content.split('\n')).toEqual([
      '1. prompt: Fix it [its files cannot be restored]',
      '2. Bash: npm test [named "Mine"; tests pass]',
      '4. Edit: a.js [changed 2 files, +3 -1]',
    ]);
  });

  test('name the latest checkpoint, and leave a name that is there', async () => {
    const { call, access } = bench();
    await call('NameCheckpoint', { name: 'Before the risk' });
    await call('NameCheckpoint', { name: 'Other', checkpoint: 2 });
    expect(access.name.mock.calls).toEqual([[4, 'Before the risk']]);
  });

  test('propose only a rewind that can be made', async () => {
    const { call, access } = bench();
    const propose = (checkpoint) =>
      call('ProposeRewind', { checkpoint, before: true, reason: 'Why', lesson: 'What' });
    await expect(propose(3)).rejects.toThrow('no such checkpoint');
    await expect(propose(1)).rejects.toThrow('cannot be restored');
    expect((await propose(4)).content).toContain('Nothing is rewound yet');
    expect(access.propose.mock.calls).toEqual([
      [{ to: { number: 4, before: true }, reason: 'Why', lesson: 'What' }],
    ]);
    access.propose.mockReturnValue(false);
    expect((await propose(4)).content).toContain('No one is there');
  });
});
