// The ways a user gets Mulligan out of a clone: the command line's package, a .vsix and `npm start`.
import { execFile } from 'node:child_process';
import { cp, mkdtemp, readdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { call, say, startStandIn } from '../support/stand-in/index.ts';
import { tempWorkspace } from '../support/tree.ts';

const run = promisify(execFile);
const newFolder = () => mkdtemp(join(homedir(), 'install-'));
let clone;

beforeAll(async () => {
  clone = await newFolder();
  const generated = /^(\.git|node_modules|dist|test-results|.*\.(vsix|tgz))$/;
  await cp(root, clone, { recursive: true, filter: (path) => !generated.test(relative(root, path)) });
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Copy']])
    await run('git', args, { cwd: clone });
  await symlink(join(root, 'node_modules'), join(clone, 'node_modules'));
});

async function install(source: string) {
  const prefix = await newFolder();
  await run('npm', ['install', '--global', '--prefix', prefix, '--prefer-offline', '--no-audit', source], {
    cwd: prefix,
  });
  return prefix;
}

async function expectTurnAndRewind(installation: string) {
  const api = await startStandIn();
  onTestFinished(() => api.close());
  const { root: cwd, read } = tempWorkspace({ 'notes.txt': 'keep the needle\n' });
  const env = { ...process.env, ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey };
  const mulligan = (...args) => run(join(installation, 'bin/mulligan'), args, { cwd, env });

  api.reply(
    call('Grep', { pattern: 'needle' }),
    call('Bash', { command: 'rm notes.txt' }),
    say('Removed it.'),
  );
  const { stdout } = await mulligan('run', 'Remove the notes', '--permission-mode', 'bypassPermissions');
  expect(stdout).toContain('Removed it.');
  expect(api.requests[1].lastText).toContain('notes.txt');
  expect(await readdir(cwd)).toEqual([]);

  await mulligan('rewind', '1', '--yes');
  expect(read('notes.txt')).toBe('keep the needle\n');
  expect(api.rejections).toEqual([]);
}

test('installed from a packed tarball, it runs a turn and a rewind', async () => {
  await run('npm', ['pack'], { cwd: clone });
  const tarball = (await readdir(clone)).find((name) => name.endsWith('.tgz'));
  const installation = await install(join(clone, tarball));
  expect(await readdir(join(installation, 'lib/node_modules/mulligan/dist'))).not.toContain('rg');
  await expectTurnAndRewind(installation);
});

test('installed from a git URL, it runs a turn and a rewind', { timeout: 900_000 }, async () => {
  await expectTurnAndRewind(await install(`git+${pathToFileURL(clone).href}`));
});

test('a package for another platform holds only that ripgrep, and no source', async () => {
  await run('npm', ['run', 'package', '--', '--target', 'win32-arm64'], { cwd: clone });
  const vsix = join(
    clone,
    (await readdir(clone)).find((name) => name.includes('win32-arm64')),
  );
  // A zip file stores its names uncompressed.
  const names = await readFile(vsix, 'latin1');
  expect(new Set(names.match(/extension\/dist\/rg(\.exe)?/g))).toEqual(new Set(['extension/dist/rg.exe']));
  expect(/extension\/(src|test|node_modules)\//.test(names)).toBe(false);
  expect((await stat(vsix)).size).toBeLessThan(8e6);
});

test('an unknown platform is refused, with the choices', async () => {
  await expect(run('npm', ['run', 'package', '--', '--target', 'amiga'], { cwd: clone })).rejects.toThrow(
    /no target "amiga".*linux-x64/,
  );
});

test('`npm start` hands a desktop VS Code the built extension and a copy of the sample', async () => {
  const bin = await newFolder();
  const script = `#!/bin/sh\nprintf '%s\\n' "$@" "$MULLIGAN_SAMPLE" > "$0.log"\n`;
  await writeFile(join(bin, 'code'), script, { mode: 0o755 });
  const env = { ...process.env, PATH: bin + delimiter + process.env.PATH, MULLIGAN_CACHE: await newFolder() };
  await run('npm', ['start'], { cwd: clone, env });

  const [, extension, project, sample] = (await readFile(join(bin, 'code.log'), 'utf8')).split('\n');
  expect(extension).toBe(`--extensionDevelopmentPath=${clone}`);
  expect(await readdir(join(clone, 'dist'))).toEqual(
    expect.arrayContaining(['extension.js', 'webview.js', 'rg']),
  );
  expect(sample).toBe(project);
  expect(project.startsWith(env.MULLIGAN_CACHE)).toBe(true);
  expect(await readdir(project)).toContain('rounds');
});
