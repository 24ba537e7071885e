import * as vscode from 'vscode';
import { startDemo } from '../demo.ts';
import { clearApiKey, setApiKey } from './api-key.ts';
import * as compose from './compose.ts';
import { blameLine, showFileHistory } from './history.ts';
import { keepHunk, restoreHunk, undoHunk } from './hunks.ts';
import { rewind, undoRewind } from './rewind.ts';
import type { Command } from './services.ts';
import * as session from './session.ts';
import * as storage from './storage.ts';

/** By their names in the manifest, without the `mulligan.` prefix. */
export const COMMANDS: Record<string, Command> = {
  ...compose,
  ...session,
  ...storage,
  setApiKey,
  clearApiKey,
  rewind,
  undoRewind,
  showFileHistory,
  blameLine,
  keepHunk,
  undoHunk,
  restoreHunk,
  openInTab: ({ panels }) => panels.openTab(),
  showTimeline: ({ panels }) => panels.reveal({ type: 'show', view: 'timeline' }),
  showSessions: ({ panels }) => panels.reveal({ type: 'show', view: 'sessions' }),
  showLog: ({ log }) => log.show(),
  startDemo: ({ context }) => startDemo(context),
  openSettings: ({ context }) =>
    vscode.commands.executeCommand('workbench.action.openSettings', `@ext:${context.extension.id}`),
};
