// Runs code-server, which is VS Code with its real extension host, for `npm start` and the editor tests.
import { execFile, spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ScriptError } from './run.mjs';

/** No welcome page, no second chat, and nothing that calls home. */
const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.enableExperiments': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'git.openRepositoryInParentFolders': 'never',
  'remote.autoForwardPorts': false,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'typescript.disableAutomaticTypeAcquisition': true,
};

/**
 * @typedef {object} Editor
 * @property {string} home Where code-server is installed.
 * @property {string} profile A folder for its settings and state.
 * @property {string} extensions A folder for its extensions.
 */

/** @param {Editor} editor */
function command({ home, profile, extensions }, args, env) {
  // The bin/code-server wrapper splits arguments at spaces.
  const entry = join(home, 'share/code-server/out/node/entry.js');
  const folders = [
    '--config',
    join(profile, 'config.yaml'),
    '--user-data-dir',
    profile,
    '--extensions-dir',
    extensions,
  ];
  // Started from an editor's terminal, code-server would hand its arguments to that editor.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(VSCODE_|CODE_SERVER_|PORT$|PASSWORD$)/.test(name),
  );
  return {
    program: join(home, 'bin/node'),
    args: [entry, ...folders, ...args],
    // VSCODE_CLI keeps this environment, where a login shell's would replace it.
    env: { ...Object.fromEntries(inherited), EXTENSIONS_GALLERY: '{}', VSCODE_CLI: '1', ...env },
  };
}

export async function writeSettings({ profile }, settings) {
  await mkdir(join(profile, 'User'), { recursive: true });
  await writeFile(
    join(profile, 'User/settings.json'),
    JSON.stringify({ ...QUIET_SETTINGS, ...settings }, null, 2),
  );
}

export async function installExtension(editor, vsix) {
  const { program, args, env } = command(editor, ['--install-extension', vsix]);
  await promisify(execFile)(program, args, { env });
}

/** Serves the editor on loopback, behind a new password. It ends when `stop` is called or this process does. */
export async function serve(editor, { port = 0, flags = [], env: extraEnv = {} } = {}) {
  const password = randomBytes(12).toString('hex');
  const { program, args, env } = command(
    editor,
    [
      '--bind-addr',
      `127.0.0.1:${port}`,
      '--auth',
      'password',
      '--disable-telemetry',
      '--disable-update-check',
      '--disable-proxy',
      ...flags,
    ],
    // Given the password itself, code-server runs Argon2 for every request.
    { ...extraEnv, HASHED_PASSWORD: createHash('sha256').update(password).digest('hex') },
  );
  const child = spawn(process.execPath, [join(import.meta.dirname, 'tether.mjs'), program, ...args], {
    env,
    detached: true,
  });
  const exited = once(child, 'exit');
  let output = '';
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        output += text;
        const address = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(output)?.[1];
        if (address) resolve(address);
      });
    }
    exited.then(() => reject(new ScriptError(`code-server did not start:\n${output}`)), reject);
  });
  return {
    url,
    password,
    exited,
    async stop() {
      child.stdin.destroy();
      await exited;
    },
  };
}
