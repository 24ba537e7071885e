import type { Author, FileState, Position, StepRef } from './api.ts';
import type { Database } from './database.ts';
import type { Owners } from './locks.ts';
import { hashOf, OUTSIDE, sameStep, stepAuthor } from './states.ts';

export interface Step {
  ref: StepRef;
  /** Where the journal stood when it began. */
  position: Position;
  /** What a file tool may write. A step without them can touch anything. */
  paths?: string[];
  /** It runs in the background, while the user is free to work. */
  detached?: boolean;
  /** For files that had unsaved text, the hash of what was on disk: finding that again is no change of the step's. */
  onDisk?: Record<string, string | undefined>;
}

export interface RunningStep extends Step {
  id: number;
  /** Its process died, or its closing capture failed. It stays a suspect until the next scan. */
  dead: boolean;
}

export interface Ending {
  step: RunningStep;
  time: number;
  killed?: boolean;
}

/** Who made a change, given when the file system says it was made. */
export type Authorship = (path: string, state: FileState, dated: number) => Author;

/** The steps that are running, in every process that uses the store. */
export class Steps {
  readonly #db: Database;
  readonly #owners: Owners;
  readonly #open = new Map<number, StepRef>();

  constructor(db: Database, owners: Owners) {
    this.#db = db;
    this.#owners = owners;
  }

  register(step: Step): void {
    const text = JSON.stringify({ ...step, owner: this.#owners.claim() });
    this.#open.set(
      this.#db.transaction('lazy', () => this.#db.run('INSERT INTO steps VALUES (NULL, ?)', text)),
      step.ref,
    );
  }

  all(): RunningStep[] {
    return this.#db.all<{ id: number; step: string }>('SELECT id, step FROM steps').map(({ id, step }) => {
      const { owner, ...rest } = JSON.parse(step) as Step & { owner: string };
      return {
        ...rest,
        id,
        dead: this.#owners.isMine(owner) ? !this.#open.has(id) : !this.#owners.isAlive(owner),
      };
    });
  }

  detach(ref: StepRef): void {
    const sql = "UPDATE steps SET step = json_set(step, '$.detached', json('true')) WHERE id = ?";
    const step = this.all().findLast((running) => sameStep(running.ref, ref));
    if (step) this.#db.transaction('lazy', () => this.#db.run(sql, step.id));
  }

  /** If its closing capture has not removed the step, it counts as dead from here on. */
  stop(ref: StepRef): void {
    for (const [id, open] of this.#open) if (sameStep(open, ref)) this.#open.delete(id);
  }

  remove(steps: RunningStep[]): void {
    for (const { id } of steps) this.#db.run('DELETE FROM steps WHERE id = ?', id);
  }
}

export function authorship(running: RunningStep[], ending?: Ending): Authorship {
  const commands = running.filter((step) => !step.paths);
  return (path, state, dated) => {
    const named = running.filter((step) => step.paths?.includes(path));
    const fileTools = named.filter((step) => !step.dead);
    const hash = hashOf(state);
    if (hash !== undefined && named.some((step) => step.onDisk?.[path] === hash)) return OUTSIDE;
    // A file tool writes its file within milliseconds, so it is not confused with a command that runs meanwhile.
    const writers = fileTools.length > 0 ? fileTools : [...named, ...commands];
    const [writer] = writers;
    if (!writer) return OUTSIDE;
    const answersFor = (step: RunningStep) =>
      step === ending?.step
        ? !ending.killed && Math.floor(dated) <= ending.time
        : !step.dead && !step.detached;
    const suspects = writers.map((step) => step.ref);
    if (!writers.some(answersFor)) return { kind: 'unknown', suspects };
    return writers.length === 1
      ? stepAuthor('step', writer.ref)
      : { kind: 'unknown', suspects, oneOfThem: true };
  };
}
