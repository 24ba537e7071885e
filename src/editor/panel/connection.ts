// The host's end of the line to one page: checked requests in, batched updates out.
import { t } from '@vscode/l10n';
import { createBirpc, type BirpcReturn } from 'birpc';
import { z } from 'zod';
import { messageOf } from '../../platform/errors.ts';
import { APP_REQUESTS, EDITOR_REQUESTS, type PanelEvents } from '../../protocol/requests.ts';
import type { Update } from '../../protocol/state.ts';
import { coalesced } from '../events.ts';

const REQUESTS = { ...APP_REQUESTS, ...EDITOR_REQUESTS };
/** About one frame. */
const BATCH_MS = 16;

export type RequestName = keyof typeof REQUESTS;

export interface ConnectionOptions {
  post(message: unknown): unknown;
  listen(receive: (message: unknown) => void): unknown;
  /** `input` has been checked against the request's schema. */
  answer(name: RequestName, input: unknown): Promise<unknown>;
  /** The page has loaded, perhaps not for the first time, and is being sent the state. */
  onReady(): void;
  onError(error: unknown): void;
}

export class Connection {
  /** Until the page has asked for the state, an update would be lost or applied twice. */
  ready = false;
  /** Requests that have not been answered yet. */
  inFlight = 0;

  readonly #options: ConnectionOptions;
  readonly #rpc: BirpcReturn<PanelEvents, object>;
  readonly #flushSoon = coalesced(() => this.#flush(), BATCH_MS);
  #batch: Update[] = [];

  constructor(options: ConnectionOptions) {
    this.#options = options;
    this.#rpc = createBirpc<PanelEvents, object>(
      {},
      {
        post: options.post,
        on: options.listen,
        // An Error would cross as {}.
        serialize: (message) =>
          message.e ? { ...message, e: { name: message.e.name, message: messageOf(message.e) } } : message,
        resolver: (name) => (isRequest(name) ? (input: unknown) => this.#answer(name, input) : undefined),
        eventNames: ['update'],
      },
    );
  }

  send(update: Update): void {
    if (!this.ready) return;
    const last = this.#batch.at(-1);
    if (update.type === 'appendText' && last?.type === 'appendText' && last.id === update.id) {
      this.#batch[this.#batch.length - 1] = { ...last, text: last.text + update.text };
    } else {
      this.#batch.push(update);
    }
    this.#flushSoon();
  }

  close(): void {
    this.ready = false;
    this.#batch = [];
    this.#rpc.$close();
  }

  async #answer(name: RequestName, input: unknown): Promise<unknown> {
    this.inFlight++;
    if (name === 'getState') this.#pause();
    try {
      // JSON turns an undefined argument into null.
      const checked = REQUESTS[name].input.safeParse(input ?? undefined);
      if (!checked.success)
        throw new Error(t('The request is not valid: {0}', z.prettifyError(checked.error)));
      const output = await this.#options.answer(name, checked.data);
      // What a request has changed reaches the page ahead of its answer.
      this.#flush();
      if (name === 'getState') {
        this.ready = true;
        this.#options.onReady();
      }
      return output;
    } catch (error) {
      this.#options.onError(error);
      throw error;
    } finally {
      this.inFlight--;
    }
  }

  #pause(): void {
    this.#flush();
    this.ready = false;
  }

  #flush(): void {
    if (this.#batch.length > 0) this.#rpc.update(this.#batch.splice(0)).catch(this.#options.onError);
  }
}

function isRequest(name: string): name is RequestName {
  return Object.hasOwn(REQUESTS, name);
}
