import type { TimelineNode } from '../../../src/protocol/timeline.ts';

/** A step on the present branch that follows the one before it and changed nothing. */
export function node(number: number, fields: Partial<TimelineNode> = {}): TimelineNode {
  return {
    number,
    parent: number > 1 ? number - 1 : null,
    kind: 'tool',
    turn: 1,
    onBranch: true,
    time: Date.now(),
    label: `Step ${number}`,
    changes: { files: 0, added: 0, removed: 0, paths: [] },
    files: 'saved',
    ...fields,
  };
}

export function changed(path: string, added: number, removed = 0) {
  return { files: 1, added, removed, paths: [path] };
}
