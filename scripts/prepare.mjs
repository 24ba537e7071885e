// npm runs this before it packs the command line, and when it installs it from a git URL.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build } from '../esbuild.mjs';
import { ensureDependencies } from './lib/dependencies.mjs';
import { root } from './lib/places.mjs';
import { main } from './lib/run.mjs';

await main(async () => {
  ensureDependencies();
  // A tarball may be installed on any platform. An install from git is built where it will run.
  await build(['pack', 'publish'].includes(process.env.npm_command) ? { target: 'npm' } : {});
  unlinkTemporaryClone();
});

/**
 * `npm install --global <git URL>` links its temporary clone where the package belongs, unpacks through that link and
 * then deletes the clone, which leaves nothing installed. A real folder in the link's place gets the package.
 */
function unlinkTemporaryClone() {
  const { _PACOTE_NO_PREPARE_: isGitInstall, npm_config_global_prefix: prefix } = process.env;
  if (!isGitInstall || !prefix) return;
  const place = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'mulligan');
  if (!existsSync(place) || !lstatSync(place).isSymbolicLink() || realpathSync(place) !== root) return;
  unlinkSync(place);
  mkdirSync(place);
}
