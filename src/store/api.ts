// What the layers above see of the store. Paths are absolute, with real parent folders.

/** A place in the journal. The workspace at a position is the last row of each path up to it. */
export type Position = number;

export type FileState =
  | { type: 'absent' }
  | { type: 'file'; hash: string; size: number; mode: number }
  | { type: 'link'; target: string }
  | { type: 'directory'; mode: number }
  | { type: 'uncovered'; reason: UncoveredReason };

export type UncoveredReason = 'tooLarge' | 'ignored' | 'unreadable' | 'special' | 'notScanned';

/** A tool call or a restore of one session. Ids are unique within the store. */
export interface StepRef {
  sessionId: string;
  stepId: string;
}

export type Author =
  | ({ kind: 'step' | 'restore' } & StepRef)
  | { kind: 'outside' }
  /** Cannot be told; `suspects` are the steps that may have made the change. `oneOfThem`: no one else did. */
  | { kind: 'unknown'; suspects: StepRef[]; oneOfThem?: true };

export interface FileChange {
  path: string;
  before: FileState;
  after: FileState;
  /** Lines; both are 0 for a binary file. */
  added: number;
  removed: number;
  binary: boolean;
  authors: Author[];
}

/** The size of a set of changes. `paths` holds the first 20 at most. */
export interface ChangeStats {
  files: number;
  added: number;
  removed: number;
  paths: string[];
}

export interface GitHead {
  root: string;
  /** Absent when HEAD is detached. */
  branch?: string;
  commit?: string;
}

export interface Capture {
  position: Position;
  /** What this capture credited to the step that it closed. */
  own: ChangeStats;
  /** What it found that the step did not do, or cannot be shown to have done. */
  others: ChangeStats;
  /** Paths that it could not record. The first 20 at most. */
  skipped: { path: string; reason: UncoveredReason }[];
  git: GitHead[];
  /** Set while the workspace is past the limits and only file-tool writes are covered: why, and what to exclude. */
  limited?: string;
}

/** Editor text that is not on disk, already encoded as its file is. */
export interface UnsavedFile {
  path: string;
  bytes: Uint8Array;
}

export type StepScope =
  | { kind: 'files'; paths: string[]; unsaved?: UnsavedFile[] }
  /** `shareScan`: the previous step closed with a scan, and no approval or model request came between. */
  | { kind: 'workspace'; shareScan?: boolean };

/** Which rows a restore takes back. */
export interface Ownership {
  /** `upTo` bounds a fork's parent. */
  sessions: { id: string; upTo?: Position }[];
  /** Only these steps, to revert one step or one subagent. An id stands for all below it too: `a` for `a/b`. */
  stepIds?: string[];
  exceptStepIds?: string[];
}

/** The side of a checkpoint that the store knows. */
export interface RestoreTarget {
  position: Position;
  /** When it was taken, and whether by a scan: an exact restore to an unscanned one spares older outside changes. */
  time: number;
  scanned: boolean;
  git: GitHead[];
  /** Set for a checkpoint that came with an import; `position` then counts that import's rows. */
  importId?: string;
  /** With `importId`: the paths that it does not carry count as they were at this position, and not as unknown. */
  base?: Position;
}

export type Side = Pick<RestoreTarget, 'position' | 'importId' | 'base'>;

export type RestoreScope =
  /**
   * Own rows after the target, merged around everyone else's. `settledIn`: also what was settled by hand in that
   * restore. `positions`: later targets for single files.
   */
  | { kind: 'own'; paths?: string[]; settledIn?: string; positions?: Record<string, Position> }
  | { kind: 'exact' }
  /** Changes made to another copy of the files, merged into them as they are. `contents` holds each version, by hash. */
  | {
      kind: 'incoming';
      files: Map<string, Pick<FileChange, 'before' | 'after'>>;
      contents: Map<string, Uint8Array>;
    }
  /** The target's version of these files or folders, whoever changed them. */
  | { kind: 'files'; paths: string[] }
  /** Bytes worked out by the caller, such as a file with one hunk taken back. `basedOn` is the hash that they were made from. */
  | { kind: 'content'; path: string; bytes: Uint8Array; basedOn: string };

export interface RestoreRequest {
  target: RestoreTarget;
  scope: RestoreScope;
  own: Ownership;
  /** Planning writes nothing to the workspace; applying stores this text before it overwrites the file. */
  unsaved?: UnsavedFile[];
  /** Goes by the journal, with no look at the files. For showing what is pending, not for applying. */
  asRecorded?: boolean;
}

export interface PlannedFile {
  path: string;
  /** With unsaved editor text, if there is any. */
  present: FileState;
  /** What Apply writes if the file is ticked. For a conflict, the checkpoint's version. */
  result: FileState;
  /** From `present` to `result`. */
  added: number;
  removed: number;
  binary: boolean;
  ticked: boolean;
  /**
   * `own`: only the session changed it. `merged`: others' edits are kept. `conflict`: needs a choice.
   * `unknown`: the author cannot be told. `differs`: others' changes keep it from matching the checkpoint.
   * `overwrites`: taking the checkpoint's version replaces others' changes.
   */
  status: 'own' | 'merged' | 'conflict' | 'unknown' | 'differs' | 'overwrites';
  authors: Author[];
  /** For a text conflict: the hash of the merge with conflict markers, to start editing from. */
  markedUp?: string;
  /** Set when the file has a merged `result` that still differs from the checkpoint's version. */
  checkpointVersion?: FileState;
}

export interface RestorePlan {
  id: string;
  files: PlannedFile[];
  /**
   * Paths that the restore will not touch though they may differ from the checkpoint. `blocked`: a link, a file or
   * a folder's contents, which the restore does not remove, is in the way.
   */
  leftAlone: { path: string; reason: UncoveredReason | 'olderOutsideChange' | 'blocked' }[];
  /** Repositories whose HEAD is not where it was at the target. */
  headMoved: { then: GitHead; now: GitHead }[];
  /** Someone else has switched branch, so nothing starts ticked. */
  branchSwitched: boolean;
}

/** `apply` writes `result`, `take` the checkpoint's version, `keep` nothing; bytes are text settled by hand. */
export type FileChoice = 'apply' | 'take' | 'keep' | { bytes: Uint8Array };

export interface ApplyRequest {
  planId: string;
  step: StepRef;
  /** Files without a choice follow `ticked`. A conflict without one refuses the restore. */
  choices: Record<string, FileChoice>;
  /** The editor's unsaved text now, to compare with what was planned on. */
  unsaved?: UnsavedFile[];
}

export type ApplyResult =
  /** `before` is the safety checkpoint. `blocked` were chosen, but something that was kept is in their way. */
  | {
      applied: true;
      before: Position;
      after: Position;
      written: string[];
      blocked?: string[];
      stats: ChangeStats;
      git: GitHead[];
    }
  /** The disk moved since the plan was made. Nothing was written. */
  | { applied: false; replanned: RestorePlan };

/** A restore that a kill interrupted, and what opening the store did about it. */
export interface RecoveredRestore {
  step: StepRef;
  outcome: 'finished' | 'rolledBack';
  before: Position;
  after: Position;
  paths: string[];
}

export interface ChangeQuery {
  from: Position;
  /** `now` scans first, or looks only at `paths` if they are given. */
  to: Position | 'now';
  paths?: string[];
  /** Only paths with such rows in the range. */
  own?: Ownership;
  importId?: string;
}

export interface JournalRow {
  position: Position;
  time: number;
  author: Author;
  before: FileState;
  after: FileState;
}

export interface Limits {
  maxFileMb: number;
  maxHistoryMb: number;
  retentionDays: number;
  /** 0 for no limit. */
  maxCheckpoints: number;
  /** Gitignore patterns to leave out besides the workspace's own. */
  exclude: string[];
}

export interface ScanProgress {
  files: number;
  totalFiles: number;
  bytes: number;
}

export interface StoreStatus {
  directory: string;
  roots: string[];
  /** `orphaned`: its folders have gone. `missing`: the store itself has. `newer`: written by a later version. */
  state: 'ok' | 'limited' | 'orphaned' | 'missing' | 'damaged' | 'newer';
  /** File history on disk, and the part of it that the present files do not need. */
  bytes: number;
  historyBytes: number;
  /** Those whose files are still kept. */
  checkpoints: number;
  lastUsed?: number;
}

export interface PruneResult {
  prunedCheckpoints: number;
  freedBytes: number;
}

export interface VerifyResult {
  ok: boolean;
  /** How many stored file versions were read back and checked. */
  contents: number;
  problems: string[];
}

export interface ClearResult {
  freedBytes: number;
  /** Where a damaged database was put. */
  keptDamaged?: string;
}

/**
 * Calls take effect in the order in which they are made, so a step waits for a scan that was started before it.
 * Only `read`, `pruned`, `oldestPosition`, `takeRecovered`, `hold` and `release` do not wait their turn.
 */
export interface Store {
  /** Records all that has changed as outside changes. The first one is the first snapshot. */
  scan(options?: { onProgress?: (progress: ScanProgress) => void; signal?: AbortSignal }): Promise<Capture>;
  /** Where the journal stands, with no look at the files. */
  current(): Promise<Capture>;
  /** Records the state before a step and registers it as running. */
  beginStep(step: StepRef, scope: StepScope): Promise<Capture>;
  /** The command goes on in the background, so what other captures find meanwhile may as well be the user's. */
  detachStep(step: StepRef): Promise<void>;
  /** `killed`: it was stopped after running unattended, so what is found may as well be someone else's. */
  endStep(step: StepRef, end: { time: number; killed?: boolean }): Promise<Capture>;
  /** The editor saved this file, so its present content is the user's even while a command runs. */
  noteEditorSave(path: string): Promise<void>;

  changes(query: ChangeQuery): Promise<FileChange[]>;
  /** For two sides that do not count their positions in the same rows. */
  changesAcross(from: Side, to: Side | 'now', paths?: string[]): Promise<FileChange[]>;
  /** Stored content, or the result of a plan that is still open. */
  read(hash: string): Promise<Uint8Array>;
  /** Oldest first. */
  history(path: string): Promise<JournalRow[]>;
  /** For each line of the file as it is now, the row that wrote it; none for lines of the first snapshot. */
  blame(path: string, unsaved?: Uint8Array): Promise<(JournalRow | undefined)[]>;

  planRestore(request: RestoreRequest): Promise<RestorePlan>;
  applyRestore(request: ApplyRequest): Promise<ApplyResult>;
  discardPlan(planId: string): Promise<void>;
  /** Interrupted restores of this session that were finished or rolled back. Each is returned once. */
  takeRecovered(sessionId: string): Promise<RecoveredRestore[]>;

  /** Tells retention of a checkpoint that was not imported. Calling it again changes `named`. */
  retain(checkpoint: { sessionId: string; number: number; from: Position; named: boolean }): Promise<void>;
  /** Numbers of the session's checkpoints whose files were pruned. */
  pruned(sessionId: string): Promise<number[]>;
  /** Checkpoints before this position have lost their files, even those that a cleared store no longer knows. */
  oldestPosition(): Promise<Position>;
  /** While held, no process prunes this session's checkpoints. Ends with `release`, `close` or the process. */
  hold(sessionId: string): Promise<void>;
  release(sessionId: string): Promise<void>;
  /** Frees what only this session needed. `heirs` are sessions that go on using its imports. */
  forget(sessionId: string, heirs?: string[]): Promise<void>;

  /** The rows and contents of the paths that `own` touched, with paths relative to their roots. */
  exportHistory(own: Ownership): Promise<Uint8Array>;
  /** Those of `paths` whose contents an export must leave out: ignored at any time, or not in the workspace. */
  privateAmong(own: Ownership, paths: string[]): Promise<string[]>;
  /** The hashes of every version that such files have had since `own` began. */
  privateVersions(own: Ownership): Promise<string[]>;
  /** Validates all of it first; changes no workspace file. */
  importHistory(importId: string, sessionId: string, bundle: Uint8Array): Promise<void>;

  /** Holds from the next call on, and is remembered in the store. */
  setLimits(limits: Partial<Limits>): Promise<void>;
  close(): Promise<void>;
}
