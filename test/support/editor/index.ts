// The packaged extension in a real editor: code-server with a clean profile, driven through Chromium.
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { installExtension, serve, writeSettings } from '../../../scripts/lib/code-server.mjs';
import { ensureCodeServer } from '../../../scripts/lib/programs.mjs';
import { packageExtension, zipExtension } from '../../../scripts/lib/vsix.mjs';
import { homeVariables } from '../home.ts';
import { noApiUrl } from '../no-api.ts';
import { oncePerRun } from '../once-per-run.ts';
import { writeTree } from '../tree.ts';
import { openBrowser } from './browser.ts';
import { workbench } from './workbench.ts';

export interface EditorOptions {
  /** Makes a workspace folder with these files. */
  files?: Record<string, string | Uint8Array>;
  /** Existing folders instead. `[]` opens no folder; several open a multi-root workspace. */
  folders?: string[];
  /** User settings. */
  settings?: Record<string, unknown>;
  /** For the extension host: the stand-in's ANTHROPIC_BASE_URL and ANTHROPIC_API_KEY go here. */
  env?: NodeJS.ProcessEnv;
  /** False opens the folder in Restricted Mode. */
  trusted?: boolean;
  /** The display language. The editor uses it only if `extensions` has a language pack for it. */
  locale?: string;
  /** Other extensions to install: source folders or .vsix files. */
  extensions?: string[];
  viewport?: { width: number; height: number };
  /** Device pixels to a CSS pixel. */
  scale?: number;
  /** False leaves the Mulligan view closed. */
  showPanel?: boolean;
}

export type TestEditor = Awaited<ReturnType<typeof openEditor>>;

/** Call `close()` afterwards, or declare the result with `await using`. */
export async function openEditor(options: EditorOptions = {}) {
  const { trusted = true, showPanel = true, locale } = options;
  const scratch = await mkdtemp(join(homedir(), 'editor-'));
  const home = join(scratch, 'home');
  await mkdir(home);
  const folders = options.folders ?? [join(scratch, 'project')];
  if (!options.folders) writeTree(folders[0], { './': '', ...options.files });

  const editor = { ...(await installed()), profile: join(scratch, 'profile') };
  if (options.extensions) await addExtensions(editor, options.extensions, scratch);
  await writeSettings(editor, {
    'workbench.colorTheme': 'Default Dark Modern',
    'workbench.reduceMotion': 'on',
    'window.dialogStyle': 'custom',
    'security.workspace.trust.startupPrompt': 'never',
    'files.autoSave': 'off',
    ...options.settings,
  });

  const env = { ...homeVariables(home), ANTHROPIC_BASE_URL: await noApiUrl(), ...options.env };
  const [server, { browser, page }] = await Promise.all([
    serve(editor, {
      flags: [...(trusted ? ['--disable-workspace-trust'] : []), ...(locale ? ['--locale', locale] : [])],
      env,
    }),
    openBrowser(options),
  ]);
  const actions = workbench(page);
  const close = async () => {
    // How the window looked at the end, for whoever reads a failure.
    const name = (expect.getState().currentTestName ?? 'window').replaceAll(/\W+/g, '-').slice(0, 80);
    await Promise.allSettled([actions.screenshot(`ends/${name}`)]);
    await browser.close().finally(() => server.stop());
  };

  try {
    await page.request.post(`${server.url}/login`, { form: { password: server.password }, maxRedirects: 0 });
    await page.goto(`${server.url}/?${await workspaceQuery(folders, scratch)}`);
    await actions.ready();
    if (showPanel) await actions.showPanel();
  } catch (error) {
    await close();
    throw error;
  }
  return {
    ...actions,
    page,
    /** The first workspace folder. */
    folder: folders[0],
    /** The extension host's home directory. */
    home,
    /** The user data folder, with the logs and the workspace storage. */
    profile: editor.profile,
    close,
    [Symbol.asyncDispose]: close,
  };
}

async function packaged() {
  if (process.env.MULLIGAN_VSIX) return process.env.MULLIGAN_VSIX;
  const vsixIn = (folder: string) => join(folder, 'mulligan.vsix');
  return vsixIn(await oncePerRun('package', (folder) => packageExtension(vsixIn(folder))));
}

async function installed() {
  const home = await ensureCodeServer();
  if (!home) throw new Error('The editor tests need code-server, or micromamba to fetch it with.');
  const folder = await oncePerRun('install', async (into) => {
    const editor = { home, profile: join(into, 'profile'), extensions: join(into, 'extensions') };
    await installExtension(editor, await packaged());
  });
  return { home, extensions: join(folder, 'extensions') };
}

/** Gives the editor an extensions folder of its own, so that the shared one stays as it is. */
async function addExtensions(editor, sources: string[], scratch: string) {
  editor.extensions = join(scratch, 'extensions');
  await installExtension(editor, await packaged());
  for (const [index, source] of sources.entries()) {
    const vsix = source.endsWith('.vsix') ? source : join(scratch, `${index}.vsix`);
    if (vsix !== source) await zipExtension(source, vsix, ['--skip-license']);
    await installExtension(editor, vsix);
  }
}

async function workspaceQuery(folders: string[], scratch: string) {
  if (folders.length === 0) return new URLSearchParams({ ew: 'true' });
  if (folders.length === 1) return new URLSearchParams({ folder: folders[0] });
  const workspace = join(scratch, 'project.code-workspace');
  await writeFile(workspace, JSON.stringify({ folders: folders.map((path) => ({ path })) }));
  return new URLSearchParams({ workspace });
}
