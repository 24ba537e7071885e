// Subagents leave the rail for a lane of their own and rejoin it. Those that ran together are side by side.
import type { Crossing } from './lanes.ts';
import type { TimelineNode } from '../../src/protocol/timeline.ts';

/** More subagents than this take turns in the lanes. */
const MAX_AGENT_LANES = 3;

export interface Detour {
  /** The first lane that the branches leave free. */
  base: number;
  /** This row's subagent, counted from `base`. */
  own: number;
  /** The lanes that cross the top half of the row, and the bottom half. */
  above: number[];
  below: number[];
  leaves: boolean;
  rejoins: boolean;
}

interface Row {
  kind: string;
  node?: TimelineNode;
  agent?: { id: string };
  crossing: Crossing;
  detour?: Detour;
}

const isAgent = ({ kind, node }: Row) => kind === 'running' || (kind === 'node' && node?.agent !== undefined);

function ranWith(earlier: Row, row: Row): boolean {
  if (!earlier.node || !row.node) return earlier.kind === row.kind;
  // Only the first call of a reply carries its cost.
  return row.node.parent === earlier.node.number && row.node.cost === undefined;
}

/** Gives each subagent's row its `detour`. */
export function addDetours(rows: readonly Row[]): void {
  const groups: Row[][] = [];
  rows.forEach((row, index) => {
    if (!isAgent(row)) return;
    const [group, earlier] = [groups.at(-1), rows[index - 1]];
    if (earlier && group?.at(-1) === earlier && ranWith(earlier, row)) group.push(row);
    else groups.push([row]);
  });

  // A subagent in the background has a node and a live row, which keep one lane and so one colour.
  const laneOf = new Map<string | undefined, number>();
  for (const group of groups) {
    const taken = group.flatMap(({ crossing: { lane, from, to, past } }) => [
      lane,
      from ?? 0,
      ...to,
      ...past,
    ]);
    const base = Math.max(...taken) + 1;
    const owns = group.map(({ node, agent = node?.agent }, index) => {
      const own = laneOf.get(agent?.id) ?? index % MAX_AGENT_LANES;
      laneOf.set(agent?.id, own);
      return own;
    });
    const all = [...new Set(owns)];
    let lanes = all;
    group.forEach((row, index) => {
      const above = lanes;
      // The lane of a subagent that is still running ends at its marker.
      if (row.kind === 'running') lanes = all.filter((lane) => owns.includes(lane, index + 1));
      row.detour = {
        base,
        own: owns[index]!,
        above,
        below: lanes,
        leaves: index === 0,
        rejoins: index === group.length - 1,
      };
    });
  }
}
