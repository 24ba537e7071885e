import path from 'node:path';
import type { PythonExtension } from '@vscode/python-extension';
import * as vscode from 'vscode';
import { messageOf } from '../../platform/errors.ts';

/** Set for the extension host alone. `ELECTRON_RUN_AS_NODE` would break any Electron program that a command starts. */
const HOST_ONLY = /^(ELECTRON_|VSCODE_(?!IPC_HOOK_CLI$))/;

/** VS Code starts the extension host with the login shell's environment, so only Python is left to add. */
export async function commandEnvironment(log: vscode.LogOutputChannel): Promise<NodeJS.ProcessEnv> {
  const environment = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !HOST_ONLY.test(name)),
  );
  const python = await selectedPython().catch((error: unknown) =>
    log.warn(`The Python extension did not name its environment: ${messageOf(error)}`),
  );
  if (!python?.environment || !python.executable.uri) return environment;
  // Windows spells it Path.
  const pathName = Object.keys(environment).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
  const prefixName = python.environment.type === 'Conda' ? 'CONDA_PREFIX' : 'VIRTUAL_ENV';
  return {
    ...environment,
    [pathName]: [path.dirname(python.executable.uri.fsPath), environment[pathName]].join(path.delimiter),
    [prefixName]: python.environment.folderUri.fsPath,
  };
}

/** Rejects if that extension is broken, which must not stop commands from running. */
async function selectedPython() {
  const extension = vscode.extensions.getExtension<PythonExtension>('ms-python.python');
  // A repository can name its own interpreter.
  if (!extension?.isActive || !vscode.workspace.isTrusted) return undefined;
  const { environments } = extension.exports;
  const folder = vscode.workspace.workspaceFolders?.[0];
  return environments.resolveEnvironment(environments.getActiveEnvironmentPath(folder));
}
