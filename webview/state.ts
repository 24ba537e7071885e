// What every part of the panel shares: the host's status, the preview, and which view is in front.
import { config } from '@vscode/l10n';
import type { ReactiveControllerHost } from 'lit';
import type { Boot } from '../src/protocol/requests.ts';
import type { Status, Update } from '../src/protocol/state.ts';
import type { Preview } from '../src/protocol/timeline.ts';
import { Channel } from './channel.ts';
import { batches, host, updates } from './host.ts';

export type View = 'chat' | 'timeline' | 'sessions';

export const boot: Boot = JSON.parse(document.querySelector('#boot')?.textContent ?? '');
if (boot.translations) config({ contents: boot.translations });

/** Set before any element is made. */
export let status: Status;
export let preview: Preview | null = null;
export let view: View = 'chat';

const changes = new Channel<void>();

/** The view that the user asked for, which then takes the keyboard focus. */
export const viewRequests = new Channel<View>();
/** A transcript item to scroll to and mark. Neither this nor `selectNode` changes the view in front. */
export const revealItem = new Channel<string>();
/** A timeline node to scroll to and select. */
export const selectNode = new Channel<number>();

/** Renders the element again whenever `status`, `preview` or `view` changes. Call it in the constructor. */
export function followState(element: ReactiveControllerHost): void {
  changes.follow(element, () => element.requestUpdate());
}

export function showView(next: View, { focus = true } = {}): void {
  view = next;
  changes.send();
  if (focus) viewRequests.send(next);
}

function apply(update: Update): void {
  switch (update.type) {
    case 'reset':
      ({ status, preview } = update.state);
      changes.send();
      break;
    case 'status':
      status = { ...status, ...update.status };
      changes.send();
      break;
    case 'preview':
      preview = update.preview;
      changes.send();
      break;
    case 'compose':
      showView('chat');
      break;
    case 'show':
      showView(update.view === 'models' ? 'chat' : update.view, { focus: update.view !== 'models' });
      if (update.number !== undefined) selectNode.send(update.number);
      break;
    default:
  }
  updates.send(update);
}

/** Fetches the state, lets `mount` build the page, and then delivers the state to it as a `reset`. */
export async function start(mount: () => void): Promise<void> {
  let held: Update[] = [];
  const stopHolding = batches.listen((batch) => held.push(...batch));
  const state = await host.getState();
  // The state already holds what earlier updates said, except for the ones that are not state.
  held = held.filter(({ type }) => type === 'compose' || type === 'activeEditor' || type === 'show');
  ({ status, preview } = state);
  mount();
  // Nested elements render, and so subscribe, in microtasks.
  await new Promise((resolve) => setTimeout(resolve));
  stopHolding();
  batches.listen((batch) => batch.forEach(apply));
  batches.send([{ type: 'reset', state }, ...held]);
}
