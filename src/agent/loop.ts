// One turn: ask the model, run its calls, repeat. What is stored and what is shown are the caller's business.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { ModelError, type ModelReply } from '../model/model.ts';
import { UserError } from '../platform/errors.ts';
import type { Conversation } from '../session/conversation.ts';
import { hasAnythingToCompact, needsCompaction } from './compaction.ts';
import { contextOf, contextTokens, type Prefix } from './context.ts';

/** How often in a row one kind of trouble is worked around before the turn gives up. */
const MAX_RECOVERIES = 3;

/** `shown` is what the user reads in place of its text. */
type Reply = ModelReply & { shown?: string };

export interface Turn {
  conversation: Conversation;
  signal: AbortSignal;
  /** `key` names what streams meanwhile, and the reply's entry. */
  respond(context: Prefix, key: string): Promise<Reply>;
  contextWindow(): Promise<number>;
  /** The server has a lower limit than the one assumed. */
  limitWindow(tokens: number): void;
  compact(): Promise<void>;
  /** The gap before a request, where queued messages and news come in. False ends the turn. */
  beforeRequest(): Promise<boolean>;
  /** Gives every call of the last reply its result. False ends the turn. */
  runCalls(cutCalls: readonly string[]): Promise<boolean>;
  /** The model has finished. True if there is more for it to answer. */
  hasMore(): Promise<boolean>;
}

export async function runTurn(turn: Turn): Promise<void> {
  const { conversation, signal } = turn;
  const tell = (forModel: string) => conversation.append({ type: 'notice', forModel });
  let unfinished = 0;

  while (!signal.aborted && (await turn.beforeRequest())) {
    const key = randomUUID().slice(0, 8);
    const reply = await respondWithinLimits(turn, key);
    const { model, content, stopReason, usage } = reply;
    conversation.append({
      type: 'reply',
      key,
      model,
      content,
      stopReason,
      usage,
      contextTokens: reply.contextTokens,
      shown: reply.shown,
    });

    const madeCalls = conversation.branch.unanswered.length > 0;
    if (madeCalls && !(await turn.runCalls(reply.cutCalls))) return;

    switch (stopReason) {
      case 'stopped':
        return;
      case 'refusal':
        throw new UserError(
          t(
            'The model declined to answer{0}. Reword the request, or rewind to before it.',
            reply.stopDetails ? `: ${reply.stopDetails.replace(/\.$/, '')}` : '',
          ),
        );
      case 'tool_use':
      case 'end_turn':
      case 'stop_sequence':
        unfinished = 0;
        if (content.length === 0) {
          const forUser = { level: 'info', text: t('The model ended its turn without a word.') } as const;
          conversation.append({ type: 'notice', forUser });
        }
        if (!madeCalls && !(await turn.hasMore())) return;
        break;
      // Every other reason, a new one too, means that the reply is not whole.
      default:
        if (++unfinished > MAX_RECOVERIES) {
          throw new UserError(
            t('The model could not finish a reply ({0}). Ask for a smaller piece of work.', stopReason),
          );
        }
        if (stopReason === 'model_context_window_exceeded') await turn.compact();
        if (stopReason === 'schema_enforcement_failed')
          tell('Your last reply was malformed and was discarded. Try again.');
        else if (!madeCalls)
          tell('Your last reply was cut off. Go on from where it ended, in smaller pieces.');
    }
  }
}

async function respondWithinLimits(turn: Turn, key: string): Promise<Reply> {
  const { conversation } = turn;
  if (needsCompaction(conversation.branch, await turn.contextWindow())) await turn.compact();

  let [compactions, droppedThinking] = [0, false];
  for (;;) {
    try {
      return await turn.respond(contextOf(conversation.branch), key);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      if (error.kind === 'thinkingMismatch' && !droppedThinking) {
        droppedThinking = true;
        conversation.append({ type: 'dropThinking' });
      } else if (error.kind === 'promptTooLong') {
        if (error.tokens) turn.limitWindow(error.tokens.limit);
        if (compactions++ === MAX_RECOVERIES || !hasAnythingToCompact(conversation.branch)) {
          throw new UserError(
            t(
              'The conversation does not fit the model, and compacting it cannot make it fit ({0}). Rewind to before the last long message, choose a model with a larger window, or start a new session.',
              error.message,
            ),
          );
        }
        // A server that names no limit has at least shown that this much is too much.
        if (!error.tokens && compactions === 1) turn.limitWindow(contextTokens(conversation.branch));
        await turn.compact();
      } else {
        throw error;
      }
    }
  }
}
