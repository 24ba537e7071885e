// What the app needs from the editor or the command line.
import type { Secrets } from '../customize/mcp/host.ts';
import type { Model } from '../model/model.ts';
import type { Buffers } from '../tools/tool.ts';

/** How the result of a call begins that was denied for lack of an editor. */
export const NOBODY_TO_ASK = 'This needs approval, and nobody is there to give it.';

/** One side of a diff. `App.readContent` gives the bytes of a stored one. */
export type Content =
  | { kind: 'stored'; hash: string }
  | { kind: 'text'; text: string }
  /** The real file, so that it can be edited. */
  | { kind: 'workspace' }
  | { kind: 'absent' };

export interface FileDiff {
  path: string;
  before: Content;
  after: Content;
}

export interface Editor {
  buffers: Buffers;
  /** One file in the diff editor, as a preview tab. Focus stays where it is. */
  showDiff(title: string, diff: FileDiff): Promise<void>;
  showDiffs(title: string, diffs: FileDiff[]): Promise<void>;
  /** Opens the rewind preview in the multi-file diff, in place of an earlier one. No diffs closes it. */
  showPreview(title: string, diffs: FileDiff[]): Promise<void>;
  /** Shows the file beside an editable `markedUp`. Each save calls `onSave`. Closed with the preview. */
  editConflict(path: string, markedUp: Uint8Array, onSave: (bytes: Uint8Array) => void): Promise<void>;
  /** A restore wrote these: refresh open editors, the explorer and Source Control. */
  filesRestored(paths: string[]): Promise<void>;
  /** The text behind an @problems or @terminal mention. */
  mentionText(kind: 'problems' | 'terminal'): Promise<string>;
  openFile(path: string): Promise<void>;
  /** Asks where to save a session. */
  pickExportFile(suggestedName: string): Promise<string | undefined>;
}

export interface Host {
  /** The workspace folders. None when no folder is open. */
  roots: string[];
  /** `preferred` is used if the workspace has no store yet; `explicit` always. */
  storage: { preferred?: string; explicit?: string };
  /** Raw values for the keys of `Preferences`. The command line has none. */
  preferences?(): Record<string, unknown>;
  /** From SecretStorage. The app falls back on the environment. */
  apiKey?(): Promise<string | undefined>;
  /** For signing in to MCP servers. */
  secrets?: Secrets;
  openBrowser?: (url: string) => PromiseLike<unknown>;
  /** `approved` also accepts whatever the repository's settings ask for. */
  trust(): 'untrusted' | 'trusted' | 'approved';
  /** For commands. The app removes the API key. */
  environment(): Promise<NodeJS.ProcessEnv>;
  /** Small values that outlive the window, such as the session on show. */
  memory?: { get(key: string): string | undefined; set(key: string, value: string): void };
  /** Stands in for the API, and is labelled as scripted. */
  demoModel?: Model;
  /** Without one nobody can be asked, so what needs approval is denied. */
  editor?: Editor;
  log(level: 'info' | 'warn' | 'error', message: string): void;
}
