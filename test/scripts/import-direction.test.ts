import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';

const LAYERS =
  'editor cli app agent tools permissions customize model session store text platform protocol'.split(' ');

/** Lints the files with the project's rules, and returns those with a forbidden import. */
function refused(files: Record<string, string>) {
  const project = mkdtempSync(join(process.env.HOME, 'lint-'));
  const { options: _typeAware, ...config } = JSON.parse(readFileSync(join(root, '.oxlintrc.json'), 'utf8'));
  for (const [path, text] of Object.entries({ ...files, '.oxlintrc.json': JSON.stringify(config) })) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), text);
  }
  const oxlint = join(root, 'node_modules/oxlint/bin/oxlint');
  const { stdout } = spawnSync(process.execPath, [oxlint, '--format=json'], {
    cwd: project,
    encoding: 'utf8',
  });
  return JSON.parse(stdout)
    .diagnostics.filter(({ code }) => code.includes('no-restricted-imports'))
    .map(({ filename }) => filename)
    .sort();
}

const importing = (specifier) => `import { x } from '${specifier}';\nexport const y = x;\n`;

test('every folder of src is a layer', () => {
  const folders = readdirSync(join(root, 'src')).filter((name) => !name.endsWith('.ts'));
  expect(LAYERS).toEqual(expect.arrayContaining(folders));
});

test('a layer may import those below it and none above', () => {
  const pairs = LAYERS.flatMap((from) =>
    LAYERS.map((to) => ({ from, to, file: `src/${from}/deep/${to}.ts` })),
  );
  const upward = pairs.filter(({ from, to }) => LAYERS.indexOf(to) < LAYERS.indexOf(from));
  const files = Object.fromEntries(pairs.map(({ to, file }) => [file, importing(`../../${to}/x.ts`)]));
  expect(refused(files)).toEqual(upward.map(({ file }) => file).sort());
});

test('types and lazy imports follow the same direction', () => {
  const files = {
    'src/store/lazy.ts': `export const app = await import('../app/x.ts');`,
    'src/store/type.ts': `import type { X } from '../app/x.ts';\nexport type Y = X;`,
  };
  expect(refused(files)).toEqual(Object.keys(files));
});

test('only the editor layer and the entry point import vscode', () => {
  const files = ['src/extension.ts', 'src/editor/a.ts', 'src/app/a.ts', 'webview/a.ts'];
  expect(refused(Object.fromEntries(files.map((file) => [file, importing('vscode')])))).toEqual(
    files.slice(2),
  );
});

test('the webview shares only the protocol with the host', () => {
  expect(
    refused({
      'webview/chat/library.ts': importing('lit'),
      'webview/chat/node.ts': importing('node:path'),
      'webview/chat/platform.ts': importing('../../src/platform/errors.ts'),
      'webview/chat/protocol.ts': importing('../../src/protocol/chat.ts'),
    }),
  ).toEqual(['webview/chat/node.ts', 'webview/chat/platform.ts']);
});
