// What the editor sees of the app. `createApp(host)` in app.ts makes one.
import type { Hook } from '../customize/hooks/config.ts';
import type { Attachment } from '../protocol/chat.ts';
import type { AppRequests } from '../protocol/requests.ts';
import type { Update } from '../protocol/state.ts';
import type { ChangedFile, Range } from '../protocol/timeline.ts';
import type { FileDiff } from './host.ts';
import type { ExportOptions } from './transfer/export.ts';

/** A change to a file, and who made it. */
export interface FileEvent {
  time: number;
  /** The step, or who else it was, in words. */
  by: string;
  /** Set when a session's step or rewind made it. `prompt` is the text of the turn's prompt. */
  checkpoint?: { sessionId: string; number: number; prompt?: string };
  diff: FileDiff;
}

/** A run of changed lines in a file as it is now. */
export interface Hunk {
  id: string;
  /** Zero-based. A pure deletion has no lines, and `line` is the one after it. */
  line: number;
  lineCount: number;
  removedText: string;
}

export interface App {
  /** All act on the session on show, with or without a panel. The first call starts the app. */
  requests: AppRequests;
  onUpdate(listener: (update: Update) => void): () => void;
  /** Call when the API key, the settings or the workspace's trust have changed. */
  refresh(): Promise<void>;
  /** Another extension's hook. Gives the function that removes it. */
  addHook(hook: Hook): () => void;
  /** MCP resources that `@query` could mean. */
  suggestResources(query: string): Attachment[];
  /** Where the session on show works, if that is a worktree. */
  readonly worktreeRoot: string | undefined;
  noteEditorSave(path: string): void;
  readContent(hash: string): Promise<Uint8Array>;

  /** Newest first. */
  fileHistory(path: string): Promise<FileEvent[]>;
  /** Who wrote this zero-based line; nothing if it is older than the history. */
  blame(path: string, line: number): Promise<FileEvent | undefined>;
  /** Ask again when `status.unreviewed` or the text changes. */
  unreviewedHunks(path: string): Promise<Hunk[]>;
  keepHunk(path: string, id: string): Promise<void>;
  undoHunk(path: string, id: string): Promise<void>;
  /** Previews putting back, from the stored version `hash`, the hunk at this zero-based line of the file as it is now. */
  restoreHunk(path: string, hash: string, line: number): Promise<void>;

  /** The list and the patch, from one look at the files. */
  diff(range: Range): Promise<{ files: ChangedFile[]; patch: string }>;
  exportSession(file: string, options?: ExportOptions): Promise<void>;
  importSession(file: string, signal?: AbortSignal): Promise<void>;
  /** Histories of moved or re-rooted folders that this workspace could adopt. */
  adoptable(): Promise<{ directory: string; roots: string[]; lastUsed: number }[]>;
  /** Adopts one, or with nothing declines them all. */
  adopt(directory?: string): Promise<void>;
  /** Resolves when the session on show has finished its work, and its checkpoints are complete. */
  idle(): Promise<void>;
  /** Stops every session and lets go of every file. */
  close(): Promise<void>;
}
