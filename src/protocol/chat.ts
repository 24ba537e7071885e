// The transcript and what the composer sends.
import { z } from 'zod';
import { InlineDiff } from './interaction.ts';
import { Usage } from './usage.ts';

export const Attachment = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['file', 'folder']), label: z.string(), path: z.string() }),
  /** The active file: named to the model, with its selected lines if there are any. */
  z.object({
    kind: z.literal('editor'),
    label: z.string(),
    path: z.string(),
    selection: z.object({ startLine: z.number(), endLine: z.number(), text: z.string() }).optional(),
  }),
  /** Read from the editor when the message is sent. */
  z.object({ kind: z.enum(['problems', 'terminal']), label: z.string() }),
  z.object({ kind: z.literal('resource'), label: z.string(), server: z.string(), uri: z.string() }),
  z.object({ kind: z.literal('text'), label: z.string(), text: z.string() }),
  z.object({
    kind: z.literal('image'),
    label: z.string(),
    mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
    /** Base64, at most 2,000 pixels a side. */
    data: z.string().max(5_000_000),
  }),
]);
export type Attachment = z.infer<typeof Attachment>;

export const Draft = z.object({ text: z.string(), attachments: z.array(Attachment) });
export type Draft = z.infer<typeof Draft>;

/** A button on a notice. */
export const NoticeAction = z.enum(['setApiKey', 'openFolder', 'openSettings', 'undoRewind', 'retry']);
export type NoticeAction = z.infer<typeof NoticeAction>;

export const Notice = z.object({
  level: z.enum(['info', 'warning', 'error']),
  /** Plain text. */
  text: z.string(),
  action: NoticeAction.optional(),
});
export type Notice = z.infer<typeof Notice>;

/** A subagent, and the kind that it is of. */
export const AgentRef = z.object({ id: z.string(), name: z.string() });
export type AgentRef = z.infer<typeof AgentRef>;

export const ToolStatus = z.enum(['waiting', 'running', 'background', 'done', 'failed', 'denied', 'stopped']);
export type ToolStatus = z.infer<typeof ToolStatus>;

export const ChatItem = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('prompt'),
    id: z.string(),
    text: z.string(),
    attachments: z.array(z.object({ kind: z.string(), label: z.string(), path: z.string().optional() })),
    checkpoint: z.number(),
  }),
  /** Markdown from the model. */
  z.object({ kind: z.enum(['text', 'thinking']), id: z.string(), text: z.string(), streaming: z.boolean() }),
  z.object({
    kind: z.literal('tool'),
    id: z.string(),
    tool: z.string(),
    label: z.string(),
    status: ToolStatus,
    summary: z.string().optional(),
    /** The end of the output; appended to while the call runs. */
    output: z.string(),
    command: z.string().optional(),
    path: z.string().optional(),
    diff: InlineDiff.optional(),
    agent: AgentRef.optional(),
    checkpoint: z.number().optional(),
    added: z.number().optional(),
    removed: z.number().optional(),
  }),
  Notice.extend({ kind: z.literal('notice'), id: z.string() }),
  /** Markdown that stands in for part of the conversation. */
  z.object({ kind: z.enum(['summary', 'lesson']), id: z.string(), title: z.string(), text: z.string() }),
  /** Markdown that answers a slash command. The model never sees it. */
  z.object({ kind: z.literal('report'), id: z.string(), text: z.string() }),
  z.object({ kind: z.literal('turnEnd'), id: z.string(), model: z.string(), usage: Usage }),
]);
export type ChatItem = z.infer<typeof ChatItem>;

/** Oldest first. `more` says that there are earlier ones. */
export const ChatPage = z.object({ items: z.array(ChatItem), more: z.boolean() });
export type ChatPage = z.infer<typeof ChatPage>;
