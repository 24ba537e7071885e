import path from 'node:path';
import { t } from '@vscode/l10n';
import { pathPattern } from '../customize/path-pattern.ts';
import { realTarget } from '../customize/real-target.ts';
import type { Rule, Rules } from '../customize/rules.ts';
import { isSecretFile } from '../customize/secrets.ts';
import type { Settings } from '../customize/settings.ts';
import { displayPath, isInside } from '../platform/paths.ts';
import type { PermissionMode } from '../protocol/interaction.ts';
import { isDirectory } from './disk.ts';
import type { Finding } from './findings.ts';
import { restrictionOn } from './rule-book.ts';

/** Whoever writes these gets to run code later, or changes what the agent may do. */
const PROTECTED =
  /(^|\/)(\.git|\.hg|\.svn|\.jj|\.claude(?!\/worktrees\/)|\.vscode|\.idea|\.husky|\.githooks|\.devcontainer)(\/|$)|(^|\/)(\.mcp\.json|\.claude\.json|\.gitconfig|\.gitmodules|\.(bash|zsh)rc|\.(bash_|z)?profile|\.zshenv|\.zlogin|\.bash_(login|aliases)|\.envrc|\.ripgreprc|config\.fish|[^/]+\.code-workspace)$/i;
const HOLDS_RULES = /(^|\/)\.claude\/settings(\.local)?\.json$/i;

/** Judges reads and edits of one path, under each of its spellings. */
export class PathJudge {
  readonly roots: readonly string[];
  private readonly settings: Settings;
  private readonly rules: Rules;
  private readonly folders: string[];
  private readonly ownFolders: string[];
  private readonly compiled = new Map<Rule, (file: string) => boolean>();

  constructor(
    settings: Settings,
    rules: Rules,
    roots: readonly string[],
    storeDirectory: string | undefined,
  ) {
    const withReal = (folders: readonly string[]) => [
      ...new Set(folders.flatMap((folder) => [folder, realTarget(folder)])),
    ];
    this.settings = settings;
    this.rules = rules;
    this.roots = roots;
    this.folders = withReal([...roots, ...settings.additionalDirectories]);
    this.ownFolders = withReal([settings.dataDirectory, ...(storeDirectory ? [storeDirectory] : [])]);
  }

  /** `list` learns only names and sizes. */
  read(file: string, tool = 'Read', kind: 'read' | 'list' = 'read'): Finding | undefined {
    const spellings = spellingsOf(file);
    const shown = this.show(file);
    const restriction =
      kind === 'read' || isDirectory(file)
        ? this.restriction(spellings, ['Read', tool], `Reading ${shown}`)
        : undefined;
    if (restriction) return restriction;
    const outside = this.isOutside(spellings) && !this.isInSkill(spellings);
    if (outside && this.settings.blockOutside.read)
      return { weight: 'denied', reason: `The settings forbid reading outside the workspace: ${file}` };
    if (this.isOwn(spellings))
      return { weight: 'sensitive', reason: t("{0} is Mulligan's own data.", shown) };
    if (kind === 'read' && spellings.some(isSecretFile)) return this.secret('Read', spellings);
    if (!outside || this.isAllowed('Read', spellings) || this.isAllowed('Edit', spellings)) return undefined;
    return {
      weight: 'sensitive',
      reason: t('{0} is outside the workspace.', spellings.at(-1) ?? file),
      rule: this.ruleFor('Read', spellings),
    };
  }

  edit(file: string, tool: string, mode: PermissionMode): Finding | undefined {
    const spellings = spellingsOf(file);
    const shown = this.show(file);
    const restriction = this.restriction(spellings, ['Edit', 'Read', tool], `Changing ${shown}`);
    if (restriction?.weight === 'denied') return restriction;
    if (mode === 'plan')
      return {
        weight: 'denied',
        reason: 'Nothing can be changed in plan mode. Finish the plan and present it with ExitPlanMode.',
      };
    const outside = this.isOutside(spellings);
    if (outside && this.settings.blockOutside.edit)
      return { weight: 'denied', reason: `The settings forbid writing outside the workspace: ${file}` };
    if (restriction) return restriction;
    if (this.isOwn(spellings)) return { weight: 'firm', reason: t("{0} is Mulligan's own data.", shown) };
    const relative = spellings.map((spelling) => this.relative(spelling));
    const isSettings =
      relative.some((name) => HOLDS_RULES.test(name)) ||
      spellings.includes(path.join(this.settings.userDirectory, 'settings.json'));
    if (isSettings || relative.some((name) => PROTECTED.test(name))) {
      return {
        weight: isSettings ? 'firm' : 'sensitive',
        reason: t('{0} is protected: it can run code or change permissions.', shown),
      };
    }
    if (spellings.some(isSecretFile)) return this.secret('Edit', spellings);
    if (this.isAllowed('Edit', spellings) || (!outside && this.allowsBare(tool))) return undefined;
    if (outside)
      return {
        weight: 'sensitive',
        reason: t('{0} is outside the workspace.', spellings.at(-1) ?? file),
        rule: this.ruleFor('Edit', spellings),
      };
    if (mode === 'acceptEdits' || mode === 'auto') return undefined;
    return {
      weight: 'routine',
      reason: t('This changes {0}.', shown),
      rule: this.ruleFor('Edit', spellings),
    };
  }

  /** Whether a file found inside a folder that may be searched can be shown. */
  mayRead(file: string): boolean {
    const spellings = spellingsOf(file);
    if (this.restriction(spellings, ['Read', 'Grep'], '') || this.isOwn(spellings)) return false;
    if (spellings.some(isSecretFile)) return this.secret('Read', spellings) === undefined;
    const leavesByLink = this.isOutside(spellings) && !this.isOutside(spellings.slice(0, 1));
    return !leavesByLink || this.isAllowed('Read', spellings);
  }

  /** Deny and ask rules alone. */
  restriction(spellings: string[], tools: string[], subject: string): Finding | undefined {
    return restrictionOn(
      this.rules,
      subject,
      (rule) => this.concerns(rule, tools) && spellings.some(this.pattern(rule, true)),
    );
  }

  /** For a path that is known only at run time. */
  possibleRestriction(tools: string[]): Finding | undefined {
    return restrictionOn(
      this.rules,
      'This',
      (rule) => this.concerns(rule, tools) && (rule.specifier === undefined || 'maybe'),
    );
  }

  private isOutside(spellings: string[]): boolean {
    return !spellings.every((spelling) => this.folders.some((folder) => isInside(folder, spelling)));
  }

  /** Whether no scan for a checkpoint looks there. */
  isUncovered(file: string): boolean {
    const real = realTarget(file);
    return (
      !this.roots.some((root) => isInside(realTarget(root), real)) ||
      /(^|\/)\.git(\/|$)/.test(this.relative(real))
    );
  }

  show(file: string): string {
    return displayPath(this.roots, path.resolve(file));
  }

  pattern(rule: Rule, restricts: boolean): (file: string) => boolean {
    let matches = this.compiled.get(rule);
    if (!matches) {
      const roots = restricts
        ? [...this.roots, ...this.settings.additionalDirectories]
        : [this.settings.root];
      matches = pathPattern(rule, { roots, home: this.settings.home }, restricts);
      this.compiled.set(rule, matches);
    }
    return matches;
  }

  private concerns(rule: Rule, tools: string[]): boolean {
    const name = rule.tool.toLowerCase();
    // Without a path, a rule on Read is about reading only.
    const blocksEditing = rule.specifier !== undefined || name !== 'read' || tools[0] !== 'Edit';
    return blocksEditing && tools.some((tool) => tool.toLowerCase() === name);
  }

  /** A broad rule such as `Read(**)` was not written with secrets in mind; one that names the file was. */
  private secret(tool: 'Read' | 'Edit', spellings: string[]): Finding | undefined {
    const namesSecret = ({ specifier }: Rule) =>
      specifier !== undefined && isSecretFile(specifier.replace(/(?<=\.env)\*$/, '').replaceAll('*', 'x'));
    if (this.isAllowed(tool, spellings, namesSecret)) return undefined;
    const named = spellings.find(isSecretFile) ?? '';
    return {
      weight: 'sensitive',
      reason: t('{0} may hold secrets.', this.show(named)),
      rule: spellings.every(isSecretFile) ? this.ruleFor(tool, spellings) : undefined,
    };
  }

  private isAllowed(tool: string, spellings: string[], suits: (rule: Rule) => boolean = () => true): boolean {
    // A bare `Edit` is about the workspace; a bare `Read` has no other use than outside it.
    const reaches = (rule: Rule) =>
      rule.specifier !== undefined || tool === 'Read' || !this.isOutside(spellings);
    const rules = this.rules.allow.filter((rule) => rule.tool === tool && suits(rule) && reaches(rule));
    return spellings.every((spelling) => rules.some((rule) => this.pattern(rule, false)(spelling)));
  }

  private allowsBare(tool: string): boolean {
    return (
      tool !== 'Bash' && this.rules.allow.some((rule) => rule.tool === tool && rule.specifier === undefined)
    );
  }

  private isOwn(spellings: string[]): boolean {
    return spellings.some((spelling) =>
      this.ownFolders.some((folder) => spelling.startsWith(folder) && isInside(folder, spelling)),
    );
  }

  /** The files that come with the user's own skills are there to be read. */
  private isInSkill(spellings: string[]): boolean {
    const folders = this.settings.skills.flatMap((skill) =>
      skill.scope === 'project' || !skill.directory ? [] : realTarget(skill.directory),
    );
    return folders.some((folder) => isInside(folder, spellings.at(-1) ?? ''));
  }

  private relative(file: string): string {
    const folder = this.folders.find(
      (candidate) => isInside(candidate, file) && !/[\\/]\.(git|claude)$/.test(candidate),
    );
    return (folder === undefined ? file : path.relative(folder, file)).split(path.sep).join('/');
  }

  private ruleFor(tool: string, [file = '', target]: string[]): string | undefined {
    const { root } = this.settings;
    const inRoot = isInside(root, file);
    if (target !== undefined && inRoot && target !== path.join(realTarget(root), path.relative(root, file)))
      return undefined;
    const name = inRoot
      ? path.relative(root, file)
      : file.replace(/^([a-z]):/i, (_, drive: string) => `/${drive.toLowerCase()}`);
    const escaped = name
      .split(path.sep)
      .join('/')
      .replace(/[\\*?[\]]/g, '\\$&');
    return /^\/?$|\n|\s$/.test(escaped) ? undefined : `${tool}(/${escaped}${isDirectory(file) ? '/**' : ''})`;
  }
}

/** The path as given and, if that differs, where it leads. */
export function spellingsOf(file: string): string[] {
  return [...new Set([path.resolve(file), realTarget(file)])];
}
