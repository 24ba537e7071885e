import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from './dependencies.mjs';
import { cacheFolder, root } from './places.mjs';
import { npm } from './run.mjs';

export const hostTarget = `${process.platform}-${process.arch}`;

/** The path of ripgrep for a platform. npm installs only this machine's, so another's is fetched to the cache. */
export function ripgrepFor(target) {
  const name = `@vscode/ripgrep-${target}`;
  const binary = join('node_modules', name, 'bin', target.startsWith('win32') ? 'rg.exe' : 'rg');
  if (existsSync(join(root, binary))) return join(root, binary);

  const { version } = readJson(root, 'node_modules/@vscode/ripgrep/package.json');
  const folder = join(cacheFolder(), `ripgrep-${target}-${version}`);
  if (!existsSync(join(folder, binary))) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies: { [name]: version } }));
    // --force, because the package is marked as being for another platform.
    npm(['install', '--force', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], {
      cwd: folder,
    });
  }
  return join(folder, binary);
}
