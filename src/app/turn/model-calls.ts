// Every request that a session makes goes through here, so that all are shown, counted and paid for alike.
import { readFile, stat } from 'node:fs/promises';
import { t } from '@vscode/l10n';
import { compact, type Compactor } from '../../agent/compaction.ts';
import { type Prefix, textBlock, textOf } from '../../agent/context.ts';
import { type ModelEvent, type ModelReply, type ModelRequest, SMALL_MODEL } from '../../model/model.ts';
import { addUsage, NO_USAGE } from '../../protocol/usage.ts';
import { decodeText } from '../../text/encoding.ts';
import type { Session } from '../session/session.ts';

const MAX_REATTACHED_BYTES = 5_000_000;

/** The model calls of one piece of work. */
export class ModelCalls {
  usage = NO_USAGE;
  /** Set once it has taken over from the session's model. */
  #fallback?: string;
  readonly #session: Session;
  readonly #signal: AbortSignal;

  constructor(session: Session, signal: AbortSignal) {
    this.#session = session;
    this.#signal = signal;
  }

  get model(): string {
    return this.#fallback ?? this.#session.model;
  }

  async contextWindow(): Promise<number> {
    const { workspace, learnedWindows } = this.#session;
    const stated =
      workspace.preferences.contextWindow ||
      (await (await workspace.model()).describe(this.model)).contextWindow;
    const contextWindow = Math.min(stated, learnedWindows.get(this.model) ?? Infinity);
    this.#session.setLive({ contextWindow });
    return contextWindow;
  }

  /** The conversation's next reply, streamed into the transcript under `key`. */
  async reply(context: Prefix, key: string): Promise<ModelReply> {
    const { transcript, hooks } = this.#session;
    // A hook may hide part of the text, so it is shown only once it is whole.
    const holdsText = hooks.has('MessageDisplay');
    // A reply that the log could not take is still on show.
    transcript.dropStreamed();
    try {
      return await this.#respond(this.#request(context), (event) => {
        if (event.type === 'thinking' || (event.type === 'text' && !holdsText))
          transcript.stream(key, event.type, event.text);
        if (event.type === 'retry' || event.type === 'fallback') transcript.dropStreamed();
      });
    } catch (error) {
      transcript.dropStreamed();
      throw error;
    }
  }

  async askSmallModel(
    prompt: string,
    model = this.#session.workspace.preferences.smallModel || SMALL_MODEL,
  ): Promise<string> {
    const messages = [{ role: 'user' as const, content: [textBlock(prompt)] }];
    const reply = await this.#aside({ model, system: [], tools: [], messages, small: true });
    this.#signal.throwIfAborted();
    return textOf(reply.content);
  }

  async summarizer(): Promise<Compactor> {
    return {
      signal: this.#signal,
      contextWindow: await this.contextWindow(),
      respond: (context) => this.#aside(this.#request(context)),
      readFile: (path) => this.#readText(path),
    };
  }

  async compact(focus?: string): Promise<void> {
    const { conversation } = this.#session;
    await this.#session.withProgress(t('Compacting the conversation'), async () => {
      conversation.append(await compact(conversation.branch, await this.summarizer(), focus));
    });
  }

  #request(context: Prefix): ModelRequest {
    const { effort, workspace } = this.#session;
    return {
      ...context,
      model: this.model,
      effort,
      fallbackModel: workspace.preferences.fallbackModel || undefined,
    };
  }

  async #aside(request: ModelRequest): Promise<ModelReply> {
    const reply = await this.#respond(request);
    // A title that was stopped by the session's closing must not bring a deleted log back.
    if (!this.#session.closed.aborted)
      this.#session.log.write((conversation) => conversation.note({ type: 'spent', usage: reply.usage }));
    return reply;
  }

  async #respond(request: ModelRequest, onEvent?: (event: ModelEvent) => void): Promise<ModelReply> {
    const session = this.#session;
    session.checkpointer.timePasses();
    const model = await session.workspace.model();
    const follow = (event: ModelEvent) => {
      onEvent?.(event);
      if (request.small) return;
      if (event.type === 'retry')
        session.setLive({ retry: { attempt: event.attempt, at: event.at, reason: event.reason } });
      else if (session.live.retry) session.setLive({ retry: null });
      if (event.type !== 'fallback') return;
      session.tellUser({
        level: 'warning',
        text: t('{0} takes over for this turn. {1}', event.model, event.reason),
      });
      this.#fallback = event.model;
    };
    const reply = await model.respond(request, this.#signal, follow);
    if (!request.small) this.#warnOfUnknownPrice(reply);
    this.usage = addUsage(this.usage, reply.usage);
    if (!request.small)
      session.setLive({ retry: null, ...(reply.rateLimits.length > 0 && { rateLimits: reply.rateLimits }) });
    return reply;
  }

  #warnOfUnknownPrice({ model, usage }: ModelReply): void {
    const session = this.#session;
    const isNews = usage.cost === null && this.usage.cost !== null;
    if (!isNews || session.workspace.preferences.sessionBudget === 0) return;
    const text = t('The price of {0} is unknown, so it does not count toward the budget.', model);
    session.addNews({ type: 'notice', forUser: { level: 'warning', text } });
  }

  async #readText(path: string): Promise<string | undefined> {
    if (!this.#session.workspace.policy.mayRead(path)) return undefined;
    const found = await stat(path).catch(() => undefined);
    if (!found?.isFile() || found.size > MAX_REATTACHED_BYTES) return undefined;
    return readFile(path).then(
      (bytes) => decodeText(bytes)?.text,
      () => undefined,
    );
  }
}
