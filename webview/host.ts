// The line to the extension host: requests out, updates in.
import { createBirpc } from 'birpc';
import { isCancellation } from '../src/protocol/cancellation.ts';
import type { Draft } from '../src/protocol/chat.ts';
import type { AppRequests, EditorRequests, PanelEvents } from '../src/protocol/requests.ts';
import type { Update } from '../src/protocol/state.ts';
import { Channel } from './channel.ts';

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): { draft: Draft } | undefined;
  setState(state: { draft: Draft }): void;
};

export const vscode = acquireVsCodeApi();

/** Every update, once `state.ts` has taken it in. */
export const updates = new Channel<Update>();
/** Batches as they arrive. */
export const batches = new Channel<Update[]>();
/** The message of a request that failed; null takes it away again. */
export const failures = new Channel<string | null>();

export const host = createBirpc<AppRequests & EditorRequests, PanelEvents>(
  { update: (batch) => batches.send(batch) },
  {
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- VS Code's API, not a window's
    post: (message) => vscode.postMessage(message),
    on: (receive) => window.addEventListener('message', (event) => receive(event.data)),
    timeout: -1,
  },
);

/** Shows a failure as a message that can be dismissed, and then resolves to undefined. */
export async function attempt<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (!isCancellation(error)) failures.send(messageOf(error));
    return undefined;
  }
}

/** Like `attempt`, for a request with no answer. */
export async function succeeds(request: Promise<unknown>): Promise<boolean> {
  return (await attempt(request.then(() => true))) ?? false;
}

/** An error crosses from the host as JSON, so it is no `Error` here. */
export function messageOf(error: unknown): string {
  return String(error instanceof Object && 'message' in error ? error.message : error);
}
