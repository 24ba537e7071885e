import path from 'node:path';
import { t } from '@vscode/l10n';
import type { JSONPath } from 'jsonc-parser';
import type { z } from 'zod';
import type { Approvals } from './approvals.ts';
import { JsonFile, type Scope } from './config-file.ts';
import { entriesOf } from './files.ts';
import type { SettingsGate } from './settings-gate.ts';

export interface Places {
  root: string;
  home: string;
  /** `~/.claude` */
  userDirectory: string;
  managedDirectory: string;
  /** Mulligan's own, where approvals are kept. */
  dataDirectory: string;
}

export const isFromRepository = (scope: Scope) => scope === 'project' || scope === 'local';

export const localSettingsPath = (root: string) => path.join(root, '.claude', 'settings.local.json');

/** The settings files of one workspace, and what each loader needs beside them. */
export class Sources {
  readonly places: Places;
  readonly trusted: boolean;
  readonly approvals: Approvals;
  readonly problems: string[];
  /** Strongest first. */
  readonly files: JsonFile[];

  constructor(
    places: Places,
    trusted: boolean,
    approvals: Approvals,
    problems: string[],
    gate?: SettingsGate,
  ) {
    this.places = places;
    this.trusted = trusted;
    this.approvals = approvals;
    this.problems = problems;
    const { root, userDirectory, managedDirectory } = places;
    const dropIns = entriesOf(path.join(managedDirectory, 'managed-settings.d'), problems);
    const managed = [
      path.join(managedDirectory, 'managed-settings.json'),
      ...dropIns.filter((file) => /(^|[\\/])[^.\\/][^\\/]*\.json$/.test(file)),
    ];
    const paths = new Map<string, Scope>([
      ...managed.toReversed().map((file) => [file, 'managed'] as const),
      [localSettingsPath(root), 'local'],
      // When the workspace is the home folder these two are one file, and it is the user's.
      [path.join(root, '.claude', 'settings.json'), 'project'],
      [path.join(userDirectory, 'settings.json'), 'user'],
    ]);
    this.files = [...paths].flatMap(([file, scope]) => JsonFile.read(file, scope, problems, { gate }) ?? []);
  }

  /** The files that may widen access: a broken one grants nothing. */
  get sound(): JsonFile[] {
    return this.files.filter((file) => !file.broken);
  }

  /** The sound files of the user and the administrator. */
  get own(): JsonFile[] {
    return this.sound.filter(({ scope }) => !isFromRepository(scope));
  }

  /** A list merged over the files, or nothing if none has it. */
  list<T>(at: JSONPath, item: z.ZodType<T>, files = this.files): T[] | undefined {
    const having = files.filter((file) => file.raw(at) !== undefined);
    return having.length > 0 ? having.flatMap((file) => file.items(at, item)) : undefined;
  }

  /** A repository may set such a list, but not add to one that the user or an administrator set. */
  allowList<T>(at: JSONPath, item: z.ZodType<T>): T[] | undefined {
    const files = this.files.filter(({ scope }) => !isFromRepository(scope));
    return this.list(at, item, files) ?? this.list(at, item);
  }

  /** Whether any of the files turns a restriction on. No other file can turn it off. */
  restricts(at: JSONPath, scope?: Scope): boolean {
    return this.files.some((file) => (scope ?? file.scope) === file.scope && Boolean(file.raw(at)));
  }

  /** Whether managed settings let only plugins and administrators supply these. */
  isPluginOnly(surface: 'skills' | 'agents' | 'hooks' | 'mcp'): boolean {
    return this.files.some((file) => {
      const value = file.scope === 'managed' && file.raw(['strictPluginOnlyCustomization']);
      return Array.isArray(value) ? value.includes(surface) : Boolean(value);
    });
  }

  /** Whether something that widens access may take effect. What a repository asks for needs approval. */
  admit(scope: Scope, id: string, description: string): boolean {
    return !isFromRepository(scope) || this.approvals.admit(id, description);
  }

  expandPath(file: string): string {
    return path.resolve(
      this.places.root,
      file.replace(/^~(?=[\\/]|$)/, () => this.places.home),
    );
  }

  reportSandbox(): void {
    for (const file of this.files.filter((each) => each.raw(['sandbox', 'enabled']) === true)) {
      file.report(
        ['sandbox'],
        t(
          'Mulligan has no sandbox. Commands run with your full rights, and none is approved on the strength of this setting.',
        ),
      );
    }
  }
}
