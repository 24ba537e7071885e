import { isIP } from 'node:net';
import { t } from '@vscode/l10n';
import { parseRule, type Rule, type Rules } from '../customize/rules.ts';
import { saveAllowRules } from '../customize/save-rules.ts';
import type { Settings } from '../customize/settings.ts';
import { matchesWildcard } from '../customize/wildcard.ts';
import type { PermissionMode } from '../protocol/interaction.ts';
import type { Limits } from '../store/api.ts';
import { DEFAULT_LIMITS } from '../store/limits.ts';
import type { Decision, PermissionQuery } from './access.ts';
import type { Classify } from './classifier.ts';
import { CommandJudge } from './command-judge.ts';
import { restrictsInvocation, restrictsLine } from './command-restrictions.ts';
import { Coverage } from './coverage.ts';
import type { Assessment, Finding } from './findings.ts';
import { PathJudge, spellingsOf } from './path-judge.ts';
import { matchesDomain, matchesPrefixRule, namesTool, restrictionOn } from './rule-book.ts';
import { parseScript } from './shell/script.ts';

interface PolicyOptions {
  settings: Settings;
  roots: readonly string[];
  storeDirectory?: string;
  /** The store's, which say what a command could destroy for good. */
  limits?: Limits;
}

const WEIGHTS: Finding['weight'][] = ['denied', 'firm', 'sensitive', 'routine'];

export const createPolicy = (options: PolicyOptions) => new Policy(options);
export type { Policy };

/** Lives for one turn. */
class Policy {
  private readonly settings: Settings;
  private readonly rules: Rules;
  private readonly paths: PathJudge;
  private readonly limits: Limits;

  constructor({ settings, roots, storeDirectory, limits = DEFAULT_LIMITS }: PolicyOptions) {
    this.settings = settings;
    this.limits = limits;
    this.rules = {
      allow: [...settings.rules.allow],
      ask: settings.rules.ask,
      deny: [...settings.rules.deny],
    };
    this.paths = new PathJudge(settings, this.rules, roots, storeDirectory);
  }

  /** `hook` is what a PreToolUse hook said. Its approval stands in for an allow rule, and no more. */
  async decide(
    query: PermissionQuery,
    chosen: PermissionMode,
    classify?: Classify,
    hook?: { behavior: 'allow' | 'ask'; reason?: string },
  ): Promise<Decision> {
    const mode = chosen === 'bypassPermissions' && this.settings.bypassDisabled ? 'default' : chosen;
    const assessment = await this.assess(query, mode);
    const [broken] = this.settings.brokenFiles;
    const all: (Finding | false | undefined)[] = [
      restrictionOn(this.rules, query.tool, (rule) => matchesCall(rule, query)),
      broken !== undefined &&
        query.access.kind !== 'none' && {
          weight: 'firm',
          reason: t(
            '{0} has a mistake, so its rules may be missing. Everything asks until it is fixed.',
            broken,
          ),
        },
      hook?.behavior === 'ask' && {
        weight: 'firm',
        reason: hook.reason ?? t('A hook asks for your approval.'),
      },
      ...assessment.findings,
    ];
    const waived =
      mode === 'bypassPermissions' ? ['routine', 'sensitive'] : hook?.behavior === 'allow' ? ['routine'] : [];
    const findings = WEIGHTS.filter((weight) => !waived.includes(weight)).flatMap((weight) =>
      all.flatMap((finding) => (finding && finding.weight === weight ? finding : [])),
    );
    const [gravest] = findings;
    if (!gravest) return { behavior: 'allow' };
    if (gravest.weight === 'denied') return { behavior: 'deny', reason: gravest.reason };

    const reasons = [...new Set(findings.map((finding) => finding.reason))].slice(0, 3);
    if (mode === 'dontAsk') {
      return {
        behavior: 'deny',
        reason: `This needs approval, and the user has chosen not to be asked. ${reasons.join(' ')} Go on with what is allowed, and report what you could not do.`,
      };
    }
    const irreversible = [...new Set(assessment.irreversible)].slice(0, 5);
    if (mode === 'auto' && classify && gravest.weight === 'routine') {
      const verdict = await classify(query, irreversible);
      if (verdict.allow) return { behavior: 'allow' };
      reasons.unshift(verdict.reason);
    }
    const rules = [...new Set(findings.map((finding) => finding.rule))];
    // "Always" is offered only when it would really end the asking.
    const settles =
      !this.settings.managedRulesOnly && rules.length <= 5 && rules.every((rule) => rule !== undefined);
    return { behavior: 'ask', reason: reasons.join(' '), rules: settles ? rules : [], irreversible };
  }

  mayRead(file: string): boolean {
    return this.paths.mayRead(file);
  }

  hides(tool: string): boolean {
    return this.rules.deny.some((rule) => rule.specifier === undefined && namesTool(rule, tool, true));
  }

  /** For a tool that runs on the server, where no single call can be stopped. */
  allowsUnasked(tool: string): boolean {
    const restricted = [...this.rules.deny, ...this.rules.ask].some((rule) => namesTool(rule, tool, true));
    return !restricted && this.settings.brokenFiles.length === 0 && this.allows(tool);
  }

  /** Takes effect even if it then rejects, which it does when the rules cannot be saved. */
  async allowAlways(rules: string[]): Promise<void> {
    this.extend({ allow: rules });
    if (rules.length > 0 && !this.settings.managedRulesOnly) await saveAllowRules(this.settings, rules);
  }

  /** Adds rules for the rest of the turn, such as a skill's. */
  extend({ allow = [], deny = [] }: { allow?: string[]; deny?: string[] }): void {
    const parse = (texts: string[]) => texts.flatMap((text) => parseRule(text, this.settings.root) ?? []);
    if (!this.settings.managedRulesOnly) this.rules.allow.push(...parse(allow));
    this.rules.deny.push(...parse(deny));
  }

  /** For a hook's `if`. What cannot be told counts as a match. */
  async matches(text: string, query: PermissionQuery): Promise<boolean> {
    const rule = parseRule(text, this.settings.root);
    const { access, tool } = query;
    if (!rule || matchesCall(rule, query)) return true;
    const family = access.kind === 'read' ? 'Read' : access.kind === 'edit' ? 'Edit' : tool;
    const { specifier } = rule;
    if (!namesTool(rule, tool, true) && rule.tool !== family) return false;
    if (access.kind === 'read' || access.kind === 'edit')
      return spellingsOf(access.path).some(this.paths.pattern(rule, true));
    if (access.kind !== 'command' || specifier === undefined) return false;
    if (restrictsLine(specifier, access.command)) return true;
    const { invocations, unclear } = await parseScript(access.command, access.cwd, this.settings.home);
    return unclear || invocations.some((invocation) => restrictsInvocation(specifier, invocation) !== false);
  }

  private async assess({ tool, access }: PermissionQuery, mode: PermissionMode): Promise<Assessment> {
    const only = (finding: Finding | undefined, irreversible: string[] = []) => ({
      findings: finding ? [finding] : [],
      irreversible,
    });
    switch (access.kind) {
      case 'none':
        return only(undefined);
      case 'read':
        return only(this.paths.read(access.path, tool));
      case 'edit':
        return only(
          this.paths.edit(access.path, tool, mode),
          this.paths.isUncovered(access.path)
            ? [t('A rewind restores this file, but not what other programs do with it meanwhile.')]
            : [],
        );
      case 'command': {
        const judge = new CommandJudge({
          settings: this.settings,
          rules: this.rules,
          paths: this.paths,
          coverage: new Coverage(this.paths.roots, this.limits),
          mode,
        });
        return access.shell === 'bash'
          ? judge.bash(access.command, access.cwd)
          : judge.powershell(access.command);
      }
      case 'fetch':
        return only(this.fetch(tool, hostOf(access.url), access.privateAddress), [
          t('What is sent over the network cannot be taken back.'),
        ]);
      case 'named':
        return only(
          this.named(tool, access.specifier, access.readOnly, mode),
          tool.startsWith('mcp__')
            ? [t('Whatever this tool does besides changing files in the workspace.')]
            : [],
        );
    }
  }

  private fetch(tool: string, host: string, privateAddress: boolean): Finding | undefined {
    const rule = `${tool}(domain:${host})`;
    if (!privateAddress) {
      if (this.allows(tool, (specifier) => matchesDomain(specifier, host))) return undefined;
      return { weight: 'routine', reason: t('No rule allows fetching from {0}.', host), rule };
    }
    // A public name that leads to a private address is not what its rule was written for.
    const isPlainlyPrivate = host === 'localhost' || isIP(host.replace(/^\[|\]$/g, '')) !== 0;
    if (isPlainlyPrivate && this.rules.allow.some(({ text }) => text === rule)) return undefined;
    return {
      weight: 'sensitive',
      reason: t('{0} is a private address.', host),
      rule: isPlainlyPrivate ? rule : undefined,
    };
  }

  private named(
    tool: string,
    specifier: string | undefined,
    readOnly: boolean,
    mode: PermissionMode,
  ): Finding | undefined {
    // A subagent's calls are judged one by one. That an MCP tool only reads is merely its server's claim.
    if (tool === 'Agent' || (readOnly && !tool.startsWith('mcp__'))) return undefined;
    if (mode === 'plan' && !readOnly)
      return { weight: 'routine', reason: t('{0} may change something, and this is plan mode.', tool) };
    if (this.allows(tool, (pattern) => matchesPrefixRule(pattern, specifier ?? ''))) return undefined;
    return {
      weight: 'routine',
      reason: t('No rule allows {0}.', tool),
      rule: specifier ? `${tool}(${specifier.replaceAll('*', '\\*')})` : tool,
    };
  }

  private allows(tool: string, matches?: (specifier: string) => boolean): boolean {
    return this.rules.allow.some(
      (rule) => namesTool(rule, tool, false) && (rule.specifier === undefined || matches?.(rule.specifier)),
    );
  }
}

const hostOf = (url: string) => URL.parse(url)?.hostname.replace(/\.$/, '') ?? url;

/** Whether a deny or ask rule covers a call by its name, a parameter, a host or a specifier. */
function matchesCall(rule: Rule, { tool, input, access }: PermissionQuery): boolean {
  const { specifier } = rule;
  if (!namesTool(rule, tool, true)) return false;
  if (specifier === undefined) return true;
  const [, parameter = '', value = ''] = /^(\w+)\s*:\s*(.*)$/s.exec(specifier) ?? [];
  if (Object.hasOwn(input, parameter)) {
    const given = input[parameter];
    if (matchesWildcard(value, typeof given === 'string' ? given : (JSON.stringify(given) ?? '')))
      return true;
  }
  if (access.kind === 'fetch') return matchesDomain(specifier, hostOf(access.url));
  return access.kind === 'named' && matchesPrefixRule(specifier, access.specifier ?? '');
}
