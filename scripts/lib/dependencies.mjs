import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './places.mjs';
import { npm } from './run.mjs';

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** Installs the locked packages unless they are all there. Scripts import none of them before this has run. */
export function ensureDependencies() {
  const isInstalled = ([path, { version, optional }]) =>
    !path ||
    optional ||
    (existsSync(join(root, path, 'package.json')) &&
      readJson(root, path, 'package.json').version === version);
  if (Object.entries(readJson(root, 'package-lock.json').packages).every(isInstalled)) return;
  console.log('Installing dependencies…');
  // Here in the checkout, also when `npm install --global` is what started this.
  npm([
    'install',
    '--no-save',
    '--global=false',
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  ]);
}
