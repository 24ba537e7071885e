// Decides whether a call may run, asking the user where the rules do not settle it.
import { t } from '@vscode/l10n';
import { type Call, DeniedError } from '../../agent/calls.ts';
import type { Outcome } from '../../customize/hooks/outcome.ts';
import { permissionSuggestions } from '../../customize/hooks/permission-updates.ts';
import { approveProject } from '../../customize/settings.ts';
import type { Decision } from '../../permissions/access.ts';
import { type Classify, createClassifier } from '../../permissions/classifier.ts';
import { messageOf } from '../../platform/errors.ts';
import type { InlineDiff } from '../../protocol/interaction.ts';
import type { PreparedCall } from '../../tools/tool.ts';
import { NOBODY_TO_ASK } from '../host.ts';
import type { Session } from '../session/session.ts';
import type { Step } from '../session/step.ts';
import type { ModelCalls } from './model-calls.ts';

const LOWER_RISK =
  'Do not reach the same end another way. Look for a step with less risk, such as reading, or ask the user what they want.';

interface ApprovalRequest {
  call: Call;
  prepared: Pick<PreparedCall, 'access' | 'writes'>;
  diff?: InlineDiff;
  step?: Step;
  /** What a hook has said of the call. */
  hook?: Outcome['permission'];
  /** Lets a PermissionRequest hook answer for the user. */
  mayReplaceInput?: boolean;
  /** The user has to answer. */
  onAsk?(): void;
}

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
        session.root.conversation.branch.entries.flatMap((entry) =>
          entry.type === 'prompt' ? [entry.text] : [],
        ),
    });
  }

  /** Throws a DeniedError unless the call may go ahead. Gives another input if a hook approves only that. */
  async require(request: ApprovalRequest): Promise<Call['input'] | undefined> {
    const session = this.#session;
    const { call, prepared, diff, step } = request;
    const { access } = prepared;
    if (prepared.writes !== 'nothing' && isReadOnly(session)) {
      throw new DeniedError('You can only read. Report what should be changed instead.');
    }
    const query = { tool: call.name, input: call.input, access };
    const decide = async (hook: Outcome['permission'], classify?: Classify) => {
      const decision = await session.rights.policy.decide(query, session.rights.mode, classify, hook);
      if (decision.behavior === 'deny') throw new DeniedError(decision.reason);
      return decision;
    };
    const decision = await decide(request.hook, this.#classify);
    if (decision.behavior === 'allow') return undefined;

    const key = JSON.stringify([access, diff, access.kind === 'named' && [call.name, call.input]]);
    if (this.#refused.has(key)) throw new DeniedError(`The user has already refused this. ${LOWER_RISK}`);
    if (request.mayReplaceInput) {
      const hook = await session.hooks.run(
        'PermissionRequest',
        {
          tool_name: call.name,
          tool_input: call.input,
          permission_suggestions: permissionSuggestions(decision.rules),
        },
        this.#signal,
        { step, query },
      );
      if (hook.blocked !== undefined) throw new DeniedError(`A hook refused this call: ${hook.blocked}`);
      if (hook.updatedInput) return hook.updatedInput;
      if (hook.permission && (await decide(hook.permission)).behavior === 'allow') return undefined;
    }
    await this.#ask(request, decision, key);
    return undefined;
  }

  async #ask(
    { call, prepared: { access }, diff, onAsk }: ApprovalRequest,
    decision: Extract<Decision, { behavior: 'ask' }>,
    key: string,
  ): Promise<void> {
    const session = this.#session;
    onAsk?.();
    const { reason, rules, irreversible } = decision;
    const command =
      access.kind === 'command'
        ? access.command
        : call.name.startsWith('mcp__')
          ? JSON.stringify(call.input, null, 2)
          : undefined;
    const label = access.kind === 'fetch' ? access.url : call.label;
    const reply = await session.ask(
      { kind: 'approval', tool: call.name, label, reason, command, diff, rules, irreversible },
      this.#signal,
    );
    if (!reply) {
      throw new DeniedError(
        `${NOBODY_TO_ASK} ${reason}\nGo on with what is allowed, and report what you could not do.`,
      );
    }
    if (reply.kind !== 'yes') {
      this.#refused.add(key);
      const why = reply.kind === 'no' && reply.reason?.trim();
      throw new DeniedError(
        why ? `The user refused this call and said: ${why}` : `The user refused this call. ${LOWER_RISK}`,
      );
    }
    if (!reply.always) return;
    const { root } = session;
    for (const each of [root, ...root.subagents.descendants]) each.rights.extend({ allow: rules });
    await session.workspace.home.policy.allowAlways(rules).catch((error: unknown) => {
      root.transcript.addAside({
        kind: 'notice',
        level: 'warning',
        text: t('The rule could not be saved: {0}', messageOf(error)),
      });
    });
  }
}

function isReadOnly({ delegation }: Session): boolean {
  return delegation !== undefined && (delegation.kind.readOnly === true || isReadOnly(delegation.parent));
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
    await approveProject(workspace.home.roots[0], wanted.fingerprint);
    await workspace.reloadSettings();
  } else {
    workspace.declinedSettings = wanted.fingerprint;
  }
}
