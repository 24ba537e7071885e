import type { ToolStatus } from '../../protocol/chat.ts';
import type { ToolError } from '../../tools/tool.ts';

/** One finished tool call. Recovery works on lists of these, oldest first, and never alters one. */
export interface Attempt {
  checkpoint: number;
  tool: string;
  input: Record<string, unknown>;
  /** The line on its card. */
  label: string;
  /** The working directory after the call. */
  cwd: string;
  status: ToolStatus;
  /** The text of the result, without any advice that was added to it. */
  output: string;
  exitCode?: number;
  errorKind?: ToolError['kind'];
  /** The files that it changed, with the hashes of their contents. A hash is absent where the file was. */
  writes: readonly { path: string; before?: string; after?: string }[];
  /** Whether anything in the workspace has changed since the attempt before, by anyone's hand. */
  changed: boolean;
  /** The hash of each file that the result shows. */
  seen?: Readonly<Record<string, string>>;
}

/** Remembers what is read from an attempt, so that each output is parsed once however often it is compared. */
export function oncePerAttempt<Result>(read: (attempt: Attempt) => Result): (attempt: Attempt) => Result {
  const known = new WeakMap<Attempt, { result: Result }>();
  return (attempt) => {
    const entry = known.get(attempt) ?? { result: read(attempt) };
    known.set(attempt, entry);
    return entry.result;
  };
}

export function actionOf({ tool, label }: Attempt): string {
  return `${tool} ${label}`.trim();
}
