import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { sourceUrls } from '../../scripts/lib/bundle-plugins.mjs';

const SOURCE = path.resolve(import.meta.dirname, '../../src/store');

/** Bundles the store as the product's build does, so that a start does not include stripping types. */
export async function bundleStore(outdir: string, alongside: string[] = []): Promise<string> {
  fs.writeFileSync(path.join(outdir, 'package.json'), '{ "type": "module" }');
  await build({
    entryPoints: ['open.ts', 'store.worker.ts', 'helpers/helper.worker.ts', ...alongside].map((file) =>
      path.resolve(SOURCE, file),
    ),
    entryNames: '[name]',
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
    banner: {
      js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
    },
    plugins: [sourceUrls(outdir, () => undefined)],
  });
  return path.join(outdir, 'open.js');
}
