// Turns checkpoints into the rows of the timeline: folds turns, and adds outside edits and the "now" marker.
import type { Status } from '../../src/protocol/state.ts';
import type { ChangeSize, TimelineNode } from '../../src/protocol/timeline.ts';
import { addDetours, type Detour } from './agent-lanes.ts';
import { type Crossing, layOut, type Vertex } from './lanes.ts';

/** What a prompt's steps add up to. */
export interface Turn {
  steps: number;
  failures: number;
  added: number;
  removed: number;
  folded: boolean;
}

export type RunningAgent = Status['agents'][number];

type Entry = { id: string } & (
  | { kind: 'node'; node: TimelineNode; turn?: Turn }
  | { kind: 'outside'; node: TimelineNode; changes: ChangeSize }
  | { kind: 'running'; agent: RunningAgent }
  | { kind: 'now' }
);

export type Row = Entry & { crossing: Crossing; detour?: Detour };

export const nodeId = (number: number) => `node-${number}`;

/** Prompts, manual checkpoints, rewinds and whatever has a name stay in sight as landmarks. */
export const foldsAway = (node: TimelineNode) => node.kind === 'tool' && !node.name;

export function graphRows(
  nodes: readonly TimelineNode[],
  { head, agents }: Pick<Status, 'head' | 'agents'>,
  isFolded: (turn: number) => boolean,
): Row[] {
  const entries: Entry[] = [];
  const vertices: Vertex[] = [];
  const turns = new Map<number | null, Turn>();
  const presentTurns = new Set<number | null>();
  const standIns = new Map<number, string | null>();
  const shownAs = (number: number | null) => {
    if (number === null) return null;
    const standIn = standIns.get(number);
    return standIn === undefined ? nodeId(number) : standIn;
  };
  const add = (entry: Entry, parent: string | null, onBranch: boolean) => {
    entries.push(entry);
    vertices.push({ id: entry.id, parent, onBranch });
    return entry.id;
  };

  for (const node of nodes) {
    // An undo made with no checkpoint before it on its branch hangs from the rewind that it undid.
    const undone = node.rewind?.kind === 'undo' ? node.rewind.to : undefined;
    let parent = shownAs(node.parent ?? undone ?? null);
    const outside = outsideEntry(node);
    if (outside) parent = add(outside, parent, node.onBranch);

    if (node.kind === 'prompt') {
      turns.set(node.number, { steps: 0, failures: 0, added: 0, removed: 0, folded: isFolded(node.number) });
      if (node.onBranch) presentTurns.add(node.number);
    }
    const turn = node.kind === 'tool' ? turns.get(node.turn) : undefined;
    if (turn) count(turn, node, node.onBranch || !presentTurns.has(node.turn));

    if (turn?.folded && foldsAway(node)) standIns.set(node.number, parent);
    else
      add(
        { id: nodeId(node.number), kind: 'node', node, turn: turns.get(node.number) },
        parent,
        node.onBranch,
      );
  }
  let tip = shownAs(head);
  for (const agent of agents) tip = add({ id: `agent-${agent.id}`, kind: 'running', agent }, tip, true);
  if (nodes.length > 0) add({ id: 'now', kind: 'now' }, tip, true);

  const crossings = layOut(vertices);
  const rows = entries.map((entry, index) => ({ ...entry, crossing: crossings[index]! }));
  addDetours(rows);
  return rows;
}

function outsideEntry(node: TimelineNode): Entry | undefined {
  const changes = node.outside;
  return changes?.files ? { id: `outside-${node.number}`, kind: 'outside', node, changes } : undefined;
}

/** Changes that were rewound are no part of what a turn did. */
function count(turn: Turn, step: TimelineNode, stands: boolean): void {
  turn.steps++;
  if (step.failure) turn.failures++;
  if (!stands) return;
  turn.added += step.changes.added;
  turn.removed += step.changes.removed;
}

/** Search results have gaps between them, so no lines join them. */
export function matchRows(nodes: readonly TimelineNode[]): Row[] {
  return nodes.flatMap((node) => {
    const crossing = { lane: node.onBranch ? 0 : 1, from: null, to: [], past: [] };
    const entries = [
      outsideEntry(node) ?? [],
      { id: nodeId(node.number), kind: 'node', node } as const,
    ].flat();
    return entries.map((entry) => ({ ...entry, crossing }));
  });
}
