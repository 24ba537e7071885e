// Making room in the context: a summary takes the place of older entries, which stay in the log.
import { t } from '@vscode/l10n';
import { UserError } from '../platform/errors.ts';
import type { Branch } from '../session/branch.ts';
import type { Entry, NewEntry } from '../session/records.ts';
import { clipText } from './clip.ts';
import { contextOf, contextTokens, entryTokens, setupTokens, textOf } from './context.ts';
import { askAbout, type Summarizer } from './summarizer.ts';

/** A share of the context window. */
export const COMPACT_AT = 0.8;
/** Shares of the room that the system prompt and tools leave in it. */
const WORTH_COMPACTING = 0.5;
const KEPT_SHARE = 0.2;
const REATTACHED_SHARE = 0.1;

/** With their results or prompts, about ten messages. */
const KEPT_REPLIES = 5;
const REATTACHED_FILES = 5;
const TOKENS_PER_FILE = 5000;

const WHAT_TO_KEEP = `Someone who has only your summary must be able to carry on, so give:
- what the user asked for, with the present request and every constraint or preference in their own words
- what was found out and decided, and why
- the files that were changed and how, by path
- what failed, with the exact errors that still matter
- what is unfinished, and the very next step`;

export interface Compactor extends Summarizer {
  /** A file's present text, unless it is gone, binary or not to be read. */
  readFile(path: string): Promise<string | undefined>;
}

export async function compact(branch: Branch, compactor: Compactor, focus = ''): Promise<NewEntry> {
  if (!hasAnythingToCompact(branch)) throw new UserError(t('There is nothing to compact yet.'));
  const room = roomIn(branch, compactor.contextWindow);
  const keepFrom = firstKept(branch, room * KEPT_SHARE);
  const instruction = `This conversation is about to be replaced by a summary. Write it. ${WHAT_TO_KEEP}`;
  const focused = focus ? `${instruction}\n\nThe user wants the summary to focus on: ${focus}` : instruction;
  const text = await askAbout(contextOf(branch), focused, compactor);
  return {
    type: 'compaction',
    text,
    keepFrom: keepFrom?.id ?? null,
    reminders: await reminders(branch, compactor, room * REATTACHED_SHARE),
  };
}

function roomIn(branch: Branch, window: number): number {
  return Math.max(window - setupTokens(branch), window * (1 - COMPACT_AT));
}

/** Not while it is mostly the system prompt that fills the window: every step would then compact, and gain nothing. */
export function needsCompaction(branch: Branch, window: number): boolean {
  const used = contextTokens(branch);
  return (
    used > window * COMPACT_AT &&
    used - setupTokens(branch) > roomIn(branch, window) * WORTH_COMPACTING &&
    hasAnythingToCompact(branch)
  );
}

export function hasAnythingToCompact(branch: Branch): boolean {
  return branch.indexOf(branch.lastReply?.id ?? null) >= branch.contextStart;
}

/** Summarizes the entries before index `end`, and keeps all later ones. */
export async function summarizeBefore(
  branch: Branch,
  end: number,
  summarizer: Summarizer,
): Promise<NewEntry> {
  if (!branch.entries.slice(branch.contextStart, end).some((entry) => entry.type === 'reply')) {
    throw new UserError(t('There is nothing before this point that is not already summarized.'));
  }
  const instruction = `The conversation so far is about to be replaced by a summary. Write it. ${WHAT_TO_KEEP}`;
  const text = await askAbout(contextOf(branch, end), instruction, summarizer);
  return { type: 'compaction', text, keepFrom: branch.entries[end]?.id ?? null, reminders: [] };
}

/** Summarizes the entries from index `start` on. */
export async function summarizeAfter(
  branch: Branch,
  start: number,
  summarizer: Summarizer,
): Promise<NewEntry> {
  const dropped = branch.entries.slice(start);
  const first = dropped.find(
    (entry) => entry.type === 'prompt' || (entry.type === 'reply' && entry.content.length > 0),
  );
  if (!first) throw new UserError(t('Nothing comes after this point, so there is nothing to summarize.'));
  const part =
    start < branch.contextStart
      ? 'All of this conversation, its opening summary included,'
      : `The last part of this conversation, from ${landmark(first)} to the end,`;
  const instruction = `${part} is about to be replaced by a summary. Write it, of that part alone. ${WHAT_TO_KEEP}`;
  return { type: 'summary', text: await askAbout(contextOf(branch), instruction, summarizer) };
}

function landmark(entry: Entry): string {
  if (entry.type === 'prompt') return `the user's message ${JSON.stringify(entry.text.slice(0, 200))}`;
  const content = entry.type === 'reply' ? entry.content : [];
  const call = content.find((block) => block.type === 'tool_use');
  return call
    ? `your message with the ${call.name} call ${JSON.stringify(call.input).slice(0, 200)}`
    : `your message ${JSON.stringify(textOf(content).slice(0, 200))}`;
}

/** Starts at a prompt or a reply, so that no call is parted from its result, and leaves something to summarize. */
function firstKept(branch: Branch, maxTokens: number): Entry | undefined {
  const entries = branch.entries.slice(branch.contextStart);
  const firstReply = entries.findIndex((entry) => entry.type === 'reply');
  let kept: Entry | undefined;
  let [tokens, replies] = [0, 0];
  for (let index = entries.length - 1; index > firstReply; index--) {
    const entry = entries[index]!;
    tokens += entryTokens(entry);
    if (entry.type === 'reply') replies++;
    const isUnanswered = entry.type === 'prompt' && replies === 0 && !kept;
    if (replies > KEPT_REPLIES || (tokens > maxTokens && !isUnanswered)) {
      if (replies > 0 || kept) break;
    } else if (entry.type === 'prompt' || entry.type === 'reply') {
      kept = entry;
    }
  }
  return kept;
}

async function reminders(branch: Branch, compactor: Compactor, maxTokens: number): Promise<string[]> {
  const perFile = Math.min(TOKENS_PER_FILE, maxTokens / REATTACHED_FILES);
  const recent = [...branch.seen.keys()].slice(-REATTACHED_FILES);
  const files = await Promise.all(
    recent.map(async (path) => {
      const text = await compactor.readFile(path);
      return text === undefined
        ? []
        : [`${path}, as it was when the summary was written:\n\n${clipText(text, perFile)}`];
    }),
  );
  const hasOpenTasks = branch.todos.some((todo) => todo.status !== 'completed');
  const tasks = branch.todos.map((todo) => `- [${todo.status}] ${todo.content}`).join('\n');
  return [...files.flat(), ...(hasOpenTasks ? [`Your task list:\n${tasks}`] : [])];
}
