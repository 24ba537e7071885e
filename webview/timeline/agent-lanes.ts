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

  for (const group of groups) {
    const taken = group.flatMap(({ crossing: { lane, from, to, past } }) => [
      lane,
      from ?? 0,
      ...to,
      ...past,
    ]);
    const base = Math.max(...taken) + 1;
    const laneOf = (index: number) => index % MAX_AGENT_LANES;
    const all = group.slice(0, MAX_AGENT_LANES).map((_, index) => index);
    let lanes = all;
    group.forEach((row, index) => {
      const above = lanes;
      // The lane of a subagent that is still running ends at its marker.
      if (row.kind === 'running')
        lanes = all.filter((lane) => group.some((_, later) => later > index && laneOf(later) === lane));
      row.detour = {
        base,
        own: laneOf(index),
        above,
        below: lanes,
        leaves: index === 0,
        rejoins: index === group.length - 1,
      };
    });
  }
}
