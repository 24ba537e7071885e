import { LARGEST_FILE } from '../limits.ts';
import { free, type UnpackedPair } from '../packing.ts';
import type { Parts } from '../parts.ts';
import { readFile } from '../scan/read.ts';
import { hashOf } from '../states.ts';
import type { Write, Writing } from './write.ts';

/** Reads back and checks every version that the writes replace or bring back. */
export function versionReader(parts: Parts): Writing['readVersions'] {
  return (writes, deliver) => {
    const files = writes.flatMap((write) => {
      const sizes = [write.before, write.after].flatMap((state) => (state.type === 'file' ? state.size : []));
      return sizes.length > 0 ? { write, size: Math.max(...sizes) } : [];
    });
    return parts.helpers.share('unpack', files, (batch) => ({
      jobs: batch.map(({ write }) => parts.contents.chainPair(hashOf(write.before), hashOf(write.after))),
      absorb(results) {
        for (const [index, { write }] of batch.entries()) {
          const bytes = checked(parts, write, results[index]);
          if (!bytes) continue;
          deliver(write, bytes);
          free(bytes);
        }
      },
    }));
  };
}

function checked({ db, contents }: Parts, { path, before, after }: Write, found?: UnpackedPair) {
  if (before.type === 'file' && !found?.hasBefore) {
    // The present version is still on disk, so a bad copy of it can be mended.
    const file = readFile(path, LARGEST_FILE);
    if ('bytes' in file) db.transaction('durable', () => contents.put(file.bytes));
    contents.read(before.hash, path);
  }
  if (after.type !== 'file') return undefined;
  return found?.after?.length === after.size ? found.after : contents.read(after.hash, path);
}
