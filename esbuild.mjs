// Bundles the extension, the command line, their workers and the panel into one flat folder.
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { bundledRipgrep, sourceUrls } from './scripts/lib/bundle-plugins.mjs';
import { ensureDependencies } from './scripts/lib/dependencies.mjs';
import { thirdPartyNotices } from './scripts/lib/notices.mjs';
import { root } from './scripts/lib/places.mjs';
import { hostTarget, ripgrepFor } from './scripts/lib/ripgrep.mjs';
import { main, ScriptError } from './scripts/lib/run.mjs';

const DIST = join(root, 'dist');
const PROGRAMS = { extension: 'src/extension.ts', cli: 'src/cli/main.ts' };

/**
 * @param {object} options
 * @param {string} [options.outdir]
 * @param {string} [options.target] The platform whose ripgrep is included, or `npm` to leave that to the installer.
 * @param {('extension' | 'cli' | 'webview')[]} [options.parts]
 * @param {boolean} [options.debug] Source maps, and no minifying.
 */
export async function build({
  outdir = DIST,
  target = hostTarget,
  parts = ['extension', 'cli', 'webview'],
  debug = false,
} = {}) {
  // Chunks are named by their contents, so old ones would pile up. Another folder is not ours to empty.
  if (outdir === DIST) await rm(DIST, { recursive: true, force: true });
  await mkdir(outdir, { recursive: true });
  const included = [];
  const shared = {
    absWorkingDir: root,
    outdir,
    bundle: true,
    format: 'esm',
    minify: !debug,
    sourcemap: debug,
    legalComments: 'none',
    metafile: true,
    logLevel: 'silent',
  };
  const programs = Object.entries(PROGRAMS).filter(([name]) => parts.includes(name));
  const bundles = [
    programs.length > 0 && {
      entryPoints: Object.fromEntries([...programs, ...(await workers())]),
      platform: 'node',
      target: 'node22',
      // Some packages' CommonJS builds hide their imports from a bundler.
      mainFields: ['module', 'main'],
      // Keeps `await import()` lazy.
      splitting: true,
      external: ['vscode', 'bufferutil', 'utf-8-validate', ...(target === 'npm' ? ['@vscode/ripgrep'] : [])],
      // What CommonJS packages expect to find.
      banner: {
        js: "import{createRequire as __requireFrom}from'node:module';const require=__requireFrom(import.meta.url);",
      },
      define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
      plugins: [
        sourceUrls(outdir, (file) => included.push(file)),
        ...(target === 'npm' ? [] : [bundledRipgrep(outdir, ripgrepFor(target))]),
      ],
    },
    parts.includes('webview') && {
      entryPoints: { webview: 'webview/main.ts' },
      platform: 'browser',
      target: 'es2023',
      splitting: true,
      chunkNames: 'webview-[name]-[hash]',
      assetNames: '[name]',
      loader: { '.ttf': 'file' },
    },
  ];
  for (const inputs of await Promise.all(
    bundles.filter(Boolean).map((each) => bundle({ ...shared, ...each })),
  )) {
    included.push(...inputs);
  }
  await writeFile(join(outdir, 'ThirdPartyNotices.txt'), thirdPartyNotices(included));
}

async function workers() {
  const files = await readdir(join(root, 'src'), { recursive: true });
  return files
    .filter((file) => file.endsWith('.worker.ts'))
    .map((file) => [basename(file, '.ts'), join('src', file)]);
}

/** Returns the files that went into the bundle. */
async function bundle(options) {
  const esbuild = await import('esbuild');
  const describe = async (messages, kind) => (await esbuild.formatMessages(messages, { kind })).join('');
  try {
    const { metafile, warnings } = await esbuild.build(options);
    if (warnings.length > 0) console.warn(await describe(warnings, 'warning'));
    return Object.keys(metafile.inputs).map((input) => input.replace(/^\(disabled\):/, ''));
  } catch (error) {
    if (!error.errors) throw error;
    const files = new Set(error.errors.map(({ location }) => location?.file ?? 'an entry point'));
    throw new ScriptError(
      `The build broke in ${[...files].join(', ')}:\n\n${await describe(error.errors, 'error')}`,
    );
  }
}

if (process.argv[1] === import.meta.filename) {
  await main(async () => {
    const { values } = parseArgs({
      options: {
        outdir: { type: 'string' },
        target: { type: 'string' },
        only: { type: 'string', multiple: true },
        debug: { type: 'boolean' },
      },
    });
    ensureDependencies();
    await build({ ...values, outdir: values.outdir && resolve(values.outdir), parts: values.only });
  });
}
