import { t } from '@vscode/l10n';
import type { TurnScope } from './scope.ts';

/** The step limit and the budget. Each pauses the turn and offers to go on. */
export class TurnLimits {
  /** Since the user last agreed to go on. */
  steps = 0;
  readonly #scope: TurnScope;

  constructor(scope: TurnScope) {
    this.#scope = scope;
  }

  /** Why the turn must end here, if it must. */
  async reached(replies: number): Promise<string | undefined> {
    const { session, signal } = this.#scope;
    const { root, delegation, workspace } = session;
    const maxTurns = delegation?.kind.maxTurns ?? Infinity;
    if (replies >= maxTurns) return t('It reached its limit of {0} turns.', maxTurns);

    const { maxSteps, sessionBudget } = workspace.preferences;
    const spent = root.conversation.knownCost;
    const isOverBudget = sessionBudget > 0 && spent >= root.budgetRaisedAt + sessionBudget;
    if (!isOverBudget && (maxSteps === 0 || this.steps < maxSteps)) return undefined;

    const text = isOverBudget
      ? t('This session has cost ${0}, and its budget is ${1}.', spent.toFixed(2), sessionBudget.toFixed(2))
      : t('The agent has taken {0} steps in this turn.', this.steps);
    if (!(await session.confirm({ text, details: [], yes: t('Go on'), no: t('Stop here') }, signal))) {
      return `${text} ${t('Send a message to go on.')}`;
    }
    if (isOverBudget) root.budgetRaisedAt = spent;
    else this.steps = 0;
    return undefined;
  }
}
