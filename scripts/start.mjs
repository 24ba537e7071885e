// npm start [-- --browser] [--port N]
// Builds the extension and opens it on a new copy of the sample project.
import { cp, mkdir, mkdtemp, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from '../esbuild.mjs';
import { installExtension, serve, writeSettings } from './lib/code-server.mjs';
import { ensureDependencies } from './lib/dependencies.mjs';
import { cacheFolder, root } from './lib/places.mjs';
import { ensureCodeServer, findDesktopEditor } from './lib/programs.mjs';
import { main, run, ScriptError } from './lib/run.mjs';
import { packageExtension } from './lib/vsix.mjs';

await main(async () => {
  const { values } = parseArgs({
    options: { browser: { type: 'boolean' }, port: { type: 'string', default: '0' } },
  });
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65535)
    throw new ScriptError(`--port takes a number up to 65535, not "${values.port}".`);
  ensureDependencies();

  // Not a temporary folder: work done in the sample outlives this script.
  await mkdir(join(cacheFolder(), 'samples'), { recursive: true });
  const scratch = await realpath(await mkdtemp(join(cacheFolder(), 'samples', 'start-')));
  const project = join(scratch, 'scorecard');
  await cp(join(root, 'media', 'demo'), project, { recursive: true });
  // The extension runs its demo in no folder but this one and those that it makes itself.
  const env = { MULLIGAN_SAMPLE: project };

  const desktop = !values.browser && (await findDesktopEditor());
  await (desktop ? openDesktop(desktop, project, env) : openInBrowser(scratch, project, env, values.port));
});

async function openDesktop(code, project, env) {
  await build();
  // On Windows `code` is a batch file, which only a shell can start.
  const shell = process.platform === 'win32';
  const [program, ...args] = [code, '--new-window', `--extensionDevelopmentPath=${root}`, project].map(
    (part) => (shell ? `"${part}"` : part),
  );
  run(program, args, { shell, env: { ...process.env, ...env } });
  console.log(`Mulligan is opening in VS Code, on ${project}.`);
}

async function openInBrowser(scratch, project, env, port) {
  const home = await ensureCodeServer();
  if (!home)
    throw new ScriptError(
      'No editor was found. Install VS Code, or micromamba so that code-server can be fetched.',
    );
  console.log('Building and installing the extension…');
  const editor = { home, profile: join(scratch, 'profile'), extensions: join(scratch, 'extensions') };
  const vsix = join(scratch, 'mulligan.vsix');
  await packageExtension(vsix);
  await installExtension(editor, vsix);
  await writeSettings(editor, { 'workbench.colorTheme': 'Default Dark Modern' });

  const server = await serve(editor, { port, env, flags: ['--disable-workspace-trust', project] });
  console.log(
    `\n  Open      ${server.url}/\n  Password  ${server.password}\n  Project   ${project}\n\nPress Ctrl+C to stop.`,
  );
  await server.exited;
  throw new ScriptError(`code-server stopped. Its logs are in ${join(editor.profile, 'logs')}.`);
}
