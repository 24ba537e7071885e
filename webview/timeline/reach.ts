// Which checkpoints a rewind would take back, and which it would bring back from another branch.
import type { Point, TimelineNode } from '../../src/protocol/timeline.ts';

export interface Reach {
  /** The present branch is kept up to and including this number. */
  keptUpTo: number;
  broughtBack: ReadonlySet<number>;
}

type Fate = 'takenBack' | 'broughtBack';

/** Whether the point lies ahead of what its node did. Prompts and rewinds are checkpointed before they happen. */
export function isAhead(node: TimelineNode, point: Point): boolean {
  return node.kind === 'tool' ? point.before === true : node.kind !== 'manual';
}

export function reachOf(
  target: TimelineNode,
  point: Point,
  find: (number: number) => TimelineNode | undefined,
): Reach {
  const ahead = isAhead(target, point);
  const broughtBack = new Set<number>();
  if (target.onBranch) return { keptUpTo: target.number - (ahead ? 1 : 0), broughtBack };

  if (!ahead) broughtBack.add(target.number);
  let fork = target.parent;
  // Numbers grow along a branch, so an ancestor that is not loaded still bounds what is kept.
  while (fork !== null) {
    const ancestor = find(fork);
    if (!ancestor || ancestor.onBranch) break;
    broughtBack.add(fork);
    fork = ancestor.parent;
  }
  return { keptUpTo: fork ?? -1, broughtBack };
}

export function fateOf(node: TimelineNode, reach: Reach): Fate | undefined {
  if (node.onBranch) return node.number > reach.keptUpTo ? 'takenBack' : undefined;
  return reach.broughtBack.has(node.number) ? 'broughtBack' : undefined;
}
