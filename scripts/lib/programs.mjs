// Finds the programs that the scripts need, and fetches those that are missing where that can be done.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { cacheFolder } from './places.mjs';
import { ScriptError, succeeds } from './run.mjs';

const CODE_SERVER = 'code-server=4.114';
const isWindows = process.platform === 'win32';

/** The first candidate that is a program: a name on the PATH, or a full path. */
async function find(...candidates) {
  const { default: which } = await import('which');
  return candidates
    .filter(Boolean)
    .map((candidate) => which.sync(candidate, { nothrow: true }))
    .find(Boolean);
}

/** `environment` with the folder of `program` first on its PATH. */
export function withOnPath(program, environment = process.env) {
  const name = Object.keys(environment).find((key) => key.toUpperCase() === 'PATH') ?? 'PATH';
  return { ...environment, [name]: `${dirname(program)}${delimiter}${environment[name] ?? ''}` };
}

export function findDesktopEditor() {
  const inApp = 'Applications/Visual Studio Code.app/Contents/Resources/app/bin/code';
  const onWindows = 'Microsoft VS Code/bin/code.cmd';
  const { LOCALAPPDATA = '', ProgramFiles = '' } = process.env;
  const usual = {
    darwin: [join('/', inApp), join(homedir(), inApp)],
    win32: [join(LOCALAPPDATA, 'Programs', onWindows), join(ProgramFiles, onWindows)],
    linux: ['/usr/share/code/bin/code', '/snap/bin/code'],
  };
  return find('code', ...(usual[process.platform] ?? []));
}

/** The folder of a conda-forge install of code-server, if one can be had. */
export async function ensureCodeServer() {
  const home = process.env.MULLIGAN_CODE_SERVER ?? join(cacheFolder(), 'code-server');
  // A package's record is written after its files, so an interrupted install has none.
  const records = join(home, 'conda-meta');
  const isInstalled = () =>
    existsSync(records) && readdirSync(records).some((name) => name.startsWith('code-server-'));
  if (isInstalled()) return home;
  if (process.env.MULLIGAN_CODE_SERVER)
    throw new ScriptError(`MULLIGAN_CODE_SERVER names ${home}, which holds no code-server from conda-forge.`);

  const conda = !isWindows && (await find('micromamba', process.env.MAMBA_EXE, 'mamba', 'conda'));
  if (!conda) return undefined;
  console.log(`Fetching code-server from conda-forge into ${home}…`);
  rmSync(home, { recursive: true, force: true });
  succeeds(conda, [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    home,
    '--override-channels',
    '-c',
    'conda-forge',
    CODE_SERVER,
  ]);
  return isInstalled() ? home : undefined;
}

/** A Node that has node:sqlite and runs TypeScript: code-server's, which its extension host runs on, or else this one. */
export async function ensureNode(codeServer) {
  if (codeServer) return join(codeServer, 'bin/node');
  if (process.features.typescript) return process.execPath;
  const fetched = await ensureCodeServer();
  if (fetched) return join(fetched, 'bin/node');
  throw new ScriptError(
    `This needs Node 22.18 or later, or micromamba to fetch it with. This is Node ${process.versions.node}.`,
  );
}

/** The path of Chromium or Chrome, if one can be had. */
export async function ensureChromium() {
  const look = () =>
    find(
      process.env.MULLIGAN_CHROMIUM,
      'chromium',
      'chromium-browser',
      'google-chrome',
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      '/Applications/Chromium.app/Contents/MacOS/Chromium',
    );
  if (!(await look()) && process.getuid?.() === 0 && (await find('apt-get'))) {
    console.log('Installing Chromium with apt-get…');
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    succeeds('apt-get', ['update', '-qq'], { env });
    succeeds(
      'apt-get',
      ['install', '-qq', '--yes', '--no-install-recommends', 'chromium', 'fonts-liberation'],
      { env },
    );
  }
  return look();
}
