// The lines of a session's log. Entries form the conversation tree; notes say things about it.
import type { ContentBlockParam, ToolUnion } from '@anthropic-ai/sdk/resources/messages';
import { z } from 'zod';
import { Attachment, Notice, ToolStatus } from '../protocol/chat.ts';
import { Effort, InlineDiff, PermissionMode, Todo } from '../protocol/interaction.ts';
import { ChangeSize, RewindKind, TimelineNode } from '../protocol/timeline.ts';
import { Usage } from '../protocol/usage.ts';
import { TeamEvent } from './team.ts';

export const LOG_VERSION = 1;

// Blocks go back to the API exactly as they came, so only the fields that are read here are checked.
const Block = z.custom<ContentBlockParam>((value) => {
  const { type, text, thinking, id, name } = Object(value) as Record<string, unknown>;
  if (type === 'text') return typeof text === 'string';
  if (type === 'thinking') return typeof thinking === 'string';
  if (type === 'tool_use') return typeof id === 'string' && typeof name === 'string';
  return typeof type === 'string';
});
const ToolDefinition = z.custom<ToolUnion>((value) => typeof value === 'object' && value !== null);

const Id = z.number().int().positive();
const Position = z.number().int().nonnegative();

/** `setup` is the entry that holds the system prompt and tool set of that moment. */
const Mark = z.object({ number: Id, cwd: z.string(), model: z.string(), setup: Id.optional() });
export type Mark = z.infer<typeof Mark>;

const StateChange = z.object({
  cwd: z.string().optional(),
  todos: z.array(Todo).optional(),
  seen: z.record(z.string(), z.string()).optional(),
});

/** What the model has been told of things that change outside the conversation. */
const Told = z.object({
  mode: PermissionMode.optional(),
  date: z.string().optional(),
  /** The hash of each instructions file, by path. */
  instructions: z.record(z.string(), z.string()).optional(),
  /** The hash of the latest list of each kind: skills, agents, MCP servers. */
  lists: z.record(z.string(), z.string()).optional(),
});
export type Told = z.infer<typeof Told>;

const Rewind = z.object({
  kind: RewindKind,
  label: z.string(),
  /** The checkpoint that it went to. */
  to: Id.optional(),
  /** The entry that becomes the head, null being the start. Absent when the conversation stays. */
  moveTo: Id.nullable().optional(),
  /** The restore in the store, if it wrote files. */
  stepId: z.string().optional(),
});
export type Rewind = z.infer<typeof Rewind>;

const Failure = z.object({
  type: z.enum([
    'transient',
    'badParameters',
    'commandFailed',
    'testFailed',
    'permissionDenied',
    'missingContext',
    'wrongDirection',
  ]),
  nature: z.enum(['transient', 'recoverable', 'needsUser', 'terminal']),
  action: z.string(),
  evidence: z.string(),
  occurrences: z.number(),
  options: z.array(z.string()),
});

const entry = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), id: Id, parent: Id.nullable(), time: z.number(), ...shape });

const ENTRIES = [
  entry('setup', {
    system: z.array(z.string()),
    tools: z.array(ToolDefinition),
    roots: z.array(z.string()),
    told: Told,
  }),
  entry('prompt', {
    mark: Mark,
    text: z.string(),
    attachments: z.array(Attachment),
    /** What the model reads: the attachments' text, then the prompt. Images come from `attachments`. */
    content: z.array(Block),
    state: StateChange.optional(),
  }),
  entry('reply', {
    /** Names its items in the transcript, from before the entry has an id. */
    key: z.string(),
    model: z.string(),
    content: z.array(Block),
    /** What a hook wants the user to read in place of its text. */
    shown: z.string().optional(),
    stopReason: z.string(),
    usage: Usage,
    /** The size of the context with this reply, as the server counted it. */
    contextTokens: z.number().optional(),
  }),
  entry('result', {
    /** Absent for a call that a rewind answered. */
    mark: Mark.optional(),
    toolUseId: z.string(),
    tool: z.string(),
    label: z.string(),
    status: ToolStatus,
    content: z.array(Block),
    /** The step in the store, if the call could write. */
    stepId: z.string().optional(),
    /** The kind of subagent that the call started. Its log is named after `stepId`. */
    agent: z.string().optional(),
    /** No call asked for it: a hook or a skill changed files by itself. The model does not read it. */
    unasked: z.boolean().optional(),
    summary: z.string().optional(),
    command: z.string().optional(),
    path: z.string().optional(),
    diff: InlineDiff.optional(),
    exitCode: z.number().optional(),
    errorKind: z.enum(['badParameters', 'missingContext', 'transient']).optional(),
    failure: Failure.optional(),
    test: TimelineNode.shape.test,
    /** The failure in short, sent to the model with the result. */
    advice: z.string().optional(),
    backgroundId: z.string().optional(),
    state: StateChange.optional(),
  }),
  entry('notice', {
    forModel: z.string().optional(),
    forUser: Notice.optional(),
    told: Told.optional(),
    /** The team's messages that it delivers, by their entries in the coordinator's log. */
    mail: z.array(Id).optional(),
    /** It delivers the oldest `held` note. */
    wasHeld: z.boolean().optional(),
  }),
  /** `call` is the coordinator's own call that did it. */
  entry('team', { event: TeamEvent, call: z.string().optional() }),
  /** Follows a rewind: what the branch that was left held, or taught. */
  entry('summary', { text: z.string() }),
  entry('lesson', { text: z.string() }),
  /** Replaces everything before `keepFrom`, or before itself if that is null. `reminders` are recent files and tasks. */
  entry('compaction', { text: z.string(), keepFrom: Id.nullable(), reminders: z.array(z.string()) }),
  /** The API refused earlier thinking, so none of it is sent again. */
  entry('dropThinking', {}),
  entry('turnEnd', { model: z.string(), usage: Usage }),
  entry('manual', { mark: Mark }),
  entry('rewind', { mark: Mark, ...Rewind.shape }),
] as const;

const GitHead = z.object({ root: z.string(), branch: z.string().optional(), commit: z.string().optional() });

/** The files' side of a checkpoint. Without `position` it could not be taken, and `problem` says why. */
const Files = z.object({
  position: Position.optional(),
  /** Where the step began. */
  from: Position.optional(),
  /** Where the step's changes end, if that is past `position`: a restore, a background command. */
  until: Position.optional(),
  /** The step's closing scan found changes that are not known to be the step's. */
  foundOthers: z.boolean().optional(),
  /** Where the changes in `outside` lie. */
  outsideRange: z.tuple([Position, Position]).optional(),
  scanned: z.boolean().optional(),
  git: z.array(GitHead).optional(),
  changes: ChangeSize.optional(),
  /** The content hashes before and after, for a step that changed few files. */
  writes: z
    .array(z.object({ path: z.string(), before: z.string().optional(), after: z.string().optional() }))
    .optional(),
  outside: ChangeSize.optional(),
  problem: z.string().optional(),
  importId: z.string().optional(),
});
export type Files = z.infer<typeof Files>;

const Options = z.object({
  title: z.string().optional(),
  mode: PermissionMode.optional(),
  model: z.string().optional(),
  effort: Effort.nullable().optional(),
  /** Its positions count in this worktree's journal, so it is set before the first checkpoint and never changed. */
  worktree: z
    .string()
    .regex(/^[a-z\d-]+$/)
    .optional(),
});
export type Options = z.infer<typeof Options>;

const note = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

const NOTES = [
  note('session', {
    version: z.number(),
    created: z.number(),
    /** For a fork: the sessions whose changes, up to a position, count as its own. */
    inherits: z.array(z.object({ id: z.string(), upTo: Position })).optional(),
    /** For a subagent. Entries up to `inheritedUpTo` are its parent's, there only for the model to read. */
    agent: z.object({ name: z.string(), label: z.string(), inheritedUpTo: Id.optional() }).optional(),
  }),
  /** Adds to what is known of a checkpoint. It follows its entry, as the scan overlaps the next request. */
  note('checkpoint', {
    number: Id,
    files: Files.optional(),
    name: z.string().optional(),
    bisect: TimelineNode.shape.bisect.nullable(),
  }),
  /** The checkpoint's files are no longer to be had. */
  note('lostFiles', { number: Id, problem: z.string() }),
  /** Written before files are touched, so that the next start can account for work that a kill cut short. */
  note('begun', {
    stepId: z.string(),
    from: Position,
    work: z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('call'), toolUseId: z.string() }),
      z.object({ kind: z.literal('restore'), rewind: Rewind }),
      z.object({ kind: z.literal('bisect') }),
    ]),
  }),
  /** Begun work that is over without an entry of its own. */
  note('ended', { stepId: z.string() }),
  /** A prompt that never reached the model went back to the composer. */
  note('withdrawn', { number: Id }),
  /** The result of background work, which waits for a gap between calls. It must outlive a kill. */
  note('held', { forModel: z.string(), forUser: Notice }),
  /** A teammate's conversation follows its coordinator's rewinds. */
  note('moved', { head: Id.nullable() }),
  note('options', Options.shape),
  /** Model calls outside the conversation: titles, summaries, verdicts. */
  note('spent', { usage: Usage }),
  /** Changes up to `position` are reviewed: those to `paths`, or all. */
  note('reviewed', { position: Position, paths: z.array(z.string()).optional() }),
  note('keptHunk', { path: z.string(), hunk: z.string() }),
] as const;

export const LogRecord = z.discriminatedUnion('type', [...ENTRIES, ...NOTES]);
export type LogRecord = z.infer<typeof LogRecord>;

export type Entry = z.infer<(typeof ENTRIES)[number]>;
export type Note = z.infer<(typeof NOTES)[number]>;
export type RecordOf<Type extends LogRecord['type']> = Extract<LogRecord, { type: Type }>;

type Unplaced<Each> = Each extends Entry ? Omit<Each, 'id' | 'parent' | 'time'> : never;
/** An entry before it has its place in the tree. */
export type NewEntry = Unplaced<Entry>;

export function isEntry(record: LogRecord): record is Entry {
  return 'parent' in record;
}
