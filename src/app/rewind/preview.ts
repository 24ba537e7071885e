// The one way to write files back: plan, show the plan, apply that plan.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { t } from '@vscode/l10n';
import { untilAborted } from '../../platform/abort.ts';
import { UserError } from '../../platform/errors.ts';
import { displayPath } from '../../platform/paths.ts';
import type { FileChoice, Preview, PreviewFile, RewindRequest } from '../../protocol/timeline.ts';
import type { Rewind } from '../../session/records.ts';
import type { FileChoice as StoreChoice, PlannedFile, RestorePlan, RestoreRequest } from '../../store/api.ts';
import { decodeText } from '../../text/encoding.ts';
import { contentOf, isShownInDiff } from '../changes/diffs.ts';
import type { Content, FileDiff } from '../host.ts';
import type { Session } from '../session/session.ts';
import { changedFile, headText, uncoveredText } from '../view/authors.ts';
import type { Workspace } from '../workspace.ts';
import type { Restored } from './aftermath.ts';
import { unsavedFiles } from './unsaved.ts';

const MAX_LEFT_ALONE = 200;

/** What the user means to do, apart from the state of the disk. */
export interface Intent {
  title: string;
  /** What happens to the conversation, in a sentence. */
  conversation: string;
  /** Absent when only the conversation is rewound. */
  restore?: Omit<RestoreRequest, 'unsaved'>;
  request?: RewindRequest;
  lesson?: string;
  proposedBecause?: string;
  /** Content to write instead of the plan's result, for some files. */
  settled?(): Promise<Map<string, Uint8Array>>;
  /** Carries it out. `write` applies the plan; it gives nothing, and shows a new plan, if the disk has moved. */
  carryOut(
    write: (rewind: Rewind) => Promise<(Restored & { stepId: string }) | undefined>,
    done: Confirmation,
  ): Promise<void>;
}

interface Confirmation {
  signal: AbortSignal;
  lesson: string | undefined;
  /** Files that the user chose to leave as they are. */
  kept: ReadonlySet<string>;
}

export class PendingPreview {
  readonly intent: Intent;
  readonly #session: Session;
  readonly #plan: RestorePlan;
  readonly #warnings: string[];
  readonly #files: Map<string, PlannedFile>;
  readonly #choices = new Map<string, FileChoice>();
  readonly #edited: Map<string, Uint8Array>;
  #applying?: Promise<void>;

  private constructor(
    session: Session,
    intent: Intent,
    plan: RestorePlan,
    edited: Map<string, Uint8Array>,
    warnings: string[],
  ) {
    this.intent = intent;
    this.#session = session;
    this.#plan = plan;
    this.#files = new Map(plan.files.map((file) => [file.path, file]));
    this.#edited = edited;
    for (const path of edited.keys()) this.#choices.set(path, 'edited');
    this.#warnings = [...warnings, ...planWarnings(session, plan)];
  }

  /** Makes it the session's preview, in place of any other. Nothing is shown until `show`. */
  static async plan(session: Session, intent: Intent, signal: AbortSignal): Promise<PendingPreview> {
    const plan = intent.restore
      ? await planRestore(session.workspace, intent.restore, signal)
      : { id: randomUUID(), files: [], leftAlone: [], headMoved: [], branchSwitched: false };
    return PendingPreview.#adopt(session, intent, plan, []);
  }

  static async #adopt(
    session: Session,
    intent: Intent,
    plan: RestorePlan,
    warnings: string[],
  ): Promise<PendingPreview> {
    const preview = new PendingPreview(
      session,
      intent,
      plan,
      (await intent.settled?.()) ?? new Map(),
      warnings,
    );
    if (session.preview) await session.preview.#discard();
    return (session.preview = preview);
  }

  get id(): string {
    return this.#plan.id;
  }

  get view(): Preview {
    const { title, conversation, request, lesson, proposedBecause } = this.intent;
    const { roots } = this.#session.workspace;
    return {
      id: this.#plan.id,
      title,
      conversation,
      request,
      lesson,
      proposedBecause,
      incoming: this.intent.restore?.scope.kind === 'incoming' || undefined,
      warnings: this.#warnings,
      branchSwitched: this.#plan.branchSwitched,
      files: this.#plan.files.map((file) => this.#viewOf(file)),
      leftAlone: this.#plan.leftAlone
        .slice(0, MAX_LEFT_ALONE)
        .map(({ path, reason }) => ({ name: displayPath(roots, path), reason: uncoveredText(reason) })),
    };
  }

  async show(): Promise<void> {
    this.#session.emit({ type: 'preview', preview: this.view });
    await this.openDiff();
  }

  choose(paths: readonly string[], choice: FileChoice): void {
    for (const path of paths) this.#choices.set(this.#file(path).path, choice);
    this.#session.emit({ type: 'preview', preview: this.view });
  }

  async openDiff(path?: string): Promise<void> {
    const { editor } = this.#session.workspace.host;
    if (path !== undefined) return editor?.showDiff(this.intent.title, this.#diffOf(this.#file(path)));
    const shown = this.#plan.files.filter(
      (file) => this.#choiceOf(file) !== 'keep' && isShownInDiff(file.present, file.result),
    );
    await editor?.showPreview(
      this.intent.title,
      shown.map((file) => this.#diffOf(file)),
    );
  }

  async editConflict(path: string): Promise<void> {
    const { workspace } = this.#session;
    const { markedUp } = this.#file(path);
    if (markedUp === undefined) throw new UserError(t('Only a conflict in a text file can be edited.'));
    const start = this.#edited.get(path) ?? (await workspace.withStore((store) => store.read(markedUp)));
    await workspace.host.editor?.editConflict(path, start, (bytes) => {
      const { preview } = this.#session;
      if (preview && preview.#plansAlike(this, path)) preview.#settle(path, bytes);
    });
  }

  /** A second click joins the first. */
  apply(lesson = this.intent.lesson): Promise<void> {
    return (this.#applying ??= this.#apply(lesson).finally(() => (this.#applying = undefined)));
  }

  async #apply(lesson: string | undefined): Promise<void> {
    const session = this.#session;
    const open = this.#plan.files.filter((file) => this.#choiceOf(file) === null);
    if (open.length > 0) {
      const names = open.map((file) => displayPath(session.workspace.roots, file.path)).join(', ');
      throw new UserError(t('Nothing was changed, because these conflicts are not settled: {0}', names));
    }
    await session.stop();
    await session.stopBackground();
    await session.run(async (signal) => {
      if (session.preview !== this)
        throw new UserError(t('That preview is no longer open. Start the rewind again.'));
      await session.checkpointer.settled(signal);
      signal.throwIfAborted();
      const kept = new Set([...this.#choices].flatMap(([path, choice]) => (choice === 'keep' ? [path] : [])));
      try {
        await this.intent.carryOut(
          (rewind) => session.workspace.traces.span('rewind', rewind.kind, () => this.#write(rewind)),
          {
            signal,
            lesson: lesson?.trim() || undefined,
            kept,
          },
        );
      } finally {
        await this.close();
      }
    });
  }

  async close(): Promise<void> {
    const session = this.#session;
    if (session.preview !== this) return;
    session.preview = undefined;
    session.emit({ type: 'preview', preview: null });
    await session.workspace.host.editor?.showPreview(this.intent.title, []);
    await this.#discard();
  }

  async #write(rewind: Rewind): Promise<(Restored & { stepId: string }) | undefined> {
    const session = this.#session;
    const { conversation, workspace } = session;
    const step = { sessionId: session.id, stepId: randomUUID() };
    const choices = Object.fromEntries(this.#plan.files.map((file) => [file.path, this.#storeChoice(file)]));
    const { position: from } = await workspace.withStore((store) => store.current());
    const unsaved = await unsavedFiles(workspace);
    conversation.note({ type: 'begun', stepId: step.stepId, from, work: { kind: 'restore', rewind } });
    const result = await workspace
      .withStore((store) => store.applyRestore({ planId: this.#plan.id, step, choices, unsaved }))
      .catch((error: unknown) => {
        conversation.note({ type: 'ended', stepId: step.stepId });
        throw error;
      });
    if (result.applied) {
      const dirty = new Set(unsaved.map(({ path }) => path));
      const overwritten = this.#plan.files.filter(({ path }) => dirty.has(path) && choices[path] !== 'keep');
      for (const { path } of overwritten) await workspace.host.editor?.buffers.reload(path);
      return { ...result, stepId: step.stepId };
    }
    conversation.note({ type: 'ended', stepId: step.stepId });
    const warning = t(
      'Files changed after the preview was made, so nothing was written. This is the new plan.',
    );
    const next = await PendingPreview.#adopt(session, this.intent, result.replanned, [warning]);
    next.#takeChoicesFrom(this);
    await next.show();
    return undefined;
  }

  /** An unticked file stays so. Any other choice holds only for the file as the user saw it. */
  #takeChoicesFrom(earlier: PendingPreview): void {
    for (const [path, choice] of earlier.#choices)
      if (choice === 'keep' || this.#plansAlike(earlier, path)) this.#choices.set(path, choice);
    for (const [path, bytes] of earlier.#edited)
      if (this.#plansAlike(earlier, path)) this.#edited.set(path, bytes);
  }

  #plansAlike(other: PendingPreview, path: string): boolean {
    return this.intent === other.intent && isDeepStrictEqual(this.#files.get(path), other.#files.get(path));
  }

  #settle(path: string, bytes: Uint8Array): void {
    this.#edited.set(path, bytes);
    const hasMarkers = /^(<{7}|>{7})( |$)/m.test(Buffer.from(bytes).toString('latin1').replaceAll('\0', ''));
    if (hasMarkers) this.#choices.delete(path);
    else this.#choices.set(path, 'edited');
    this.#session.emit({ type: 'preview', preview: this.view });
  }

  async #discard(): Promise<void> {
    if (this.intent.restore)
      await this.#session.workspace.withStore((store) => store.discardPlan(this.#plan.id));
  }

  #file(path: string): PlannedFile {
    const file = this.#files.get(path);
    if (!file) throw new UserError(t('{0} is not part of this preview.', path));
    return file;
  }

  #choiceOf({ path, status, ticked }: PlannedFile): FileChoice | null {
    const unchosen = status === 'conflict' && !this.#plan.branchSwitched ? null : ticked ? 'apply' : 'keep';
    return this.#choices.get(path) ?? unchosen;
  }

  #storeChoice(file: PlannedFile): StoreChoice {
    const choice = this.#choiceOf(file) ?? 'keep';
    return choice === 'edited' ? { bytes: this.#edited.get(file.path)! } : choice;
  }

  #resultOf(file: PlannedFile) {
    return (this.#choiceOf(file) === 'take' && file.checkpointVersion) || file.result;
  }

  #viewOf(file: PlannedFile): PreviewFile {
    return {
      ...changedFile(this.#session, { ...file, before: file.present, after: this.#resultOf(file) }),
      status: file.status,
      choice: this.#choiceOf(file),
      canTake: file.status === 'conflict' || file.checkpointVersion !== undefined,
      canEdit: file.markedUp !== undefined,
    };
  }

  #diffOf(file: PlannedFile): FileDiff {
    const edited = this.#choiceOf(file) === 'edited' && this.#edited.get(file.path);
    const after: Content = edited
      ? { kind: 'text', text: decodeText(edited)?.text ?? '' }
      : contentOf(this.#resultOf(file));
    return { path: file.path, before: contentOf(file.present), after };
  }
}

async function planRestore(
  workspace: Workspace,
  restore: Omit<RestoreRequest, 'unsaved'>,
  signal: AbortSignal,
): Promise<RestorePlan> {
  const unsaved = await unsavedFiles(workspace);
  const planned = workspace.withStore((store) => store.planRestore({ ...restore, unsaved }));
  return untilAborted(planned, signal).catch((error: unknown) => {
    if (signal.aborted) {
      planned
        .then(({ id }) => workspace.withStore((store) => store.discardPlan(id)))
        .catch((late: unknown) => workspace.report(late));
    }
    throw error;
  });
}

function planWarnings(session: Session, { headMoved, branchSwitched, leftAlone }: RestorePlan): string[] {
  const warnings = headMoved.map((moved) =>
    t(
      "Git's HEAD has moved from {0} to {1}. A rewind changes files only, never commits, branches or the index.",
      headText(moved.then),
      headText(moved.now),
    ),
  );
  if (branchSwitched)
    warnings.push(t('Someone else has switched the git branch since, so no file is ticked.'));
  if (session.background.size > 0)
    warnings.push(t("Applying stops this session's background commands, subagents and teammates."));
  if (leftAlone.length > MAX_LEFT_ALONE)
    warnings.push(t('{0} more paths are left alone than are listed.', leftAlone.length - MAX_LEFT_ALONE));
  return warnings;
}
