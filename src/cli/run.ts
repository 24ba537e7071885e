// `mulligan run`: one turn. The answer goes to standard output, and the steps to standard error.
import type { App } from '../app/api.ts';
import { UserError } from '../platform/errors.ts';
import type { ChatItem } from '../protocol/chat.ts';
import type { PermissionMode } from '../protocol/interaction.ts';
import type { Update } from '../protocol/state.ts';
import { type CommonOptions, remarkOnNotices, withApp } from './connection.ts';
import { printable, printJson, remark } from './terminal.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface RunOptions extends CommonOptions {
  continue?: boolean;
  permissionMode?: PermissionMode;
  model?: string;
}

export function run(prompt: string, options: RunOptions): Promise<void> {
  return withApp(options, options.continue ? 'latest' : 'new', async (app) => {
    const { permissionMode: mode, model, json } = options;
    await app.requests.configure({ mode, model });
    const printer = new TurnPrinter(json ? () => undefined : (text) => process.stdout.write(printable(text)));
    app.onUpdate((update) => printer.follow(update));
    const wasStopped = await sendAndWait(app, prompt);
    printer.endLine();
    await remarkOnNotices(app);

    const { sessionId, usage } = (await app.requests.getState()).status;
    const error = printer.error ?? (wasStopped ? 'Stopped.' : undefined);
    if (json) printJson({ sessionId, result: printer.lastText, usage, error });
    if (error !== undefined) throw new UserError(error);
  });
}

async function sendAndWait(app: App, text: string): Promise<boolean> {
  let wasStopped = false;
  const stop = () => {
    wasStopped = true;
    void app.requests.stop();
  };
  for (const signal of SIGNALS) process.once(signal, stop);
  try {
    await app.requests.send({ text, attachments: [] });
    await app.idle();
  } finally {
    for (const signal of SIGNALS) process.off(signal, stop);
  }
  return wasStopped;
}

class TurnPrinter {
  lastText = '';
  error?: string;
  readonly #write: (text: string) => void;
  readonly #printed = new Set<string>();
  #streamingId?: string;

  constructor(write: (text: string) => void) {
    this.#write = write;
  }

  follow(update: Update): void {
    if (update.type === 'addItem' || update.type === 'changeItem') this.#show(update.item);
    if (update.type === 'appendText' && update.id === this.#streamingId) this.#write(update.text);
    if (update.type === 'removeItems') for (const id of update.ids) this.#printed.delete(id);
    const retry = update.type === 'status' && update.status.retry;
    if (retry)
      this.#remark(`Trying again in ${Math.ceil((retry.at - Date.now()) / 1000)} s: ${retry.reason}`);
  }

  endLine(): void {
    if (this.#streamingId !== undefined) this.#write('\n');
    this.#streamingId = undefined;
  }

  #show(item: ChatItem): void {
    if (item.kind === 'text') this.lastText = item.text;
    if (this.#printed.has(item.id) || (item.kind === 'tool' && item.checkpoint === undefined)) return;
    this.#printed.add(item.id);
    if (item.kind === 'text' || item.kind === 'report') {
      this.endLine();
      this.#streamingId = item.id;
      this.#write(item.text);
    } else if (item.kind === 'tool') {
      const outcome =
        item.status === 'done'
          ? ''
          : ` (${item.status}${item.status === 'denied' ? `: ${item.output}` : ''})`;
      this.#remark(`[${item.checkpoint}] ${item.tool} ${item.label}${outcome}`);
    } else if (item.kind === 'notice') {
      if (item.level === 'error') this.error = item.text;
      else this.#remark(item.text);
    }
  }

  #remark(text: string): void {
    this.endLine();
    remark(text);
  }
}
