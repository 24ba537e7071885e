import type {
  DocumentBlockParam,
  ImageBlockParam,
  TextBlockParam,
} from '@anthropic-ai/sdk/resources/messages';
import type { z } from 'zod';
import type { Access } from '../permissions/access.ts';
import type { Answers, Question, Todo } from '../protocol/interaction.ts';

export type ResultBlock = TextBlockParam | ImageBlockParam | DocumentBlockParam;

/** A call that failed in a way the model can act on. The message says what to do next. */
export class ToolError extends Error {
  readonly kind: 'badParameters' | 'missingContext' | 'transient';

  constructor(kind: ToolError['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** What tools remember between calls. It is folded from the branch, so it is rewound with the conversation. */
interface ToolState {
  cwd: string;
  todos: Todo[];
  /** For each file that the model has read or written, the hash of what it saw. */
  seen: ReadonlyMap<string, string>;
}

export interface ToolOutput {
  content: string | ResultBlock[];
  isError?: boolean;
  /** It failed because `requestAccess` was refused. */
  denied?: boolean;
  /** A few words for the card, such as "42 lines". */
  summary?: string;
  exitCode?: number;
  /** The call was ended from outside, so it may have left work half done. */
  killed?: boolean;
  state?: { cwd?: string; todos?: Todo[]; seen?: Record<string, string> };
  /** The call goes on in the background; this settles with its real result. It never rejects. */
  background?: { id: string; done: Promise<ToolOutput> };
}

export interface Diagnostic {
  line: number;
  severity: 'error' | 'warning';
  message: string;
}

/** The open editors. The command line has none. */
export interface Buffers {
  /** Files with unsaved changes. */
  dirtyPaths(): string[];
  unsavedText(path: string): string | undefined;
  /** Makes any open editor of this file show what is on disk, dropping its unsaved text. */
  reload(path: string): Promise<void>;
  /** Call before a write. The function that it gives waits briefly and returns the problems that are new. */
  watchDiagnostics(path: string): Promise<() => Promise<Diagnostic[]>>;
}

export interface ToolContext {
  roots: readonly string[];
  state: ToolState;
  signal: AbortSignal;
  buffers?: Buffers;
  /** The whole environment for child processes. It holds no API key. */
  environment(): Promise<NodeJS.ProcessEnv>;
  /** Whether a file that a search has turned up may be shown without asking. */
  mayRead(path: string): boolean;
  /** Asks for more than `access` named, such as a redirect's host. Resolves to whether it is granted. */
  requestAccess(access: Access): Promise<boolean>;
  /** More output of a running command, to be appended to what came before. */
  onOutput(text: string): void;
  /** One question to the small model. */
  askSmallModel(prompt: string): Promise<string>;
  /** Resolves to nothing when the user declines or there is no one to ask. */
  askUser(questions: Question[]): Promise<Answers | undefined>;
  enterPlanMode(): void;
  /** Leaves plan mode if the user approves. */
  proposePlan(plan: string): Promise<{ approved: boolean; feedback?: string }>;
}

/** A call that has been checked against the present state and has changed nothing yet. */
export interface PreparedCall {
  access: Access;
  /** What the checkpoint must look at: nothing, these files, or everything. */
  writes: 'nothing' | string[] | 'anything';
  /** For an edit: the text before and after, exactly as it will be written. */
  preview?: { path: string; before: string; after: string };
  /** Checks again that nothing has moved since, as an approval may have taken minutes. */
  run(): Promise<ToolOutput>;
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** One line for the card and the timeline, without the tool's name: a path, a command, a pattern. */
  label(input: Input, roots: readonly string[]): string;
  /** Whether the call changes nothing and needs no one, so that it can run beside others and be repeated. */
  isReadOnly(input: Input): boolean | Promise<boolean>;
  prepare(input: Input, context: ToolContext): Promise<PreparedCall>;
}
