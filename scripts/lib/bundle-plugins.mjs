// The source runs unbundled too, so it names workers and data files by their places in the checkout.
// These plugins point those names at the flat output folder.
import { copyFile, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';

const WORKER_URL = /new URL\(\s*'(?:[^']*\/)?([^'/]+\.worker)\.ts',\s*import\.meta\.url,?\s*\)/g;
const DATA_FILE = /import\.meta\.resolve\(\s*'([^']+)',?\s*\)/g;
const besideBundle = (name) => `new URL('./${name}', import.meta.url)`;

/** @returns {import('esbuild').Plugin} */
export function sourceUrls(outdir, onDataFile) {
  return {
    name: 'source-urls',
    setup(build) {
      build.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
        const source = await readFile(path, 'utf8');
        for (const [, specifier] of source.matchAll(DATA_FILE)) {
          const file = await build.resolve(specifier, {
            kind: 'import-statement',
            resolveDir: join(path, '..'),
          });
          if (file.errors.length > 0)
            return { errors: [{ text: `${path} needs the missing file ${specifier}` }] };
          await copyFile(file.path, join(outdir, basename(specifier)));
          onDataFile(file.path);
        }
        const contents = source
          .replace(WORKER_URL, (_, name) => besideBundle(`${name}.js`))
          .replace(DATA_FILE, (_, specifier) => `${besideBundle(basename(specifier))}.href`);
        return { contents, loader: 'ts' };
      });
    },
  };
}

/** @returns {import('esbuild').Plugin} */
export function bundledRipgrep(outdir, binary) {
  return {
    name: 'bundled-ripgrep',
    setup(build) {
      build.onLoad({ filter: /@vscode[\\/]ripgrep[\\/]lib[\\/]index\.js$/ }, async () => {
        await copyFile(binary, join(outdir, basename(binary)));
        return {
          contents: `import { fileURLToPath } from 'node:url';
            export const rgPath = fileURLToPath(${besideBundle(basename(binary))});`,
        };
      });
    },
  };
}
