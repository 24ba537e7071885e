import { t } from '@vscode/l10n';
import type { Rules } from '../customize/rules.ts';
import type { Settings } from '../customize/settings.ts';
import { CommandFiles, type Surroundings } from './command-files.ts';
import { restrictsInvocation, restrictsLine } from './command-restrictions.ts';
import { allowsInvocation, isExactly, ruleForInvocation, spell } from './command-rules.ts';
import { expandWords, gitMayRunPrograms, under } from './disk.ts';
import type { Assessment, Finding } from './findings.ts';
import { spellingsOf } from './path-judge.ts';
import { namesTool, restrictionOn } from './rule-book.ts';
import { gitDirectory } from './shell/git.ts';
import { irreversibleEffect } from './shell/irreversible.ts';
import { effectsOf } from './shell/programs.ts';
import { parseScript, type Directories, type Invocation } from './shell/script.ts';
import { literal, programName, type Word } from './shell/words.ts';

interface Circumstances extends Surroundings {
  settings: Settings;
  rules: Rules;
}

const MAX_APPROVED_LENGTH = 10_000;

/** Judges one command line: each program in it, and each file that they are known to reach. */
export class CommandJudge {
  private readonly circumstances: Circumstances;
  private readonly assessment: Assessment = { findings: [], irreversible: [] };

  constructor(circumstances: Circumstances) {
    this.circumstances = circumstances;
  }

  async bash(command: string, cwd: string): Promise<Assessment> {
    const { invocations, redirects, unclear } = await parseScript(
      command,
      cwd,
      this.circumstances.settings.home,
    );
    const allowedWhole = this.allows((specifier) => isExactly(specifier, command));
    this.restrict(command, (specifier) => restrictsLine(specifier, command) || (unclear && 'maybe'));
    if (unclear) {
      this.note(this.circumstances.paths.possibleRestriction(['Edit', 'Read']));
    }
    if ((unclear || command.length > MAX_APPROVED_LENGTH) && !allowedWhole) {
      this.note({ weight: 'routine', reason: t('This command is too intricate to check.') });
    }
    for (const invocation of invocations) await this.invocation(invocation, allowedWhole);
    for (const { target, writes, directories } of redirects) {
      const files = new CommandFiles(
        this.circumstances,
        this.assessment,
        directories,
        !writes && allowedWhole,
      );
      await files.judge({ path: target, kind: writes ? 'write' : 'read' });
    }
    return this.assessment;
  }

  /** PowerShell is not parsed, so nothing approves it in advance. Rules are tried on each statement's words. */
  powershell(command: string): Assessment {
    for (const statement of command.split(/[;|&\n(){}]+/)) {
      const words = statement
        .trim()
        .split(/\s+/)
        .map((word) => literal(word.replace(/["'`]/g, '')));
      const invocation: Invocation = { words, directories: [], assignments: [], approval: 'exact' };
      this.restrict(statement, (specifier) => restrictsInvocation(specifier, invocation));
      this.assessment.irreversible.push(...[irreversibleEffect(words) ?? []].flat());
    }
    this.note({ weight: 'firm', reason: t('PowerShell commands always ask.') });
    return this.assessment;
  }

  private async invocation(invocation: Invocation, allowedWhole: boolean): Promise<void> {
    const { directories, approval, assignments } = invocation;
    this.restrict(`\`${spell(invocation)}\``, (specifier) => restrictsInvocation(specifier, invocation));
    const words = await expandWords(invocation.words, directories);
    const effects = effectsOf(words);
    const effect = irreversibleEffect(words);
    if (effect) this.assessment.irreversible.push(effect);

    const plain = approval === 'rule' && assignments.length === 0;
    const looks = plain && effects?.changes === 'nothing' && !this.mayRunPrograms(words, directories);
    const edits =
      plain &&
      effects?.changes === 'files' &&
      this.circumstances.mode !== 'default' &&
      this.circumstances.mode !== 'dontAsk';
    const allowed = allowedWhole || this.allows((specifier) => allowsInvocation(specifier, invocation));
    if (approval !== 'none' && !looks && !edits && !allowed) {
      const rule = this.circumstances.mode === 'plan' ? undefined : ruleForInvocation(invocation);
      const shown = spell(invocation)
        .replace(/^: /, '')
        .replace(/(?<=^.{80}).+|\n.*/s, '…');
      this.note({ weight: 'routine', reason: t('No rule allows {0}.', shown), rule });
    }
    const files = new CommandFiles(
      this.circumstances,
      this.assessment,
      directories,
      allowed || !(looks || edits),
    );
    for (const use of effects?.uses ?? []) await files.judge(use);
    if (!effects || effects.changes === 'anything') for (const word of words.slice(1)) files.mentioned(word);
  }

  private mayRunPrograms(words: Word[], directories: Directories): boolean {
    if (programName(words[0]) !== 'git') return false;
    const step = gitDirectory(words.slice(1));
    return directories.some(
      (from) =>
        from === undefined ||
        spellingsOf(under(from, step)).some((folder) =>
          gitMayRunPrograms(folder, this.circumstances.settings.trusted),
        ),
    );
  }

  private allows(matches: (specifier: string) => boolean): boolean {
    // A rule was written for ordinary work; in plan mode it says nothing about whether a command only looks.
    if (this.circumstances.mode === 'plan') return false;
    return this.circumstances.rules.allow.some(
      ({ tool, specifier }) => tool === 'Bash' && (specifier === undefined || matches(specifier)),
    );
  }

  private restrict(subject: string, matches: (specifier: string) => boolean | 'maybe'): void {
    this.note(
      restrictionOn(
        this.circumstances.rules,
        subject,
        (rule) =>
          (namesTool(rule, 'Bash', true) || rule.tool === 'PowerShell') &&
          rule.specifier !== undefined &&
          matches(rule.specifier),
      ),
    );
  }

  private note(finding: Finding | undefined): void {
    if (finding) this.assessment.findings.push(finding);
  }
}
