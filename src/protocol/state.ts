// What the host owns and the panel shows, and the changes that the host sends.
import { z } from 'zod';
import { AgentRef, Attachment, ChatItem, ChatPage, Draft, Notice } from './chat.ts';
import { Ask, Effort, PermissionMode, Todo } from './interaction.ts';
import { ChangedFile, Preview, TimelineNode, TimelinePage } from './timeline.ts';
import { RateLimit, Usage } from './usage.ts';

export const Activity = z.enum(['idle', 'working', 'waiting']);
export type Activity = z.infer<typeof Activity>;

export const SessionSummary = z.object({
  id: z.string(),
  title: z.string(),
  updated: z.number(),
  activity: Activity,
});
export type SessionSummary = z.infer<typeof SessionSummary>;

/** Long work that Stop cancels: the first snapshot, a summary, a bisect. */
export const Progress = z.object({ label: z.string(), fraction: z.number().optional() });
export type Progress = z.infer<typeof Progress>;

export const Status = z.object({
  /** What stands between the user and a first message. */
  needs: z.enum(['folder', 'apiKey']).nullable(),
  /** The model is the demo's script. */
  demo: z.boolean(),
  /** Shown above the composer while they last. */
  notices: z.array(Notice),
  sessionId: z.string().nullable(),
  title: z.string(),
  activity: Activity,
  /** How many other sessions are working, and how many wait for an answer. */
  elsewhere: z.object({ working: z.number(), waiting: z.number() }),
  progress: Progress.nullable(),
  retry: z.object({ attempt: z.number(), at: z.number(), reason: z.string() }).nullable(),
  /** `from` names the subagent that asks. */
  ask: z.object({ id: z.string(), ask: Ask, from: z.string().optional() }).nullable(),
  /** The subagents that are running. */
  agents: z.array(AgentRef.extend({ label: z.string(), steps: z.number() })),
  /** Set while a subagent is on show in place of the session. */
  viewing: AgentRef.extend({ label: z.string() }).nullable(),
  /** Messages that wait for the next gap between tool calls. */
  queue: z.array(z.object({ id: z.string(), text: z.string() })),
  todos: z.array(Todo),
  mode: PermissionMode,
  /** The modes that may be chosen. */
  modes: z.array(PermissionMode),
  model: z.string(),
  effort: Effort.nullable(),
  context: z.object({ used: z.number(), window: z.number() }).nullable(),
  usage: Usage,
  rateLimits: z.array(RateLimit),
  /** The newest checkpoint of the present conversation. */
  head: z.number().nullable(),
  canUndo: z.boolean(),
  /** The latest passing test run on this branch, while the latest run fails. */
  lastGreen: z.number().nullable(),
  /** The first 100 files changed since the last review, and the totals. */
  unreviewed: z.object({
    files: z.array(ChangedFile),
    count: z.number(),
    added: z.number(),
    removed: z.number(),
  }),
});
export type Status = z.infer<typeof Status>;

/** The newest page of each list; the panel asks for earlier ones. */
export const PanelState = z.object({
  status: Status,
  chat: ChatPage,
  timeline: TimelinePage,
  preview: Preview.nullable(),
});
export type PanelState = z.infer<typeof PanelState>;

export const Update = z.discriminatedUnion('type', [
  /** Another session or another branch is on show. */
  z.object({ type: z.literal('reset'), state: PanelState }),
  /** Only the fields that changed. */
  z.object({ type: z.literal('status'), status: Status.partial() }),
  z.object({ type: z.literal('addItem'), item: ChatItem }),
  /** Ignored if the item is not loaded. */
  z.object({ type: z.literal('changeItem'), item: ChatItem }),
  /** More of a text or thinking item, or of a tool's output. */
  z.object({ type: z.literal('appendText'), id: z.string(), text: z.string() }),
  z.object({ type: z.literal('removeItems'), ids: z.array(z.string()) }),
  /** New if its number is the highest so far; otherwise ignored if not loaded. */
  z.object({ type: z.literal('node'), node: TimelineNode }),
  z.object({ type: z.literal('preview'), preview: Preview.nullable() }),
  /** Focuses the composer and adds this to it. What the user has typed is kept. */
  z.object({ type: z.literal('compose'), draft: Draft }),
  z.object({ type: z.literal('activeEditor'), attachment: Attachment.nullable() }),
  z.object({
    type: z.literal('show'),
    view: z.enum(['chat', 'timeline', 'sessions', 'models']),
    /** The timeline node to select. */
    number: z.number().optional(),
  }),
]);
export type Update = z.infer<typeof Update>;
