// npm run package [-- --target <platform>|all]
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ensureDependencies, readJson } from './lib/dependencies.mjs';
import { root } from './lib/places.mjs';
import { hostTarget } from './lib/ripgrep.mjs';
import { main, ScriptError } from './lib/run.mjs';
import { packageExtension } from './lib/vsix.mjs';

const TARGETS = ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64', 'win32-x64', 'win32-arm64'];
const MAX_MEGABYTES = 8;

await main(async () => {
  const { values } = parseArgs({
    options: { target: { type: 'string', multiple: true, default: [hostTarget] } },
  });
  const targets = values.target.flatMap((target) => (target === 'all' ? TARGETS : target));
  const unknown = targets.find((target) => !TARGETS.includes(target));
  if (unknown !== undefined)
    throw new ScriptError(`There is no target "${unknown}". Choose from ${TARGETS.join(', ')} or all.`);

  ensureDependencies();
  const { name, version } = readJson(root, 'package.json');
  for (const target of targets) {
    const file = `${name}-${target}-${version}.vsix`;
    await packageExtension(join(root, file), target);
    const megabytes = (await stat(join(root, file))).size / 1e6;
    console.log(`${file}  ${megabytes.toFixed(2)} MB`);
    if (megabytes >= MAX_MEGABYTES) throw new ScriptError(`${file} must stay under ${MAX_MEGABYTES} MB.`);
  }
});
