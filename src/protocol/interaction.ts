// What the agent asks of the user, and the answers.
import { z } from 'zod';

export const PermissionMode = z.enum([
  'default',
  'acceptEdits',
  'plan',
  'dontAsk',
  'auto',
  'bypassPermissions',
]);
export type PermissionMode = z.infer<typeof PermissionMode>;

export const Effort = z.enum(['low', 'medium', 'high', 'xhigh', 'max']);
export type Effort = z.infer<typeof Effort>;

export const Todo = z.object({
  content: z.string().min(1),
  status: z.enum(['pending', 'in_progress', 'completed']),
  activeForm: z.string().min(1),
});
export type Todo = z.infer<typeof Todo>;

export const Question = z.object({
  question: z.string().min(1),
  header: z.string(),
  options: z
    .array(z.object({ label: z.string().min(1), description: z.string() }))
    .min(2)
    .max(4),
  multiSelect: z.boolean().default(false),
});
export type Question = z.infer<typeof Question>;

/** One list for each question: the chosen labels, or the user's own words. */
export const Answers = z.array(z.array(z.string()));
export type Answers = z.infer<typeof Answers>;

/** Unified-diff lines, each led by a space, `+` or `-`. `omitted` counts the lines cut off the end. */
export const InlineDiff = z.object({
  hunks: z.array(z.object({ oldStart: z.number(), newStart: z.number(), lines: z.array(z.string()) })),
  omitted: z.number(),
});
export type InlineDiff = z.infer<typeof InlineDiff>;

export const Ask = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('approval'),
    tool: z.string(),
    label: z.string(),
    reason: z.string(),
    command: z.string().optional(),
    diff: InlineDiff.optional(),
    /** The rules that "always" saves; none means that it is not offered. */
    rules: z.array(z.string()),
    irreversible: z.array(z.string()),
  }),
  z.object({ kind: z.literal('questions'), questions: z.array(Question) }),
  z.object({ kind: z.literal('plan'), plan: z.string() }),
  /** A yes-or-no question, such as whether to go on past the step limit. */
  z.object({
    kind: z.literal('confirm'),
    text: z.string(),
    details: z.array(z.string()),
    yes: z.string(),
    no: z.string(),
  }),
]);
export type Ask = z.infer<typeof Ask>;

export const Reply = z.discriminatedUnion('kind', [
  /** `always` saves an approval's rules; for a plan it also accepts edits from then on. */
  z.object({ kind: z.literal('yes'), always: z.boolean().optional() }),
  z.object({ kind: z.literal('no'), reason: z.string().optional() }),
  z.object({ kind: z.literal('answers'), answers: Answers }),
]);
export type Reply = z.infer<typeof Reply>;
