import { existsSync } from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import type { Rules } from '../customize/rules.ts';
import type { Settings } from '../customize/settings.ts';
import type { PermissionMode } from '../protocol/interaction.ts';
import {
  allowsInvocation,
  isExactly,
  restrictsInvocation,
  ruleForInvocation,
  spell,
} from './command-rules.ts';
import { expandGlob, filesBelow, gitMayRunPrograms, ignoredBy, under } from './disk.ts';
import type { Assessment, Finding } from './findings.ts';
import { isDirectory, spellingsOf, type PathJudge } from './path-judge.ts';
import { namesTool, restrictionOn } from './rule-book.ts';
import { gitDirectory } from './shell/git.ts';
import { isStandardDevice } from './shell/index.ts';
import { irreversibleEffect } from './shell/irreversible.ts';
import { effectsOf, type FileUse } from './shell/programs.ts';
import { parseScript, type Directories, type Invocation } from './shell/script.ts';
import { literal, programName, UNKNOWN_WORD, type Word } from './shell/words.ts';

interface Court {
  settings: Settings;
  rules: Rules;
  paths: PathJudge;
  mode: PermissionMode;
}

/** Judges one command line: each program in it, and each file that they are known to reach. */
export class CommandJudge {
  private readonly court: Court;
  private readonly findings: Finding[] = [];
  private readonly irreversible: string[] = [];

  constructor(court: Court) {
    this.court = court;
  }

  async bash(command: string, cwd: string): Promise<Assessment> {
    const { invocations, redirects, unclear } = await parseScript(command, cwd, this.court.settings.home);
    const allowedWhole = this.allows((specifier) => isExactly(specifier, command));
    this.restrict(command, (specifier) => isExactly(specifier, command) || (unclear && 'maybe'));
    if (unclear) {
      this.note(this.court.paths.possibleRestriction(['Edit', 'Read']));
      if (!allowedWhole)
        this.note({ weight: 'routine', reason: t('This command is too intricate to check.') });
    }
    for (const invocation of invocations) await this.invocation(invocation, allowedWhole);
    for (const { target, writes, directories } of redirects) {
      const approved = !writes && allowedWhole;
      await this.use({ path: target, kind: writes ? 'write' : 'read' }, directories, approved);
    }
    return { findings: this.findings, irreversible: this.irreversible };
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
      this.irreversible.push(...[irreversibleEffect(words) ?? []].flat());
    }
    this.note({ weight: 'firm', reason: t('PowerShell commands always ask.') });
    return { findings: this.findings, irreversible: this.irreversible };
  }

  private async invocation(invocation: Invocation, allowedWhole: boolean): Promise<void> {
    const { directories, approval, assignments } = invocation;
    this.restrict(`\`${spell(invocation)}\``, (specifier) => restrictsInvocation(specifier, invocation));
    const words = await expandWords(invocation.words, directories);
    const effects = effectsOf(words);
    const effect = irreversibleEffect(words);
    if (effect) this.irreversible.push(effect);

    const plain = approval === 'rule' && assignments.length === 0;
    const looks = plain && effects?.changes === 'nothing' && !this.mayRunPrograms(words, directories);
    const edits =
      plain && effects?.changes === 'files' && this.court.mode !== 'default' && this.court.mode !== 'dontAsk';
    const allowed = allowedWhole || this.allows((specifier) => allowsInvocation(specifier, invocation));
    if (approval !== 'none' && !looks && !edits && !allowed) {
      const rule = this.court.mode === 'plan' ? undefined : ruleForInvocation(invocation);
      const shown = spell(invocation)
        .replace(/^: /, '')
        .replace(/(?<=^.{80}).+|\n.*/s, '…');
      this.note({ weight: 'routine', reason: t('No rule allows {0}.', shown), rule });
    }
    // Once the command itself is approved, or asked about, only what is special about its files is left to judge.
    const approved = allowed || !(looks || edits);
    for (const use of effects?.uses ?? []) await this.use(use, directories, approved);
    if (!effects) this.mentions(words.slice(1), directories);
  }

  private async use(use: FileUse, directories: Directories, approved: boolean): Promise<void> {
    if (isStandardDevice(use.path) || use.path.text === '-') return;
    const words = await expandWords([use.path], directories);
    const writes = use.kind === 'write' || use.kind === 'remove';
    for (const word of words) {
      const files = locate(word, directories, !writes);
      if (!files) this.unknownFile(use, approved);
      for (const file of files ?? []) await this.file(file, use, approved);
    }
  }

  private unknownFile({ kind, path: word }: FileUse, approved: boolean): void {
    const writes = kind === 'write' || kind === 'remove';
    if (kind !== 'list')
      this.note(this.court.paths.possibleRestriction(writes ? ['Edit', 'Read'] : ['Read']));
    // The names that xargs hands on came from a listing that was judged itself.
    if (approved || (kind === 'list' && word === UNKNOWN_WORD)) return;
    this.note({
      weight: 'routine',
      reason: t('Which file {0} means is known only when the command runs.', word.source),
    });
  }

  private async file(file: string, { kind, descent }: FileUse, approved: boolean): Promise<void> {
    const { paths, mode } = this.court;
    const reads = kind === 'read' || kind === 'list';
    const finding = reads ? paths.read(file, 'Read', kind) : paths.edit(file, 'Bash', mode);
    if (!approved || finding?.weight !== 'routine') this.note(finding);
    const top = path.resolve(file);
    if (!reads && paths.isUncovered(file)) this.irreversible.push(t('Checkpoints do not cover {0}.', top));
    else if (kind === 'remove' && existsSync(top) && ignoredBy(paths.roots, top)(path.dirname(top), true))
      this.lose(top, approved);
    if (
      !descent ||
      (finding && finding.weight !== 'routine' && finding.weight !== 'sensitive') ||
      !isDirectory(file)
    )
      return;
    if (paths.isOutside(spellingsOf(file)) && finding && mode !== 'bypassPermissions') return;

    const { files, complete } = await filesBelow(top, descent, paths.roots);
    if (!complete) this.unknownFile({ kind, path: literal(path.join(paths.show(top), '**')) }, approved);
    const isIgnored = ignoredBy(paths.roots, top);
    const lost = kind === 'remove' && files.find((inner) => isIgnored(path.dirname(inner), true));
    if (lost) this.lose(isIgnored(top, true) ? top : path.dirname(lost), approved);
    for (const inner of files) {
      // Dependencies ship sample keys and editor settings, which are not the user's.
      const found = /[\\/]node_modules[\\/]/.test(inner.slice(top.length - 'node_modules/'.length))
        ? paths.restriction([inner], reads ? ['Read'] : ['Edit', 'Read'], paths.show(inner))
        : reads
          ? paths.mayRead(inner)
            ? undefined
            : paths.read(inner)
          : paths.edit(inner, 'Bash', mode);
      if (found && found.weight !== 'routine')
        this.note({
          ...found,
          rule: undefined,
          reason:
            found.weight === 'denied' && reads
              ? `${found.reason} The Grep tool leaves such files out.`
              : found.reason,
        });
      if (found?.weight === 'denied') return;
    }
  }

  private lose(file: string, approved: boolean): void {
    const reason = t('{0} is ignored by Git, so checkpoints do not hold it.', this.court.paths.show(file));
    this.irreversible.push(reason);
    if (!approved) this.note({ weight: 'routine', reason });
  }

  /** What an unknown program does with a file cannot be told, but naming a restricted one is reason to ask. */
  private mentions(words: Word[], directories: Directories): void {
    const { paths } = this.court;
    for (const word of words) {
      const files =
        locate(
          { ...word, text: word.text.replace(/^[^=\s]*=|^-\w/, '').replace(/^@/, '') },
          directories,
          true,
        ) ?? [];
      for (const file of files.filter((each) => existsSync(each))) {
        const found = paths.restriction(spellingsOf(file), ['Read'], '');
        if (found)
          this.note({
            weight: 'firm',
            reason: t('The command names {0}, which a rule restricts.', paths.show(file)),
          });
      }
    }
  }

  private mayRunPrograms(words: Word[], directories: Directories): boolean {
    if (programName(words[0]) !== 'git') return false;
    const step = gitDirectory(words.slice(1));
    return directories.some(
      (from) =>
        from === undefined ||
        spellingsOf(under(from, step)).some((folder) =>
          gitMayRunPrograms(folder, this.court.settings.trusted),
        ),
    );
  }

  private allows(matches: (specifier: string) => boolean): boolean {
    // A rule was written for ordinary work; in plan mode it says nothing about whether a command only looks.
    if (this.court.mode === 'plan') return false;
    return this.court.rules.allow.some(
      ({ tool, specifier }) => tool === 'Bash' && (specifier === undefined || matches(specifier)),
    );
  }

  private restrict(subject: string, matches: (specifier: string) => boolean | 'maybe'): void {
    this.note(
      restrictionOn(
        this.court.rules,
        subject,
        (rule) =>
          (namesTool(rule, 'Bash', true) || rule.tool === 'PowerShell') &&
          rule.specifier !== undefined &&
          matches(rule.specifier),
      ),
    );
  }

  private note(finding: Finding | undefined): void {
    if (finding) this.findings.push(finding);
  }
}

async function expandWords(words: Word[], directories: Directories): Promise<Word[]> {
  const expanded: Word[] = [];
  for (const word of words) {
    const { glob } = word;
    if (glob === undefined || word.dynamic) {
      expanded.push(word);
      continue;
    }
    const lists = await Promise.all(
      directories.map(async (folder) => (folder === undefined ? undefined : expandGlob(glob, folder))),
    );
    const names = [...new Set(lists.flatMap((list) => list ?? []))].toSorted();
    if (lists.includes(undefined)) expanded.push({ ...word, dynamic: true });
    else for (const name of names.length > 0 ? names : [word.text]) expanded.push(literal(name));
  }
  return expanded;
}

/** The files that a word may name, or nothing if that cannot be told. */
function locate(word: Word, directories: Directories, mustExist: boolean): string[] | undefined {
  if (word.dynamic) return undefined;
  const name = process.platform === 'win32' ? word.text.replace(/^\/([a-z])(\/|$)/i, '$1:/') : word.text;
  if (path.isAbsolute(name)) return [name];
  const files = directories.flatMap((folder) => (folder === undefined ? [] : under(folder, name)));
  if (files.length < directories.length) return undefined;
  const present = mustExist && files.length > 1 ? files.filter((file) => existsSync(file)) : [];
  return present.length > 0 ? present : files;
}
