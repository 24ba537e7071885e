import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type {
  Capture,
  FileChoice,
  RestorePlan,
  RestoreRequest,
  RestoreScope,
  RestoreTarget,
  StepRef,
  StepScope,
  Store,
} from '../../src/store/api.ts';

export type Mark = Capture & RestoreTarget & { step?: StepRef };

/** One session's use of a store, as the app makes it. Names are relative to `root`. */
export class Agent {
  readonly store: Store;
  readonly root: string;
  readonly sessionId: string;
  #checkpoints = 0;

  constructor(store: Store, root: string, sessionId: string) {
    this.store = store;
    this.root = root;
    this.sessionId = sessionId;
  }

  get own() {
    return { sessions: [{ id: this.sessionId }] };
  }

  newStep(): StepRef {
    return { sessionId: this.sessionId, stepId: randomUUID() };
  }

  async checkpoint(): Promise<Mark> {
    return { ...(await this.store.scan()), time: Date.now(), scanned: true };
  }

  /** Gives the checkpoint's number. */
  async retain({ position }: { position: number }, named = false): Promise<number> {
    const number = ++this.#checkpoints;
    await this.store.retain({ sessionId: this.sessionId, number, from: position, named });
    return number;
  }

  async step(scope: StepScope, action: () => unknown): Promise<Mark> {
    const step = this.newStep();
    await this.store.beginStep(step, scope);
    await action();
    const capture = await this.store.endStep(step, { time: Date.now() });
    return { ...capture, step, time: Date.now(), scanned: scope.kind === 'workspace' };
  }

  /** A file tool. */
  write(name: string, content: string | Uint8Array): Promise<Mark> {
    const file = path.resolve(this.root, name);
    return this.step({ kind: 'files', paths: [file] }, () => {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, content);
    });
  }

  /** A shell command, or a function that stands for one. */
  run(command: string | (() => unknown)): Promise<Mark> {
    const action =
      typeof command === 'string'
        ? () => execFileSync('sh', ['-c', command], { cwd: this.root, stdio: 'pipe' })
        : command;
    return this.step({ kind: 'workspace' }, action);
  }

  plan(target: RestoreTarget, scope: RestoreScope = { kind: 'own' }, more: Partial<RestoreRequest> = {}) {
    return this.store.planRestore({ target, scope, own: this.own, ...more });
  }

  /** Gives the result, with the way to undo it. */
  async apply(plan: RestorePlan, named: Record<string, FileChoice> = {}) {
    const step = this.newStep();
    const choices = Object.fromEntries(
      Object.entries(named).map(([name, choice]) => [path.resolve(this.root, name), choice]),
    );
    const result = await this.store.applyRestore({ planId: plan.id, step, choices });
    if (!result.applied) throw new Error('The disk moved after the plan was made.');
    const safety = { position: result.before, time: Date.now(), scanned: false, git: result.git };
    const undo = async (): Promise<{ undo: () => Promise<unknown> }> =>
      this.apply(await this.plan(safety, { kind: 'own', settledIn: step.stepId }));
    return { ...result, step, plan, safety, undo };
  }

  async rewind(target: RestoreTarget, scope?: RestoreScope, more?: Partial<RestoreRequest>) {
    return this.apply(await this.plan(target, scope, more));
  }

  /** A plan at a glance: each name with its status, in brackets if unticked, or with why it is left alone. */
  summary({ files, leftAlone }: RestorePlan): Record<string, string> {
    return Object.fromEntries([
      ...files.map((file) => [
        path.relative(this.root, file.path),
        file.ticked ? file.status : `(${file.status})`,
      ]),
      ...leftAlone.map((file) => [path.relative(this.root, file.path), `left alone: ${file.reason}`]),
    ]);
  }

  async preview(target: RestoreTarget, scope?: RestoreScope, more?: Partial<RestoreRequest>) {
    return this.summary(await this.plan(target, scope, more));
  }
}
