// The store's record of one tool call: the state before whatever may write, and the state after.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { DeniedError } from '../../agent/calls.ts';
import { untilAborted } from '../../platform/abort.ts';
import { messageOf } from '../../platform/errors.ts';
import { displayPath, isInside } from '../../platform/paths.ts';
import type { AgentRef } from '../../protocol/chat.ts';
import type { Files } from '../../session/records.ts';
import type { Capture, Ownership, StepRef, StepScope } from '../../store/api.ts';
import { hashOf } from '../../store/states.ts';
import type { PreparedCall } from '../../tools/tool.ts';
import { unsavedFiles } from '../rewind/unsaved.ts';
import { uncoveredText } from '../view/authors.ts';
import { filesOf, PATHS_NAMED, sizeOf } from './checkpointer.ts';
import type { Session } from './session.ts';

export class Step {
  readonly #session: Session;
  readonly toolUseId: string;
  readonly #ref: StepRef;
  #opening?: Capture;
  readonly #closings: Promise<Capture>[] = [];
  #isOpen = false;
  #scans = false;
  /** Why part of it cannot be rewound. */
  #problem?: string;
  #unlock?: () => void;
  /** The kind of subagent that works below this step, and where the journal stood when it began. */
  #delegated?: { agent: string; start: Promise<Capture> };
  readonly #onDelegate?: (agent: AgentRef) => void;

  constructor(session: Session, toolUseId: string, onDelegate?: (agent: AgentRef) => void) {
    this.#onDelegate = onDelegate;
    const below = session.delegation ? `${session.delegation.stepId}/` : '';
    this.#session = session;
    this.toolUseId = toolUseId;
    this.#ref = { sessionId: session.root.id, stepId: below + randomUUID() };
  }

  /** Absent while the store knows nothing of it. */
  get id(): string | undefined {
    return (this.#opening ?? this.#delegated) && this.#ref.stepId;
  }

  get agent(): string | undefined {
    return this.#delegated?.agent;
  }

  /** The files as they were before it first wrote. */
  get start(): Files | undefined {
    return this.#opening && filesOf(this.#opening, true);
  }

  /** Hands the step to a subagent, and gives the id that the subagent's steps lie below. It waits for nothing. */
  delegate(agent: string): string {
    const { workspace, conversation } = this.#session;
    const { stepId } = this.#ref;
    const start = workspace.withStore((store) => store.current());
    this.#delegated = { agent, start };
    this.#onDelegate?.({ id: stepId, name: agent });
    start
      .then(
        ({ position }) =>
          !this.#opening && !conversation.checkpointOfStep(stepId) && this.#noteBegun(position),
      )
      .catch((error: unknown) => workspace.report(error));
    return stepId;
  }

  async around<Result>(
    writes: PreparedCall['writes'],
    signal: AbortSignal,
    work: () => Promise<Result>,
  ): Promise<Result> {
    try {
      await this.open(writes, signal);
      return await work();
    } finally {
      this.close();
    }
  }

  /** For a step that no call asked for. It gets a node only if it changed something. */
  async logIfChanged(tool: string, label: string): Promise<void> {
    const { conversation, checkpointer } = this.#session;
    const stepId = this.id;
    if (stepId === undefined) return;
    const files = await this.files();
    if (!files.changes && !files.foundOthers) return conversation.note({ type: 'ended', stepId });
    const mark = checkpointer.mark();
    conversation.append({
      type: 'result',
      mark,
      toolUseId: this.toolUseId,
      tool,
      label,
      status: 'done',
      content: [],
      stepId,
      unasked: true,
    });
    checkpointer.record(mark.number, Promise.resolve(files));
  }

  /** Call before writing. If the write could not be rewound, the user is asked first. */
  async open(writes: PreparedCall['writes'], signal: AbortSignal): Promise<void> {
    const { workspace } = this.#session;
    if (Array.isArray(writes)) {
      const isInUsersFolder = (path: string) =>
        workspace.home.roots.some((root) => isInside(root, path) && !isInside(workspace.roots[0], path));
      if (workspace.worktree && writes.some(isInUsersFolder))
        throw new DeniedError(`You work in a worktree. Change the file below ${workspace.roots[0]} instead.`);
      this.#unlock = await workspace.fileLocks.take(writes, signal);
    }
    const problem = await this.#begin(writes, signal);
    if (problem !== undefined) await this.#askToGoOn(problem, signal);
  }

  /** For a hook, which may write anything and has to run even when the store is down. */
  async openUnasked(signal: AbortSignal): Promise<void> {
    await this.#begin('anything', signal);
  }

  /** Records the state before. Gives the reason if the write could not be rewound. */
  async #begin(writes: PreparedCall['writes'], signal: AbortSignal): Promise<string | undefined> {
    const { workspace, checkpointer } = this.#session;
    const shareScan = checkpointer.justScanned;
    checkpointer.timePasses();
    if (writes === 'nothing' || !workspace.preferences['checkpoints.enabled']) return undefined;

    // A step that was already queued would go on with a first snapshot that has been cancelled.
    await untilAborted(workspace.store.scansEnded(), signal);
    const scope: StepScope =
      writes === 'anything'
        ? { kind: 'workspace', shareScan }
        : { kind: 'files', paths: writes, unsaved: await unsavedFiles(workspace, writes) };
    const begun = workspace.withStore((store) => store.beginStep(this.#ref, scope));
    let capture: Capture;
    try {
      capture = await untilAborted(begun, signal);
    } catch (error) {
      if (!signal.aborted) return messageOf(error);
      begun.then(() => this.#end()).catch((late: unknown) => workspace.report(late));
      throw error;
    }
    this.#isOpen = true;
    this.#scans = writes === 'anything';
    if (!this.#opening) {
      this.#opening = capture;
      if (!this.#delegated) this.#noteBegun(capture.position);
    }
    const lost = capture.skipped.find(({ path }) => writes !== 'anything' && writes.includes(path));
    return lost && this.#notSavedText(lost);
  }

  /** Its command goes on in the background, while the user may be at work too. */
  detach(): void {
    const { workspace } = this.#session;
    if (!this.#isOpen) return;
    workspace
      .withStore((store) => store.detachStep(this.#ref))
      .catch((error: unknown) => workspace.report(error));
  }

  /** Call as soon as the writing is over. It does not wait for the scan. `killed`: it was stopped after running unattended. */
  close(killed?: boolean): void {
    this.#unlock?.();
    this.#unlock = undefined;
    if (!this.#isOpen) return;
    this.#isOpen = false;
    const closing = this.#end(killed);
    // A failure is reported by files().
    closing.catch(() => undefined);
    this.#closings.push(closing);
    this.#session.checkpointer.justScanned = this.#scans;
  }

  /** The checkpoint's files. A step that goes on in the background stands where it began. */
  async files(goesOn = false): Promise<Files> {
    const { workspace } = this.#session;
    if (this.#delegated) return this.#delegatedFiles(this.#opening ?? (await this.#delegated.start), goesOn);
    if (!this.#opening) {
      if (this.#problem) return { problem: this.#problem };
      return filesOf(await workspace.withStore((store) => store.current()), false);
    }
    const from = this.#opening.position;
    const closings = await Promise.all(this.#closings);
    const last = closings.at(-1);
    if (!last || goesOn) return { ...filesOf(this.#opening, true), from };
    const own = this.#own;
    const isFew = last.own.files > 0 && last.own.files <= PATHS_NAMED;
    const listed =
      isFew || closings.length > 1
        ? await workspace.withStore((store) => store.changes({ from, to: last.position, own }))
        : undefined;
    const changes = listed ? sizeOf(listed) : last.own;
    const before = new Set(this.#opening.skipped.map(({ path }) => path));
    const missed = last.skipped.filter(({ path }) => !before.has(path));
    const notSaved = missed.map((skipped) => this.#notSavedText(skipped));
    return {
      ...filesOf(last, this.#scans),
      from,
      changes: changes.files > 0 ? changes : undefined,
      writes: listed
        ?.slice(0, PATHS_NAMED)
        .map((change) => ({ path: change.path, before: hashOf(change.before), after: hashOf(change.after) })),
      foundOthers: closings.some((capture) => capture.others.files > 0) || undefined,
      problem:
        this.#problem ?? (this.#scans ? last.limited : undefined) ?? (notSaved.join('\n') || undefined),
    };
  }

  async #delegatedFiles(start: Capture, goesOn: boolean): Promise<Files> {
    const from = start.position;
    if (goesOn) return { ...filesOf(start, false), from };
    const own = this.#own;
    return this.#session.workspace.withStore(async (store) => {
      const end = await store.current();
      const changes = sizeOf(await store.changes({ from, to: end.position, own }));
      return { ...filesOf(end, false), from, changes: changes.files > 0 ? changes : undefined };
    });
  }

  get #own(): Ownership {
    return { sessions: [{ id: this.#ref.sessionId }], stepIds: [this.#ref.stepId] };
  }

  #notSavedText({ path, reason }: Capture['skipped'][number]): string {
    return `${displayPath(this.#session.workspace.roots, path)}: ${uncoveredText(reason)}`;
  }

  #noteBegun(from: number): void {
    const work = { kind: 'call', toolUseId: this.toolUseId } as const;
    this.#session.log.write((conversation) =>
      conversation.note({ type: 'begun', stepId: this.#ref.stepId, from, work }),
    );
  }

  #end(killed?: boolean): Promise<Capture> {
    const { workspace } = this.#session;
    const time = Date.now();
    return workspace.traces.span('checkpoint', this.#scans ? 'scan' : 'file', () =>
      workspace.withStore((store) => store.endStep(this.#ref, { time, killed })),
    );
  }

  async #askToGoOn(problem: string, signal: AbortSignal): Promise<void> {
    if (this.#problem) return;
    const question = {
      text: t('This step could not be rewound. Run it anyway?'),
      yes: t('Run it'),
      no: t('Skip it'),
    };
    if (!(await this.#session.confirm({ ...question, details: [problem] }, signal))) {
      throw new DeniedError(
        `This call did not run, because it could not have been undone (${problem}). Tell the user.`,
      );
    }
    this.#problem = problem;
  }
}
