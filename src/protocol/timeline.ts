// Checkpoints, and the preview that every restore goes through.
import { z } from 'zod';
import { AgentRef } from './chat.ts';

export const RewindMode = z.enum(['both', 'conversation', 'code', 'summarize', 'summarizeBefore']);
export type RewindMode = z.infer<typeof RewindMode>;

/** What a `rewind` checkpoint was taken ahead of. */
export const RewindKind = z.enum([
  ...RewindMode.options,
  'file',
  'hunk',
  'revert',
  'undo',
  'bisect',
  'merge',
]);
export type RewindKind = z.infer<typeof RewindKind>;

/** A moment: a checkpoint or, with `before`, the start of a tool checkpoint's step. */
export const Point = z.object({ number: z.number().int(), before: z.boolean().optional() });
export type Point = z.infer<typeof Point>;

/** `paths` holds the first few. */
export const ChangeSize = z.object({
  files: z.number(),
  added: z.number(),
  removed: z.number(),
  paths: z.array(z.string()),
});
export type ChangeSize = z.infer<typeof ChangeSize>;

export const TimelineNode = z.object({
  number: z.number(),
  /** The checkpoint before it on its branch. A `rewind` node that moved the conversation ends the branch that was left. */
  parent: z.number().nullable(),
  kind: z.enum(['prompt', 'tool', 'manual', 'rewind']),
  /** The prompt checkpoint that opened its turn. */
  turn: z.number().nullable(),
  /** Whether it is part of the present conversation. */
  onBranch: z.boolean(),
  time: z.number(),
  label: z.string(),
  /** Given by the user or the agent; a named checkpoint is never pruned. */
  name: z.string().optional(),
  tool: z.string().optional(),
  toolUseId: z.string().optional(),
  agent: AgentRef.optional(),
  /** What the step, or the rewind, changed. */
  changes: ChangeSize,
  /** Changes by the user or other programs that were first seen at this checkpoint. */
  outside: ChangeSize.optional(),
  /** How the call failed, in a few words. */
  failure: z.string().optional(),
  test: z
    .object({
      passed: z.boolean(),
      failures: z.number().optional(),
      trend: z.enum(['fewer', 'same', 'different', 'more']).optional(),
    })
    .optional(),
  /** US dollars: a tool's reply, or a prompt's whole turn. Null when the price is unknown. */
  cost: z.number().nullable().optional(),
  rewind: z.object({ kind: RewindKind, to: z.number().optional() }).optional(),
  bisect: z.enum(['good', 'bad', 'firstBad']).optional(),
  /** `failed` and `pruned` can rewind the conversation only; `partial` covers only some files. */
  files: z.enum(['pending', 'saved', 'partial', 'failed', 'pruned']),
  /** Why `files` is not `saved`. */
  problem: z.string().optional(),
  /** Where and with what it was taken. `git` is the first repository's branch and commit. */
  taken: z.object({ cwd: z.string(), model: z.string(), git: z.string().optional() }).optional(),
  /** Its item in the transcript. */
  itemId: z.string().optional(),
});
export type TimelineNode = z.infer<typeof TimelineNode>;

/** Oldest first. `more` says that there are earlier ones. */
export const TimelinePage = z.object({ nodes: z.array(TimelineNode), more: z.boolean() });
export type TimelinePage = z.infer<typeof TimelinePage>;

export const TimelineFilter = z.object({
  text: z.string().optional(),
  /** Part of a path. */
  file: z.string().optional(),
  failures: z.boolean().optional(),
  changes: z.boolean().optional(),
});
export type TimelineFilter = z.infer<typeof TimelineFilter>;

export const ChangedFile = z.object({
  path: z.string(),
  /** The path to show. */
  name: z.string(),
  action: z.enum(['create', 'change', 'delete']),
  type: z.enum(['text', 'binary', 'link', 'directory']),
  added: z.number(),
  removed: z.number(),
  /** Who changed it, in words. */
  by: z.string(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** Two states to compare. */
export const Range = z.discriminatedUnion('kind', [
  /** What this node changed. For a prompt, its whole turn. */
  z.object({ kind: z.literal('step'), number: z.number() }),
  /** The node's `outside` changes. */
  z.object({ kind: z.literal('outside'), number: z.number() }),
  /** Without `to`, against now. */
  z.object({ kind: z.literal('between'), from: Point, to: Point.optional() }),
  z.object({ kind: z.literal('session') }),
  z.object({ kind: z.literal('unreviewed') }),
]);
export type Range = z.infer<typeof Range>;

export const RewindRequest = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('rewind'),
    to: Point,
    mode: RewindMode,
    /** Put back the whole workspace, whoever changed it. */
    exact: z.boolean().optional(),
    /** Draft a lesson to carry into the new branch. */
    lesson: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('files'), to: Point, paths: z.array(z.string()).min(1) }),
  z.object({ kind: z.literal('revert'), number: z.number() }),
  z.object({ kind: z.literal('undo') }),
  /** Take back unreviewed changes: to these files, or to all. */
  z.object({ kind: z.literal('unreviewed'), paths: z.array(z.string()).optional() }),
]);
export type RewindRequest = z.infer<typeof RewindRequest>;

/** `keep` leaves the file, `apply` writes the planned result, `take` the checkpoint's version, `edited` what the user settled. */
export const FileChoice = z.enum(['apply', 'take', 'keep', 'edited']);
export type FileChoice = z.infer<typeof FileChoice>;

export const PreviewFile = ChangedFile.extend({
  status: z.enum(['own', 'merged', 'conflict', 'unknown', 'differs', 'overwrites']),
  /** Null for a conflict that is not settled yet, which blocks Apply. */
  choice: FileChoice.nullable(),
  /** Whether `take` is offered besides `apply`. */
  canTake: z.boolean(),
  /** Whether the conflict can be settled in the diff editor. */
  canEdit: z.boolean(),
});
export type PreviewFile = z.infer<typeof PreviewFile>;

export const Preview = z.object({
  id: z.string(),
  title: z.string(),
  /** Absent for a hunk. Send it again with `exact` or `lesson` changed to plan afresh. */
  request: RewindRequest.optional(),
  /** What happens to the conversation, in a sentence. */
  conversation: z.string(),
  files: z.array(PreviewFile),
  leftAlone: z.array(z.object({ name: z.string(), reason: z.string() })),
  /** Such as that git's HEAD has moved, or that files changed and this is a new plan. */
  warnings: z.array(z.string()),
  /** Someone else has switched git's branch, so nothing starts ticked. */
  branchSwitched: z.boolean().optional(),
  /** It brings a worktree's changes back. */
  incoming: z.boolean().optional(),
  /** The draft to edit, when one was asked for. */
  lesson: z.string().optional(),
  /** Set when the agent proposes the rewind: its reason. */
  proposedBecause: z.string().optional(),
});
export type Preview = z.infer<typeof Preview>;
