import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { LiveApp } from '../host/live-app.ts';
import { plain } from '../text.ts';

/** VS Code shows only a few notifications a second, so work that is over by then has none. */
const QUIET_MS = 500;

/** Shows in the status bar while the work lasts. */
export function withProgress<T>(title: string, work: () => Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, () => work());
}

/** Shows a notification with Cancel. */
export function withCancel<T>(
  title: string,
  work: (signal: AbortSignal, report: (message: string) => void) => Promise<T>,
): Thenable<T> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, (progress, token) => {
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort());
    return work(controller.signal, (message) => progress.report({ message }));
  });
}

/** Work that lasts gets a notification, which names what the app is doing and whose Cancel stops it. */
export async function withStop(live: LiveApp, title: string, work: () => Promise<void>): Promise<void> {
  const { requests } = await live.get();
  const done = work();
  if (await Promise.race([done.then(() => true), setTimeout(QUIET_MS, false)])) return;
  await withCancel(title, async (signal, report) => {
    const showProgress = () => report(plain(live.status?.progress?.label ?? ''));
    const listener = live.onUpdate(showProgress);
    showProgress();
    const stopped = once(signal, 'abort').then(() => requests.stop());
    await Promise.race([done, stopped.then(() => done)]).finally(() => listener.dispose());
  });
}
