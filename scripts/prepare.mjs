// npm runs this before it packs the command line, and when it installs it from a git URL.
import { build } from '../esbuild.mjs';
import { ensureDependencies } from './lib/dependencies.mjs';
import { main } from './lib/run.mjs';

await main(async () => {
  ensureDependencies();
  await build({ target: 'npm' });
});
