// A scene is written as the agent would live it: it yields a call and gets the result back. Nothing is kept between
// requests. Each one replays the scene against the results so far, so the demo goes on from wherever a rewind leaves it.
import type { CallResult } from './transcript.ts';

export interface Line {
  say: string;
  call?: { name: string; input: Record<string, unknown> };
}

/** Returns what it says last, unless it is part of a larger scene. */
export type Scene<Result = string> = Generator<Line, Result, CallResult>;

/** Ends the scene with these words. */
export class Interruption extends Error {}

export function nextLine(scene: Scene, results: CallResult[]): Line {
  try {
    let step = scene.next();
    for (const result of results) if (!step.done) step = scene.next(result);
    return step.done ? { say: step.value } : step.value;
  } catch (error) {
    if (error instanceof Interruption) return { say: error.message };
    throw error;
  }
}

/** A call that the scene cannot do without. */
export function* must(say: string, name: string, input: Record<string, unknown>): Scene {
  const { text, failed } = yield { say, call: { name, input } };
  if (!failed) return text;
  throw new Interruption(
    `That ${name} call did not go through, and a script cannot think of another way. Send a message to try again, or go back to an earlier step on the timeline.`,
  );
}

export const read = (say: string, path: string) => must(say, 'Read', { file_path: path });

export const edit = (say: string, path: string, from: string, to: string) =>
  must(say, 'Edit', { file_path: path, old_string: from, new_string: to });
