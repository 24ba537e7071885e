import { existsSync } from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { realTarget } from '../customize/real-target.ts';
import type { PermissionMode } from '../protocol/interaction.ts';
import type { Coverage } from './coverage.ts';
import { ALL_FILES, expandWords, filesBelow, isDirectory, locate, under } from './disk.ts';
import type { Assessment, Finding } from './findings.ts';
import { spellingsOf, type PathJudge } from './path-judge.ts';
import { isStandardDevice } from './shell/index.ts';
import type { Descent, FileUse } from './shell/program.ts';
import type { Directories } from './shell/script.ts';
import { UNKNOWN_WORD, type Word } from './shell/words.ts';

export interface Surroundings {
  paths: PathJudge;
  coverage: Coverage;
  mode: PermissionMode;
}

type Kind = FileUse['kind'];

const changes = (kind: Kind) => kind === 'write' || kind === 'remove';

/** Judges the files that one program or redirect reaches, as if the file tools had asked for them. */
export class CommandFiles {
  private readonly paths: PathJudge;
  private readonly coverage: Coverage;
  private readonly mode: PermissionMode;
  private readonly assessment: Assessment;
  private readonly directories: Directories;
  /** The command itself is approved or asked about, so only what is special about a file is left to judge. */
  private readonly settled: boolean;

  constructor(
    { paths, coverage, mode }: Surroundings,
    assessment: Assessment,
    directories: Directories,
    settled: boolean,
  ) {
    this.paths = paths;
    this.coverage = coverage;
    this.mode = mode;
    this.assessment = assessment;
    this.directories = directories;
    this.settled = settled;
  }

  async judge(use: FileUse): Promise<void> {
    if (isStandardDevice(use.path) || use.path.text === '-') return;
    const targets = (use.copiedTo && locate(use.copiedTo, this.directories, false)) ?? [];
    for (const word of await this.valuesOf(use.path)) {
      const files = locate(word, this.directories, !changes(use.kind));
      // The names that xargs hands on came from a listing that was judged itself.
      if (!files && !(use.kind === 'list' && word === UNKNOWN_WORD))
        this.unknown(use.kind, t('Some of the files that it reaches are known only when it runs.'));
      for (const file of files ?? []) {
        const copies = targets.map((target) =>
          isDirectory(target) ? under(target, path.basename(file)) : target,
        );
        for (const copy of copies) this.file(copy, 'write');
        const finding = this.file(file, use.kind);
        // Once a folder as a whole is in question, there is no need to walk it.
        const isInQuestion =
          finding !== undefined &&
          finding.weight !== 'routine' &&
          (finding.weight !== 'sensitive' || this.mode !== 'bypassPermissions');
        if (use.descent && !isInQuestion && isDirectory(file))
          await this.folder(path.resolve(file), use.kind, use.descent, copies);
      }
    }
  }

  /** What an unknown program does with a file cannot be told, but naming a restricted one is reason to ask. */
  mentioned(word: Word): void {
    const text = word.text.replace(/^[^=\s]*=|^-\w/, '').replace(/^@/, '');
    for (const file of locate({ ...word, text }, this.directories, true) ?? []) {
      if (existsSync(file) && this.paths.restriction(spellingsOf(file), ['Read'], '')) {
        this.note({
          weight: 'firm',
          reason: t('The command names {0}, which a rule restricts.', this.paths.show(file)),
        });
      }
    }
  }

  private async valuesOf(word: Word): Promise<Word[]> {
    const values = word.oneOf && (await expandWords(word.oneOf, this.directories));
    // The shell or the program would make more of these than a name.
    const areNames = values?.every(({ text }) => !/^-|[\s*?[]/.test(text));
    return values && areNames ? values : expandWords([word], this.directories);
  }

  private file(file: string, kind: Kind): Finding | undefined {
    const finding = this.findingFor(file, kind);
    this.note(finding);
    if (!changes(kind)) return finding;
    if (this.isLost(file, kind)) this.loses(file, kind);
    else if (this.paths.isUncovered(file)) this.warn(file);
    return finding;
  }

  private async folder(top: string, kind: Kind, descent: Descent, copies: string[]): Promise<void> {
    const { files, complete } = await filesBelow(top, descent, this.paths.roots);
    if (!complete) this.unknown(kind, t('{0} holds too many files to check.', this.paths.show(top)));
    const copiesOf = (file: string) => copies.map((copy) => under(copy, path.relative(top, file)));
    if (kind === 'remove' && !this.isLost(top, kind)) {
      const parts = files.map((file) => (path.basename(file) === ALL_FILES ? path.dirname(file) : file));
      this.losesAny(parts, kind);
    }
    this.losesAny(files.flatMap(copiesOf), 'write');
    for (const file of files) {
      const written = copiesOf(file).map((copy) => this.findingFor(copy, 'write'));
      for (const finding of [this.findingFor(file, kind), ...written]) {
        if (!finding || finding.weight === 'routine') continue;
        const advice =
          finding.weight === 'denied' && kind === 'read' ? ' The Grep tool leaves such files out.' : '';
        this.note({ weight: finding.weight, reason: finding.reason + advice });
        if (finding.weight === 'denied') return;
      }
    }
  }

  private findingFor(file: string, kind: Kind): Finding | undefined {
    return kind === 'read' || kind === 'list'
      ? this.paths.read(file, 'Read', kind)
      : this.paths.edit(file, 'Bash', this.mode);
  }

  private unknown(kind: Kind, reason: string): void {
    if (kind !== 'list')
      this.note(this.paths.possibleRestriction(changes(kind) ? ['Edit', 'Read'] : ['Read']));
    this.note({
      weight: 'routine',
      reason,
    });
  }

  /** Whether the change destroys something that a rewind could not bring back. */
  private isLost(file: string, kind: Kind): boolean {
    return kind === 'remove'
      ? this.coverage.lacks(file)
      : !isDirectory(file) && this.coverage.lacks(realTarget(file));
  }

  private warn(file: string): string {
    const warning = t('Checkpoints do not cover {0}.', this.paths.show(file));
    this.assessment.irreversible.push(warning);
    return warning;
  }

  private losesAny(files: string[], kind: Kind): void {
    const lost = files.find((file) => this.isLost(file, kind));
    if (lost) this.loses(lost, kind);
  }

  private loses(file: string, kind: Kind): void {
    const reason = this.warn(file);
    // Edits are accepted because they can be rewound. This one needs a rule, as in the default mode.
    const finding =
      kind === 'write' ? this.paths.edit(file, 'Bash', 'default') : { weight: 'routine' as const };
    if (finding?.weight === 'routine') this.note({ ...finding, reason });
  }

  private note(finding: Finding | undefined): void {
    if (finding && !(this.settled && finding.weight === 'routine')) this.assessment.findings.push(finding);
  }
}
