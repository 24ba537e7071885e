import type * as vscode from 'vscode';
import type { Diffs } from '../documents/diffs.ts';
import type { LiveApp } from '../host/live-app.ts';
import type { Panels } from '../panel/panels.ts';
import type { ReviewMarks } from '../review-marks.ts';
import type { TerminalRecorder } from '../terminal-recorder.ts';

/** What a command has to work with. */
export interface Services {
  context: vscode.ExtensionContext;
  log: vscode.LogOutputChannel;
  live: LiveApp;
  panels: Panels;
  diffs: Diffs;
  marks: ReviewMarks;
  terminal: TerminalRecorder;
}

/** The arguments are those of the menu or lens that ran it. What it throws is shown to the user. */
export type Command = (services: Services, ...args: never[]) => unknown;
