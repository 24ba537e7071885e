import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

/** A folder that `fill` fills once, however many test files ask for it. They all hear of its failure. */
export async function oncePerRun(name: string, fill: (folder: string) => Promise<void>) {
  const folder = join(process.env.MULLIGAN_TEST_RUN, name);
  const outcome = `${folder}.outcome`;
  const isFirst = await mkdir(folder, { recursive: true });
  if (isFirst) {
    const failure = await fill(folder).then(() => '', String);
    await writeFile(`${outcome}.new`, failure);
    await rename(`${outcome}.new`, outcome);
  }
  while (!existsSync(outcome)) await setTimeout(100);
  const failure = await readFile(outcome, 'utf8');
  if (failure) throw new Error(failure);
  return folder;
}
