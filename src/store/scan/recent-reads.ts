import type { FileState } from '../api.ts';
import { sameState } from '../states.ts';
import type { Sighting } from './sighting.ts';
import { isTooRecent } from './stamps.ts';

const REMEMBERED = 20_000;

function stampOf({ ctime, mtime, size, inode, mode, verdict }: Sighting): string {
  return `${ctime} ${mtime} ${size} ${inode} ${mode} ${verdict}`;
}

/** Changed files that were read a short while ago. It spares a preview, and then its restore, reading them again. */
export class RecentReads {
  readonly #reads = new Map<string, { stamp: string; state: FileState }>();

  /** `readAfter` is a time before the file was read. */
  add(sighting: Sighting, state: FileState, readAfter: number): void {
    if (this.#reads.size >= REMEMBERED) this.#reads.clear();
    if (state.type !== 'file' || isTooRecent(sighting.ctime, sighting.mtime, readAfter)) return;
    this.#reads.set(sighting.path, { stamp: stampOf(sighting), state });
  }

  /** Whether the file is known still to be in `state`. */
  confirms(sighting: Sighting, state: FileState | undefined): boolean {
    const read = state && this.#reads.get(sighting.path);
    return (
      read !== undefined &&
      state !== undefined &&
      read.stamp === stampOf(sighting) &&
      sameState(read.state, state)
    );
  }
}
