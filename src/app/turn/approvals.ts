// Decides whether a call may run, asking the user where the rules do not settle it.
import { t } from '@vscode/l10n';
import { type Call, DeniedError } from '../../agent/calls.ts';
import { approveProject } from '../../customize/settings.ts';
import type { Access } from '../../permissions/access.ts';
import { type Classify, createClassifier } from '../../permissions/classifier.ts';
import { messageOf } from '../../platform/errors.ts';
import type { InlineDiff } from '../../protocol/interaction.ts';
import type { Session } from '../session/session.ts';
import type { ModelCalls } from './model-calls.ts';

const LOWER_RISK =
  'Do not reach the same end another way. Look for a step with less risk, such as reading, or ask the user what they want.';

/** The approvals of one turn. */
export class Approvals {
  readonly #session: Session;
  readonly #signal: AbortSignal;
  readonly #classify: Classify;
  readonly #refused = new Set<string>();

  constructor(session: Session, models: ModelCalls, signal: AbortSignal) {
    this.#session = session;
    this.#signal = signal;
    this.#classify = createClassifier({
      askSmallModel: (prompt) => models.askSmallModel(prompt),
      userRequests: () =>
        session.conversation.branch.entries.flatMap((entry) => (entry.type === 'prompt' ? [entry.text] : [])),
    });
  }

  /** Throws a DeniedError unless the call may go ahead. `onAsk` is called when the user has to answer. */
  async require(call: Call, access: Access, diff?: InlineDiff, onAsk?: () => void): Promise<void> {
    const session = this.#session;
    const { policy } = session.workspace;
    const decision = await policy.decide(
      { tool: call.name, input: call.input, access },
      session.mode,
      this.#classify,
    );
    if (decision.behavior === 'allow') return;
    if (decision.behavior === 'deny') throw new DeniedError(decision.reason);

    const request = JSON.stringify([access, diff, access.kind === 'named' && [call.name, call.input]]);
    if (this.#refused.has(request)) throw new DeniedError(`The user has already refused this. ${LOWER_RISK}`);
    onAsk?.();
    const { reason, rules, irreversible } = decision;
    const command = access.kind === 'command' ? access.command : undefined;
    const label = access.kind === 'fetch' ? access.url : call.label;
    const reply = await session.ask(
      { kind: 'approval', tool: call.name, label, reason, command, diff, rules, irreversible },
      this.#signal,
    );
    if (!reply) {
      throw new DeniedError(
        `This needs approval, and nobody is there to give it. ${reason} Go on with what is allowed, and report what you could not do.`,
      );
    }
    if (reply.kind !== 'yes') {
      this.#refused.add(request);
      const why = reply.kind === 'no' && reply.reason?.trim();
      throw new DeniedError(
        why ? `The user refused this call and said: ${why}` : `The user refused this call. ${LOWER_RISK}`,
      );
    }
    if (!reply.always) return;
    await policy.allowAlways(rules).catch((error: unknown) => {
      session.transcript.addAside({
        kind: 'notice',
        level: 'warning',
        text: t('The rule could not be saved: {0}', messageOf(error)),
      });
    });
  }
}

/** Puts what the repository's own settings ask for to the user, once for each version of them. */
export async function offerProjectSettings(session: Session, signal: AbortSignal): Promise<void> {
  const { workspace } = session;
  const { awaitingApproval: wanted, trusted } = workspace.settings;
  if (!wanted || !trusted || workspace.declinedSettings === wanted.fingerprint) return;
  const text = t(
    "This project's settings ask for the following. Allow it only if you trust where the project came from.",
  );
  if (await session.confirm({ text, details: wanted.items, yes: t('Allow'), no: t('Not now') }, signal)) {
    await approveProject(workspace.roots[0], wanted.fingerprint);
    await workspace.reloadSettings();
  } else {
    workspace.declinedSettings = wanted.fingerprint;
  }
}
