import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cacheFolder } from '../../../scripts/lib/places.mjs';

const PACKAGE = 'linux-source-6.1';
const TARBALL = `/usr/src/${PACKAGE}.tar.xz`;

/** The standard trees, by their place in the Linux source: 562, 8,869 and 78,599 files. */
export const LINUX_TREES = { kernel: 'kernel', documentation: 'Documentation', linux: '.' };

/** Debian's Linux source, unpacked once into the user's cache. It is shared: change only a `scratchCopy`. */
export function linuxTree(): string {
  const tree = path.join(cacheFolder(), 'trees', 'linux');
  if (fs.existsSync(tree)) return tree;
  if (!fs.existsSync(TARBALL)) throw new Error(`Install Debian's ${PACKAGE}, or name another tree.`);
  fs.mkdirSync(path.dirname(tree), { recursive: true });
  const unpacked = fs.mkdtempSync(`${tree}-`);
  execFileSync('tar', ['-xf', TARBALL, '-C', unpacked, '--strip-components=1']);
  // Debian ends it with two lines that ignore everything.
  const rules = path.join(unpacked, '.gitignore');
  fs.writeFileSync(rules, fs.readFileSync(rules, 'utf8').replace('/*\n!/debian/\n', ''));
  fs.renameSync(unpacked, tree);
  return tree;
}

/** One of `LINUX_TREES` by name, or any folder. */
export function treeNamed(name: string): string {
  return name in LINUX_TREES ? path.join(linuxTree(), LINUX_TREES[name]) : path.resolve(name);
}

/** An empty folder that goes when the process ends. It is in the cache, as the temporary folder may be in memory. */
export function scratchFolder(): string {
  fs.mkdirSync(cacheFolder(), { recursive: true });
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(cacheFolder(), 'scratch-')));
  process.on('exit', () => execFileSync('rm', ['-rf', folder]));
  return folder;
}

export function scratchCopy(tree: string): string {
  const copy = path.join(scratchFolder(), 'workspace');
  execFileSync('cp', ['-a', tree, copy]);
  return copy;
}
