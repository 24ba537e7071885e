// The demo deletes files, so it runs only in a copy of the sample project. A copy is known by where it is,
// never by what it holds: no repository can switch the demo on.
import { cp, mkdir, mkdtemp } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Model } from '../model/model.ts';
import { API_KEY_SECRET } from './ids.ts';

const PROJECT = 'scorecard';
/** Set in the copy that `npm start` opens, once the user has taken up the offer. */
const STARTED_IN_SAMPLE = 'demo.started';

function scratchFolder(context: vscode.ExtensionContext): string {
  return path.join(context.globalStorageUri.fsPath, 'demo');
}

function onlyFolder(): string | undefined {
  const [folder, ...others] = vscode.workspace.workspaceFolders ?? [];
  return others.length === 0 ? folder?.uri.fsPath : undefined;
}

function isOpen(folder: string | undefined, levelsUp = '.'): boolean {
  const open = onlyFolder();
  return Boolean(open && folder && path.relative(folder, path.resolve(open, levelsUp)) === '');
}

const isSampleOpen = () => isOpen(process.env.MULLIGAN_SAMPLE);

function isDemoWindow(context: vscode.ExtensionContext): boolean {
  return (
    isOpen(scratchFolder(context), '../..') ||
    (isSampleOpen() && context.workspaceState.get(STARTED_IN_SAMPLE, false))
  );
}

export async function demoModel(context: vscode.ExtensionContext): Promise<Model | undefined> {
  if (!isDemoWindow(context)) return undefined;
  const { createDemoModel } = await import('../app/demo/model.ts');
  return createDemoModel();
}

export async function startDemo(context: vscode.ExtensionContext): Promise<void> {
  if (isSampleOpen() && !isDemoWindow(context)) return switchSample(context, true);
  await mkdir(scratchFolder(context), { recursive: true });
  const copy = path.join(await mkdtemp(path.join(scratchFolder(context), 'try-')), PROJECT);
  await cp(context.asAbsolutePath('media/demo'), copy, { recursive: true });
  const keepThisWindow = Boolean(vscode.workspace.workspaceFolders);
  await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(copy), {
    forceNewWindow: keepThisWindow,
    forceReuseWindow: !keepThisWindow,
    noRecentEntry: true,
  });
}

/** Shows the panel in a copy of the sample. In `npm start`'s copy, setting a key ends the demo. */
export async function greetInSample(context: vscode.ExtensionContext): Promise<void> {
  if (isSampleOpen() && isDemoWindow(context)) {
    context.subscriptions.push(
      context.secrets.onDidChange(async ({ key }) => {
        if (key === API_KEY_SECRET && (await context.secrets.get(key))) await switchSample(context, false);
      }),
    );
  }
  if (isSampleOpen() || isDemoWindow(context)) await vscode.commands.executeCommand('mulligan.open');
}

/** The model is chosen when the app starts, so the window starts again. */
async function switchSample(context: vscode.ExtensionContext, demo: boolean): Promise<void> {
  await context.workspaceState.update(STARTED_IN_SAMPLE, demo);
  await vscode.commands.executeCommand('workbench.action.reloadWindow');
}
