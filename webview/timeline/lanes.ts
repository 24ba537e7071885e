// Lays a tree of checkpoints out in lanes, as a commit graph does. Lane 0 is the present branch.

/** Lanes past this many are drawn on top of the last one, so the rail never crowds out the labels. */
export const MAX_LANES = 4;

export interface Vertex {
  id: string;
  /** May name a vertex on a page that is not loaded; its line then runs off the top. */
  parent: string | null;
  onBranch: boolean;
}

/** The lines that cross one row, each named by its lane. */
export interface Crossing {
  lane: number;
  /** Where the line from the parent enters at the top of the row. */
  from: number | null;
  /** Where the lines to the children leave at the bottom. */
  to: number[];
  /** Lines of other branches that run straight past. */
  past: number[];
}

const drawn = (lane: number) => Math.min(lane, MAX_LANES - 1);
const allDrawn = (lanes: number[]) => [...new Set(lanes.map(drawn))];

/** Takes vertices oldest first. Works from the newest, so loading an earlier page moves no line on screen. */
export function layOut(vertices: readonly Vertex[]): Crossing[] {
  const awaited: (string | null)[] = [null];
  const crossings: Crossing[] = [];

  for (const { id, parent, onBranch } of vertices.toReversed()) {
    const to: number[] = [];
    const past: number[] = [];
    awaited.forEach((waitsFor, lane) => {
      if (waitsFor !== null) (waitsFor === id ? to : past).push(lane);
    });

    const lane = onBranch ? 0 : (to.find((child) => child > 0) ?? freeLane(awaited));
    for (const child of to) awaited[child] = null;

    // Siblings share one line up to their parent, so many rewinds to one checkpoint need only two lanes.
    const shared = parent === null || onBranch ? -1 : awaited.indexOf(parent);
    if (shared < 0) awaited[lane] = parent;
    const from = parent === null ? null : drawn(shared < 0 ? lane : shared);
    crossings.push({ lane: drawn(lane), from, to: allDrawn(to), past: allDrawn(past) });
  }
  return crossings.reverse();
}

function freeLane(awaited: readonly (string | null)[]): number {
  const free = awaited.indexOf(null, 1);
  return free < 0 ? awaited.length : free;
}
