import type { ToolContext } from '../../tools/tool.ts';
import type { Session } from '../session/session.ts';
import type { Step } from '../session/step.ts';
import { Approvals } from './approvals.ts';
import { ModelCalls } from './model-calls.ts';
import { toolContext } from './tool-context.ts';

/** What lasts for one turn. */
export class TurnScope {
  readonly session: Session;
  readonly signal: AbortSignal;
  readonly models: ModelCalls;
  readonly approvals: Approvals;
  /** The step of each running call, for the tools that start steps below their own. */
  readonly steps = new WeakMap<ToolContext, Step>();
  readonly #endings: (() => void)[] = [];

  constructor(session: Session, signal: AbortSignal) {
    this.session = session;
    this.signal = signal;
    this.models = new ModelCalls(session, signal);
    this.approvals = new Approvals(session, this.models, signal);
    session.hooks.stopReason = undefined;
    session.rights.beginTurn();
    this.onEnd(() => {
      session.rights.endTurn();
      session.overrides = {};
    });
  }

  toolContext(): ToolContext {
    return toolContext(this.session, this.models, this.signal);
  }

  onEnd(ending: () => void): void {
    this.#endings.push(ending);
  }

  end(): void {
    for (const ending of this.#endings.splice(0)) ending();
  }
}
