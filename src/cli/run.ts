// `mulligan run`: one turn. The answer goes to standard output, and the steps to standard error.
import { buffer } from 'node:stream/consumers';
import { NOBODY_TO_ASK } from '../app/host.ts';
import { UserError } from '../platform/errors.ts';
import type { ChatItem } from '../protocol/chat.ts';
import type { PermissionMode } from '../protocol/interaction.ts';
import type { Update } from '../protocol/state.ts';
import { clipEnd } from '../text/clip.ts';
import { remarkOnNotices, withApp } from './connection.ts';
import type { CommonOptions } from './places.ts';
import { despiteSignals } from './signals.ts';
import { plainReport, printable, printJson, remark } from './terminal.ts';

const REASON_WIDTH = 200;

interface RunOptions extends CommonOptions {
  continue?: boolean;
  permissionMode?: PermissionMode;
  model?: string;
}

async function pipedPrompt(): Promise<string> {
  const { decodeText } = await import('../text/encoding.ts');
  const decoded = decodeText(await buffer(process.stdin));
  if (!decoded) throw new UserError('The prompt on standard input is not text.');
  return decoded.text.replaceAll('\r\n', '\n');
}

export async function run(given: string, options: RunOptions): Promise<void> {
  const prompt = given === '-' ? await pipedPrompt() : given;
  return withApp(options, options.continue ? 'latest' : 'new', async (app) => {
    const { permissionMode: mode, model, json } = options;
    await app.requests.configure({ mode, model });
    const printer = new TurnPrinter(json ? () => undefined : (text) => process.stdout.write(printable(text)));
    app.onUpdate((update) => printer.follow(update));
    const interrupted = await despiteSignals(
      () => app.requests.send({ text: prompt, attachments: [] }).then(() => app.idle()),
      () => void app.requests.stop(),
    );
    printer.endLine();
    await remarkOnNotices(app);
    if (printer.lackedApproval)
      remark(
        'mulligan: Calls that need approval were denied. --permission-mode, or an allow rule, lets them run.',
      );

    const { status, preview } = await app.requests.getState();
    const problem =
      printer.error ?? (preview ? 'Nothing was changed. "mulligan rewind" rewinds.' : undefined);
    const failure = interrupted ?? (problem === undefined ? undefined : new UserError(problem));
    const { sessionId, usage } = status;
    if (json) printJson({ sessionId, result: printer.lastText, usage, error: failure?.message });
    if (failure) throw failure;
  });
}

function outcomeText({ status, summary, output }: Extract<ChatItem, { kind: 'tool' }>): string {
  if (status === 'done') return '';
  if (status !== 'denied' && status !== 'failed') return ` (${status})`;
  const reason = summary ?? output.split('\n', 1)[0]!;
  return ` (${status}: ${clipEnd(reason, REASON_WIDTH)})`;
}

class TurnPrinter {
  lastText = '';
  error?: string;
  lackedApproval = false;
  readonly #write: (text: string) => void;
  readonly #printed = new Set<string>();
  #streamingId?: string;

  constructor(write: (text: string) => void) {
    this.#write = write;
  }

  follow(update: Update): void {
    if (update.type === 'addItem' || update.type === 'changeItem') this.#show(update.item);
    if (update.type === 'appendText' && update.id === this.#streamingId) this.#write(update.text);
    if (update.type === 'show')
      this.error = 'That command needs the editor. "mulligan --help" lists what works here.';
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
    if (item.kind === 'report') this.lastText = plainReport(item.text);
    if (this.#printed.has(item.id) || (item.kind === 'tool' && item.checkpoint === undefined)) return;
    this.#printed.add(item.id);
    if (item.kind === 'text' || item.kind === 'report') {
      this.endLine();
      this.#streamingId = item.id;
      this.#write(this.lastText);
    } else if (item.kind === 'tool') {
      this.lackedApproval ||= item.output.startsWith(NOBODY_TO_ASK);
      this.#remark(`[${item.checkpoint}] ${item.tool} ${item.label}${outcomeText(item)}`);
    } else if (item.kind === 'notice') {
      const hint = item.action === 'setApiKey' ? ' The key is read from ANTHROPIC_API_KEY.' : '';
      if (item.level === 'error') this.error = item.text + hint;
      else this.#remark(item.text);
    }
  }

  #remark(text: string): void {
    this.endLine();
    remark(text);
  }
}
