// A workspace's checkpoint store: opened on first use, with its scans' progress and its troubles.
import { isDeepStrictEqual } from 'node:util';
import { t } from '@vscode/l10n';
import type { Preferences } from '../customize/preferences.ts';
import { messageOf, UserError } from '../platform/errors.ts';
import type { Notice } from '../protocol/chat.ts';
import type { Progress } from '../protocol/state.ts';
import type { Capture, Limits, Store } from '../store/api.ts';
import { pruneIfDue } from '../store/housekeeping.ts';
import { openStore } from '../store/open.ts';
import { startupStep } from './startup-step.ts';
import type { Workspace } from './workspace.ts';

export class WorkspaceStore {
  /** The first snapshot, or another scan that takes a while. */
  progress: Progress | null = null;
  readonly #workspace: Workspace;
  #store?: Promise<Store>;
  #problem?: string;
  #limited?: string;
  #scans = new AbortController();
  #lastScan: Promise<unknown> = Promise.resolve();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  get notices(): Notice[] {
    const { missing } = this.#workspace.location;
    const warnings = [
      this.#limited,
      missing && t('The history that was kept in {0} has gone missing. A new one has been started.', missing),
    ];
    const notices = warnings.flatMap((text): Notice[] => (text ? [{ level: 'warning', text }] : []));
    if (this.#problem) notices.push({ level: 'error', text: this.#problem });
    return notices;
  }

  /** Uses reach the store in the order in which they are made here. It rejects with the reason if the store is down. */
  use<Result>(task: (store: Store) => Result | Promise<Result>): Promise<Result> {
    const { preferences, worktree } = this.#workspace;
    if (!preferences['checkpoints.enabled']) {
      return Promise.reject(new UserError(t('File checkpoints are turned off in the settings.')));
    }
    if (worktree && !this.#store && !worktree.exists)
      return Promise.reject(new UserError(t('Its worktree was removed.')));
    return (this.#store ??= this.#open()).then(task);
  }

  /** Gives a store that could not be opened another chance. */
  retry(): void {
    if (this.#problem) this.#store = undefined;
  }

  /** A scan that shows its progress if it takes long, and that `cancelScans` or `stopped` ends. */
  async scan(stopped?: AbortSignal): Promise<Capture> {
    const onProgress = ({ files, totalFiles }: { files: number; totalFiles: number }) => {
      const label = t(
        'Saving files for rewind: {0} of {1}',
        files.toLocaleString(),
        totalFiles.toLocaleString(),
      );
      this.progress = { label, fraction: files / Math.max(1, totalFiles) };
      this.#workspace.onChange?.();
    };
    const signal = stopped ? AbortSignal.any([this.#scans.signal, stopped]) : this.#scans.signal;
    try {
      const scanned = this.use((store) => store.scan({ onProgress, signal }));
      this.#lastScan = Promise.allSettled([scanned]);
      const capture = await scanned;
      this.#limited = capture.limited;
      return capture;
    } finally {
      this.progress = null;
      this.#workspace.onChange?.();
    }
  }

  /** Those that have been started so far, however they end. */
  async scansEnded(): Promise<void> {
    await this.#lastScan;
  }

  /** Prunes every project's store if that is due. Call it once the session in use holds its files. */
  async tidy(): Promise<void> {
    if (!this.#workspace.preferences['checkpoints.enabled']) return;
    const failures = await pruneIfDue(this.#scans.signal);
    for (const { directory, reason } of failures)
      this.#workspace.host.log('warn', `${directory} could not be pruned: ${reason}`);
  }

  cancelScans(): void {
    this.#scans.abort(new UserError(t('The scan was cancelled.')));
    this.#scans = new AbortController();
  }

  updateLimits(previous: Preferences): void {
    const limits = limitsOf(this.#workspace.preferences);
    if (isDeepStrictEqual(limitsOf(previous), limits)) return;
    this.#store
      ?.then((store) => store.setLimits(limits))
      .catch((error: unknown) => this.#workspace.report(error));
  }

  /** A worktree's is opened again when it is next needed. */
  async close(): Promise<void> {
    const opened = this.#store;
    if (this.#workspace.worktree) this.#store = undefined;
    await opened?.then((store) => store.close()).catch((error: unknown) => this.#workspace.report(error));
  }

  async #open(): Promise<Store> {
    const { host, preferences, worktree, directory, roots } = this.#workspace;
    const limits = host.preferences && limitsOf(preferences);
    try {
      const store = await startupStep(t('the checkpoint store'), () =>
        openStore({ directory: worktree?.directory ?? directory, roots: [...roots], limits }),
      );
      this.#problem = undefined;
      return store;
    } catch (error) {
      this.#problem = messageOf(error);
      throw error;
    } finally {
      this.#workspace.onChange?.();
    }
  }
}

export function limitsOf(preferences: Preferences): Limits {
  return {
    maxFileMb: preferences['checkpoints.maxFileMb'],
    maxHistoryMb: preferences['checkpoints.maxHistoryMb'],
    retentionDays: preferences['checkpoints.retentionDays'],
    maxCheckpoints: preferences['checkpoints.maxCount'],
    exclude: preferences['checkpoints.exclude'],
  };
}
