// What each log entry looks like in the transcript.
import type { ContentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { t } from '@vscode/l10n';
import { textBlock, textOf } from '../../agent/context.ts';
import type { AgentRef, ChatItem } from '../../protocol/chat.ts';
import type { Conversation } from '../../session/conversation.ts';
import type { Entry, RecordOf } from '../../session/records.ts';
import { clipMiddle } from '../../text/clip.ts';
import { messageLine } from '../agents/team.ts';

export const MAX_CARD_OUTPUT = 6000;

export const callItemId = (toolUseId: string) => `call:${toolUseId}`;
export const replyItemId = (key: string, index: number) => `${key}:${index}`;
export const entryItemId = (entry: Entry) =>
  entry.type === 'result' ? callItemId(entry.toolUseId) : `entry:${entry.id}`;

export function agentOf({ agent, stepId }: RecordOf<'result'>): AgentRef | undefined {
  return agent === undefined || stepId === undefined ? undefined : { id: stepId, name: agent };
}

export function itemsOf(entry: Entry, conversation: Conversation): ChatItem[] {
  if (conversation.isInherited(entry)) return [];
  const id = entryItemId(entry);
  switch (entry.type) {
    case 'prompt': {
      const attachments = entry.attachments.map((each) => ({
        kind: each.kind,
        label: each.label,
        path: 'path' in each ? each.path : undefined,
      }));
      return [{ kind: 'prompt', id, text: entry.text, attachments, checkpoint: entry.mark.number }];
    }
    case 'reply':
      return replyItems(entry);
    case 'result': {
      if (!entry.mark) return [];
      const { tool, label, status, summary, command, path, diff } = entry;
      const { changes, until } = conversation.find(entry.mark.number)?.files ?? {};
      const output = clipMiddle(textOf(entry.content), MAX_CARD_OUTPUT);
      const card = {
        kind: 'tool',
        id,
        agent: agentOf(entry),
        tool,
        label,
        summary,
        command,
        path,
        diff,
        output,
      } as const;
      const counts = changes && { added: changes.added, removed: changes.removed };
      const hasEnded = status === 'background' && until !== undefined;
      return [{ ...card, ...counts, status: hasEnded ? 'done' : status, checkpoint: entry.mark.number }];
    }
    case 'notice': {
      if (!entry.forUser) return [];
      const { action, ...notice } = entry.forUser;
      // A button is offered only while it would do what it says.
      const isStale =
        (action === 'undoRewind' && entry.id < (conversation.lastRewind?.entry.id ?? 0)) ||
        (action === 'retry' && entry.id < (conversation.branch.lastReply?.id ?? 0));
      return [{ kind: 'notice', id, ...notice, action: isStale ? undefined : action }];
    }
    case 'team': {
      // The coordinator's own messages show as its calls.
      const { event, call } = entry;
      return event.kind === 'message' && !call
        ? [{ kind: 'notice', id, level: 'info', text: messageLine(event) }]
        : [];
    }
    case 'summary':
      return [{ kind: 'summary', id, title: t('Summary of what came after'), text: entry.text }];
    case 'compaction':
      return [{ kind: 'summary', id, title: t('The earlier conversation was summarized'), text: entry.text }];
    case 'lesson':
      return [{ kind: 'lesson', id, title: t('Lesson kept from a rewound attempt'), text: entry.text }];
    case 'turnEnd':
      return [{ kind: 'turnEnd', id, model: entry.model, usage: entry.usage }];
    default:
      return [];
  }
}

function replyItems(reply: RecordOf<'reply'>): ChatItem[] {
  const items: ChatItem[] = [];
  const { content, shown } = reply;
  const blocks =
    shown === undefined ? content : [...content.filter(({ type }) => type !== 'text'), textBlock(shown)];
  for (const block of blocks) {
    const id = replyItemId(reply.key, items.length);
    if (block.type === 'server_tool_use') items.push(searchCard(id, block, content));
    if (block.type !== 'text' && block.type !== 'thinking') continue;
    const text = block.type === 'text' ? block.text : block.thinking;
    const last = items.at(-1);
    if (last?.kind === block.type) last.text += text;
    else if (text) items.push({ kind: block.type, id, text, streaming: false });
  }
  return items;
}

function searchCard(id: string, call: { id: string; input: unknown }, reply: ContentBlockParam[]): ChatItem {
  const result = reply.find(
    (block) => block.type === 'web_search_tool_result' && block.tool_use_id === call.id,
  );
  const found =
    result?.type === 'web_search_tool_result' && Array.isArray(result.content) ? result.content : undefined;
  const { query } = Object(call.input) as { query?: unknown };
  return {
    kind: 'tool',
    id,
    tool: 'WebSearch',
    label: typeof query === 'string' ? query : '',
    status: found ? 'done' : 'failed',
    output: (found ?? []).map(({ title, url }) => `${title}\n${url}`).join('\n\n'),
  };
}
