// One temporary folder for the whole test run. It holds the builds and each test file's home directory.
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cacheFolder } from '../../scripts/lib/places.mjs';

export default async function setup() {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'mulligan-')));
  process.env.MULLIGAN_TEST_RUN = folder;
  // Pinned now, because it is found through the home directory that the tests replace.
  process.env.MULLIGAN_CACHE = cacheFolder();
  return () => rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
