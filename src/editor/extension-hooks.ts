// Hooks that other extensions register. They are only noted here, so that registering loads and starts nothing.
import * as vscode from 'vscode';
import type { HookCallback } from '../customize/hooks/config.ts';
import { compileMatcher, EVENTS, isHookEvent, type HookEvent } from '../customize/hooks/events.ts';

interface HookOptions {
  /** As in a settings file. */
  matcher?: string;
  /** What the transcript calls the hook. */
  name?: string;
}

/** What the extension exports. */
export interface MulliganApi {
  registerHook(event: string, callback: HookCallback, options?: HookOptions): vscode.Disposable;
}

export class ExtensionHooks {
  readonly registered = new Set<{
    event: HookEvent;
    callback: HookCallback;
    name: string;
    matcher?: string;
  }>();
  readonly #changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changes.event;

  register(
    event: string,
    callback: HookCallback,
    { matcher, name = 'extension' }: HookOptions = {},
  ): vscode.Disposable {
    if (!isHookEvent(event)) {
      throw new TypeError(`${event} is not a hook event. The events are: ${Object.keys(EVENTS).join(', ')}.`);
    }
    if (typeof callback !== 'function') throw new TypeError('The callback must be a function.');
    // A bad matcher throws here, to its author, rather than when the app starts.
    compileMatcher(matcher);
    const hook = { event, callback, name, matcher };
    this.registered.add(hook);
    this.#changes.fire();
    return new vscode.Disposable(() => {
      this.registered.delete(hook);
      this.#changes.fire();
    });
  }
}
