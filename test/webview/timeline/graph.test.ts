import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { layOut, MAX_LANES } from '../../../webview/timeline/lanes.ts';
import { fateOf, reachOf } from '../../../webview/timeline/reach.ts';
import { graphRows } from '../../../webview/timeline/rows.ts';
import { changed, node } from './nodes.ts';

function ancestry(parents, number) {
  const line = [];
  for (let at = number; at !== null; at = parents[at - 1]) line.push(at);
  return line;
}

/** A random tree of steps with a random head. */
const trees = fc.tuple(fc.array(fc.nat(6), { minLength: 1, maxLength: 40 }), fc.nat()).map(([hops, pick]) => {
  const parents = hops.map((hop, index) => (index - hop > 0 ? index - hop : null));
  const head = (pick % parents.length) + 1;
  const present = ancestry(parents, head);
  const nodes = parents.map((parent, index) =>
    node(index + 1, { parent, onBranch: present.includes(index + 1) }),
  );
  return { parents, head, present, nodes };
});

const rowsOf = (nodes, head, folded = []) =>
  graphRows(nodes, { head, agents: [] }, (turn) => folded.includes(turn));
const sorted = (lanes) => [...new Set(lanes)].filter((lane) => lane !== null).toSorted((a, b) => a - b);

describe('the rail', () => {
  test('keeps the present branch in the first lane, and joins every line from one row to the next', () => {
    fc.assert(
      fc.property(trees, ({ nodes, head }) => {
        const rows = rowsOf(nodes, head);
        rows.forEach((row, index) => {
          const { lane, from, past } = row.crossing;
          expect(lane === 0).toBe(row.kind === 'now' || row.node.onBranch);
          expect(Math.max(lane, ...past)).toBeLessThan(MAX_LANES);
          const above = rows[index - 1]?.crossing ?? { to: [], past: [] };
          expect(sorted([from, ...past])).toEqual(sorted([...above.to, ...above.past]));
        });
      }),
      { seed: 1 },
    );
  });

  test('leads each line up to the parent', () => {
    fc.assert(
      fc.property(trees, ({ nodes, head }) => {
        const crossings = rowsOf(nodes, head).map((row) => row.crossing);
        for (const { number, parent } of nodes.filter((each) => each.parent !== null)) {
          const { from } = crossings[number - 1];
          expect(crossings[parent - 1].to).toContain(from);
          for (const between of crossings.slice(parent, number - 1)) expect(between.past).toContain(from);
        }
      }),
      { seed: 2 },
    );
  });

  test('moves no line when an earlier page is loaded', () => {
    fc.assert(
      fc.property(trees, ({ nodes, head }) => {
        const half = nodes.length >> 1;
        expect(rowsOf(nodes.slice(half), head)).toEqual(rowsOf(nodes, head).slice(half));
      }),
      { seed: 3 },
    );
  });

  test('needs two lanes for any number of rewinds to one checkpoint', () => {
    const attempts = Array.from({ length: 50 }, (_, index) => ({
      id: `try ${index}`,
      parent: 'start',
      onBranch: false,
    }));
    const crossings = layOut([
      { id: 'start', parent: null, onBranch: true },
      ...attempts,
      { id: 'now', parent: 'start', onBranch: true },
    ]);
    expect(sorted(crossings.map(({ lane }) => lane))).toEqual([0, 1]);
  });
});

describe('rows', () => {
  const session = [
    node(1, { kind: 'prompt' }),
    node(2, { changes: changed('a.txt', 3, 1) }),
    node(3, { failure: 'Exit code 1', outside: changed('mine.txt', 1) }),
    node(4, { name: 'works', changes: changed('a.txt', 2) }),
    node(5),
    node(6, { kind: 'prompt', turn: 6 }),
    node(7, { turn: 6 }),
  ];

  test('a folded turn adds up its steps, and keeps named steps and outside edits in sight', () => {
    const rows = rowsOf(session, 7, [1]);
    expect(rows.map(({ id }) => id)).toEqual(['node-1', 'outside-3', 'node-4', 'node-6', 'node-7', 'now']);
    expect(rows[0].turn).toEqual({ steps: 4, failures: 1, added: 5, removed: 1, folded: true });
  });

  test('the rail stays whole across folded steps, the head among them', () => {
    const rows = rowsOf(session, 7, [1, 6]);
    expect(rows.slice(0, -1).map(({ crossing }) => crossing.to)).toEqual([[0], [0], [0], [0]]);
  });

  test('an undo with no parent is joined to the rewind that it undid', () => {
    const undo = node(3, { kind: 'rewind', rewind: { kind: 'undo', to: 2 }, parent: null, onBranch: false });
    expect(rowsOf([node(1), node(2, { kind: 'rewind' }), undo], 2)[2].crossing).toMatchObject({
      lane: 1,
      from: 0,
    });
  });

  test('steps whose prompt is not loaded are not folded out of reach', () => {
    expect(rowsOf(session.slice(4), 7, [1]).map(({ id }) => id)).toContain('node-5');
  });
});

describe('subagents', () => {
  const agent = (number, more = {}) =>
    node(number, { agent: { id: `agent ${number}`, name: 'explore' }, ...more });
  const detours = (nodes, agents = []) =>
    graphRows(nodes, { head: nodes.at(-1).number, agents }, () => false).flatMap(
      ({ detour }) => detour ?? [],
    );

  test('of one reply are side by side, and the next reply’s leave the rail afresh', () => {
    expect(detours([node(1), agent(2, { cost: 0.01 }), agent(3), agent(4, { cost: 0.01 })])).toEqual([
      { base: 1, own: 0, above: [0, 1], below: [0, 1], leaves: true, rejoins: false },
      { base: 1, own: 1, above: [0, 1], below: [0, 1], leaves: false, rejoins: true },
      { base: 1, own: 0, above: [0], below: [0], leaves: true, rejoins: true },
    ]);
  });

  test('in the background keep the lane of their node', () => {
    const running = [{ id: 'agent 3', name: 'explore', label: '', steps: 1 }];
    expect(detours([node(1), agent(2, { cost: 0.01 }), agent(3)], running).map(({ own }) => own)).toEqual([
      0, 1, 1,
    ]);
  });

  test('keep clear of the lanes of other branches', () => {
    const [{ base }] = detours([node(1), agent(2, { onBranch: false }), node(3, { parent: 1 })]);
    expect(base).toBe(2);
  });

  test('that are running end at their markers, in a bounded number of lanes', () => {
    const running = ['a', 'b', 'c', 'd'].map((id) => ({ id, name: 'explore', label: id, steps: 1 }));
    expect(detours([node(1)], running).map(({ own, below }) => [own, below])).toEqual([
      [0, [0, 1, 2]],
      [1, [0, 2]],
      [2, [0]],
      [0, []],
    ]);
  });
});

describe('what a rewind reaches', () => {
  test('is the difference between the present branch and the branch of the target', () => {
    fc.assert(
      fc.property(trees, fc.nat(), fc.boolean(), ({ nodes, parents, present }, pick, before) => {
        const target = nodes[pick % nodes.length];
        const wanted = ancestry(parents, before ? target.parent : target.number);
        const reach = reachOf(target, { number: target.number, before }, (number) => nodes[number - 1]);
        const having = (fate) =>
          nodes.filter((each) => fateOf(each, reach) === fate).map(({ number }) => number);
        expect(having('takenBack')).toEqual(sorted(present.filter((number) => !wanted.includes(number))));
        expect(having('broughtBack')).toEqual(sorted(wanted.filter((number) => !present.includes(number))));
      }),
      { seed: 4 },
    );
  });

  test.each([
    ['prompt', 'takenBack'],
    ['rewind', 'takenBack'],
    ['manual', undefined],
  ])('going to a %s checkpoint leaves it %s', (kind, fate) => {
    const target = node(3, { kind });
    expect(
      fateOf(
        target,
        reachOf(target, { number: 3 }, () => undefined),
      ),
    ).toBe(fate);
  });
});
