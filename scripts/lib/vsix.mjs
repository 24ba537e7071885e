import { execFile } from 'node:child_process';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from '../../esbuild.mjs';
import { root } from './places.mjs';
import { hostTarget } from './ripgrep.mjs';
import { ScriptError } from './run.mjs';

/** Builds the extension for one platform and writes it to `file`. The checkout's dist/ is left alone. */
export async function packageExtension(file, target = hostTarget) {
  const stage = await mkdtemp(join(tmpdir(), 'mulligan-package-'));
  try {
    await build({ outdir: join(stage, 'dist'), target });
    const { listFiles, PackageManager } = await import('@vscode/vsce');
    const shipped = await listFiles({ cwd: root, packageManager: PackageManager.None });
    for (const path of ['.vscodeignore', ...shipped.filter((each) => !each.startsWith('dist/'))]) {
      await cp(join(root, path), join(stage, path));
    }
    await zipExtension(stage, file, ['--target', target]);
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}

/** Packs a folder that is already built. */
export async function zipExtension(cwd, file, flags) {
  const args = ['package', '--out', file, ...flags];
  const options = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links'];
  try {
    await promisify(execFile)(
      process.execPath,
      [join(root, 'node_modules/@vscode/vsce/vsce'), ...args, ...options],
      { cwd },
    );
  } catch (error) {
    throw new ScriptError(`The extension could not be packaged:\n${error.stderr || error.message}`);
  }
}
