// Everything that the panel can ask of the host, each with its answer. The host checks every input against these.
// A request that fails rejects with a message for the user.
import { z } from 'zod';
import { Attachment, ChatPage, Draft, NoticeAction } from './chat.ts';
import { Effort, PermissionMode, Reply } from './interaction.ts';
import { PanelState, SessionSummary, type Update } from './state.ts';
import {
  ChangedFile,
  FileChoice,
  Point,
  Range,
  RewindRequest,
  TimelineFilter,
  TimelinePage,
} from './timeline.ts';

const nothing = z.void();

function request<Input extends z.ZodType, Output extends z.ZodType = typeof nothing>(
  input: Input,
  output?: Output,
) {
  return { input, output: (output ?? nothing) as Output };
}

const byId = z.object({ id: z.string() });

/** Answered by the app, for the session on show. */
export const APP_REQUESTS = {
  getState: request(nothing, PanelState),
  earlierItems: request(z.object({ beforeId: z.string() }), ChatPage),
  /** The newest page that matches, below `before` if that is given. */
  findNodes: request(
    z.object({ before: z.number().optional(), filter: TimelineFilter.optional() }),
    TimelinePage,
  ),

  /** Sends, queues or runs a slash command, and resolves once it is accepted. On rejection the draft must be kept. */
  send: request(Draft),
  stop: request(nothing),
  /** Asks the model again after a failed request. */
  retry: request(nothing),
  answer: request(byId.extend({ reply: Reply })),
  /** Takes a message out of the queue. Null if it has been sent meanwhile. */
  unqueue: request(byId, Draft.nullable()),
  /** Ends the background command of this tool item. */
  stopCommand: request(byId),
  /** Earlier prompts of this workspace, newest first. */
  promptHistory: request(nothing, z.array(z.string())),
  slashCommands: request(
    nothing,
    z.array(z.object({ name: z.string(), hint: z.string(), description: z.string() })),
  ),

  listModels: request(
    nothing,
    z.array(z.object({ id: z.string(), name: z.string(), efforts: z.array(Effort) })),
  ),
  configure: request(
    z.object({
      mode: PermissionMode.optional(),
      model: z.string().optional(),
      effort: Effort.nullable().optional(),
    }),
  ),

  /** Newest first. The query is looked for in titles and prompts. */
  listSessions: request(z.object({ query: z.string() }), z.array(SessionSummary)),
  newSession: request(nothing),
  openSession: request(byId),
  renameSession: request(byId.extend({ title: z.string().min(1) })),
  deleteSession: request(byId),
  forkSession: request(Point),
  /** Shows a subagent's own transcript and timeline in place of the session's; null goes back. */
  openAgent: request(z.object({ id: z.string().nullable() })),
  stopAgent: request(byId),

  changedFiles: request(Range, z.array(ChangedFile)),
  /** One file in the diff editor, or all in the multi-file diff. Focus stays in the panel. */
  openDiff: request(z.object({ range: Range, path: z.string().optional() })),
  patch: request(Range, z.string()),
  takeCheckpoint: request(z.object({ name: z.string().optional() })),
  /** An empty name removes it. */
  nameCheckpoint: request(z.object({ number: z.number(), name: z.string() })),
  /** Opens a preview of the files that it will step through. Apply starts it; `status.progress` follows it and `stop` cancels it. */
  bisect: request(z.object({ command: z.string().min(1) })),
  /** Marks these files, or all, as reviewed. */
  keep: request(z.object({ paths: z.array(z.string()).optional() })),

  /**
   * Sends a `preview` update and opens the multi-file diff. A rewind that cannot write files and has no lesson
   * to edit (conversation only, either summary) is carried out at once.
   */
  rewind: request(RewindRequest),
  chooseFiles: request(z.object({ paths: z.array(z.string()), choice: FileChoice.exclude(['edited']) })),
  openPreviewDiff: request(z.object({ path: z.string().optional() })),
  /** Opens a conflict in the diff editor, to settle by hand. */
  editConflict: request(z.object({ path: z.string() })),
  applyPreview: request(byId.extend({ lesson: z.string().optional() })),
  cancelPreview: request(nothing),
};

/** Answered by the editor. */
export const EDITOR_REQUESTS = {
  runAction: request(
    z.object({
      action: z.enum([...NoticeAction.exclude(['undoRewind', 'retry']).options, 'startDemo', 'openInTab']),
    }),
  ),
  /** `path` may be relative to a workspace folder. */
  openFile: request(z.object({ path: z.string(), line: z.number().optional() })),
  openLink: request(z.object({ url: z.url({ protocol: /^(https?|mailto)$/ }) })),
  copyText: request(z.object({ text: z.string() })),
  insertCode: request(z.object({ text: z.string() })),
  /** Types the command into a real terminal without running it. */
  openInTerminal: request(z.object({ command: z.string() })),
  /** What `@query` could mean, best first. */
  suggestMentions: request(z.object({ query: z.string() }), z.array(Attachment)),
  /** Attachments for files dropped from the explorer or a tab. */
  attachUris: request(z.object({ uris: z.array(z.string()) }), z.array(Attachment)),
};

type Handlers<Requests extends Record<string, { input: z.ZodType; output: z.ZodType }>> = {
  [Name in keyof Requests]: (
    input: z.infer<Requests[Name]['input']>,
  ) => Promise<z.infer<Requests[Name]['output']>>;
};

export type AppRequests = Handlers<typeof APP_REQUESTS>;
export type EditorRequests = Handlers<typeof EDITOR_REQUESTS>;

/** The one thing that the host calls in the panel. */
export interface PanelEvents {
  update(updates: Update[]): void;
}

/** Given to the page as JSON in `<script id="boot" type="application/json">`. */
export interface Boot {
  layout: 'side' | 'tab';
  language: string;
  /** Tells this workspace from others in the page's own storage. */
  workspaceId?: string;
  /** VS Code's translation bundle, for any language but English. */
  translations?: Record<string, string>;
}
