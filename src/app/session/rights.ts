// What a session may do: its mode, its rules and its tools. A subagent's are never wider than its parent's.
import { kindAllows, narrowerMode } from '../../agent/subagents.ts';
import type { Policy } from '../../permissions/policy.ts';
import type { PermissionMode } from '../../protocol/interaction.ts';
import type { Session } from './session.ts';

type Rules = { allow?: string[]; deny?: string[] };

export class Rights {
  /** A mode given on the command line holds for that run alone, and one chosen in the editor only there. */
  modeOfRun?: PermissionMode;
  readonly #session: Session;
  #turn?: { policy: Policy; addedRules: Rules[] };

  constructor(session: Session) {
    this.#session = session;
  }

  get mode(): PermissionMode {
    const { delegation, workspace, conversation } = this.#session;
    if (delegation) {
      const { parent, kind } = delegation;
      return narrowerMode(parent.rights.mode, this.isPlanning ? 'plan' : kind.permissionMode);
    }
    const { preferences, settings, host } = workspace;
    const chosen = host.editor ? conversation.options.mode : this.modeOfRun;
    const mode = chosen ?? (preferences.permissionMode || settings.defaultMode || 'default');
    return mode === 'bypassPermissions' && settings.bypassDisabled ? 'default' : mode;
  }

  /** It is a teammate whose plan has not been approved yet. */
  get isPlanning(): boolean {
    const { team, delegation } = this.#session;
    return team.state?.members.get(delegation?.teammate ?? '')?.planning ?? false;
  }

  get policy(): Policy {
    return this.#turn?.policy ?? this.#session.workspace.policy;
  }

  mayUse(tool: string): boolean {
    const { delegation } = this.#session;
    return (
      !this.policy.hides(tool) &&
      (!delegation || (kindAllows(delegation.kind, tool) && delegation.parent.rights.mayUse(tool)))
    );
  }

  /** Gives the turn rules of its own, for a skill to add to. */
  beginTurn(): void {
    const { delegation, workspace } = this.#session;
    const { parent, kind } = delegation ?? {};
    this.#turn = { policy: workspace.newPolicy(), addedRules: [] };
    for (const rules of (parent && parent.rights.#turn?.addedRules) ?? []) this.extend(rules);
    if (kind?.disallowedTools) this.extend({ deny: kind.disallowedTools });
  }

  endTurn(): void {
    this.#turn = undefined;
  }

  extend(rules: Rules): void {
    this.#turn?.policy.extend(rules);
    this.#turn?.addedRules.push(rules);
  }
}
