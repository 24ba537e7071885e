// npm run bench                       every test/bench/*.bench.ts
// npm run bench -- <name> [args…]     one of them
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ensureDependencies } from './lib/dependencies.mjs';
import { root } from './lib/places.mjs';
import { ensureNode, withOnPath } from './lib/programs.mjs';
import { main, run, ScriptError } from './lib/run.mjs';

const FOLDER = join(root, 'test', 'bench');
const SUFFIX = '.bench.ts';

await main(async () => {
  const [chosen, ...args] = process.argv.slice(2);
  const names = readdirSync(FOLDER)
    .filter((file) => file.endsWith(SUFFIX))
    .map((file) => basename(file, SUFFIX));
  if (chosen && !names.includes(chosen))
    throw new ScriptError(`There is no benchmark "${chosen}". Choose from ${names.join(', ')}.`);

  ensureDependencies();
  const node = await ensureNode();
  for (const name of chosen ? [chosen] : names) {
    console.log(`\n${name}`);
    const flags = ['--disable-warning=ExperimentalWarning', '--expose-gc'];
    run(node, [...flags, join(FOLDER, name + SUFFIX), ...args], { env: withOnPath(node) });
  }
});
