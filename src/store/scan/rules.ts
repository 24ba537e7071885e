import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { readSettingsFile, tryLstat } from '../disk.ts';
import { repositoryOf } from '../git.ts';
import { ancestorsOf, isWithin, prefixOf } from '../states.ts';

export const IGNORE_FILE = '.gitignore';

const VERSION_CONTROL = new Set(['.git', '.hg', '.svn', '.jj', '.bzr', '.sl', '.pijul', '_darcs']);
const TEMPORARY = /^\.mulligan-[0-9a-f]{16}-\d+\.tmp$/;

export const FOLDS_CASE = process.platform !== 'linux';
const MATCHING = { ignorecase: FOLDS_CASE, allowRelativePaths: true };
const REMEMBERED_PATHS = 500;

/** Ignored unless a `.gitignore` says otherwise. */
const DEPENDENCIES = [
  'node_modules/',
  'bower_components/',
  'jspm_packages/',
  '.pnpm-store/',
  '.venv/',
  'venv/',
  '__pycache__/',
  '.tox/',
  '.mypy_cache/',
  '.pytest_cache/',
  '.ruff_cache/',
  '.gradle/',
  '.terraform/',
  '.dart_tool/',
].join('\n');

/** `ignored` files are covered if they are small text; `excluded` ones, by the user's setting, not at all. */
export type Verdict = 'covered' | 'ignored' | 'excluded';

export function temporaryName(token: string, index: number): string {
  return `.mulligan-${token}-${index}.tmp`;
}

export function isNeverCoveredName(name: string): boolean {
  return (
    name.length > 2 && /^[._]/.test(name) && (VERSION_CONTROL.has(name.toLowerCase()) || TEMPORARY.test(name))
  );
}

/** Version-control folders and the store itself. */
export function isNeverCovered(file: string, roots: string[], storeDirectory: string): boolean {
  const below = file.slice(rootOf(file, roots)?.length ?? 0);
  return isWithin([storeDirectory], file) || below.split(path.sep).some(isNeverCoveredName);
}

/** The innermost, where one root lies inside another. */
export function rootOf(file: string, roots: string[]): string | undefined {
  return roots.filter((root) => isWithin([root], file)).toSorted((a, b) => b.length - a.length)[0];
}

/** One file's patterns. They are compiled on first use, which a scan that meets no new name never comes to. */
class Patterns {
  readonly #prefix: string;
  readonly #text: string;
  readonly #foldersOnly: boolean;
  #matcher?: Ignore;
  #tests = 0;

  constructor(folder: string, text: string) {
    this.#prefix = prefixOf(folder);
    this.#text = text;
    this.#foldersOnly = !/[^/\s]\s*$/m.test(text);
  }

  #relative(file: string, isFolder: boolean): string {
    const relative = file.slice(this.#prefix.length);
    return (path.sep === '/' ? relative : relative.replaceAll(path.sep, '/')) + (isFolder ? '/' : '');
  }

  /** Nothing if no pattern speaks of it. */
  ignores(file: string, isFolder: boolean): boolean | undefined {
    if (this.#foldersOnly && !isFolder) return undefined;
    this.#matcher ??= ignore(MATCHING).add(this.#text);
    // A matcher remembers every path that it is shown. A copy shares its compiled patterns, and forgets.
    if (++this.#tests % REMEMBERED_PATHS === 0) this.#matcher = ignore(MATCHING).add(this.#matcher);
    const { ignored, unignored } = this.#matcher.test(this.#relative(file, isFolder));
    return ignored || unignored ? ignored : undefined;
  }

  /** A nearer file may bring back a folder that these patterns ignore; they must then not ignore all inside it. */
  entering(folder: string): Patterns {
    if (!this.ignores(folder, true)) return this;
    const literal = this.#relative(folder, true).replaceAll(/[\\*?[\]]/g, '\\$&');
    return new Patterns(this.#prefix, `${this.#text}\n!/${literal}`);
  }
}

/** What is ignored in one folder. */
export class Rules {
  /** Nearest first. */
  readonly #levels: Patterns[];
  readonly #excluded?: Patterns;

  private constructor(levels: Patterns[], excluded?: Patterns) {
    this.#levels = levels;
    this.#excluded = excluded;
  }

  /** The rules that reach a root from outside: the user's, and those of the repository that it is a part of. */
  static above(root: string, exclude: string[], readRules = readIgnoreFile): Rules {
    const excluded = exclude.length > 0 ? new Patterns(root, exclude.join('\n')) : undefined;
    const dependencies = new Patterns(root, DEPENDENCIES);
    const outer = outerIgnoreFiles(root, readRules).map(({ folder, text }) => new Patterns(folder, text));
    // Whoever opens an ignored folder as a workspace wants it covered.
    const rootIgnored = outer.some((level) => level.ignores(root, true));
    return new Rules([...(rootIgnored ? [] : outer), dependencies], excluded);
  }

  /** The rules inside `folder`, which is covered. As in git, a nested repository starts afresh. */
  inside(folder: string, text: string, repository: boolean): Rules {
    const inherited = repository ? [new Patterns(folder, DEPENDENCIES)] : this.#levels;
    return new Rules(text === '' ? inherited : [new Patterns(folder, text), ...inherited], this.#excluded);
  }

  entering(folder: string): Rules {
    return new Rules(
      this.#levels.map((level) => level.entering(folder)),
      this.#excluded,
    );
  }

  verdict(file: string, isFolder: boolean): Verdict {
    if (this.#excluded?.ignores(file, isFolder)) return 'excluded';
    for (const level of this.#levels) {
      const ignored = level.ignores(file, isFolder);
      if (ignored !== undefined) return ignored ? 'ignored' : 'covered';
    }
    return 'covered';
  }
}

/** Nearest first. */
export function outerIgnoreFiles(
  root: string,
  readRules = readIgnoreFile,
): { folder: string; text: string }[] {
  const repository = repositoryOf(root);
  if (repository === undefined) return [];
  const folders = [...ancestorsOf(root)].filter((folder) => isWithin([repository], folder));
  return folders.map((folder) => ({ folder, text: readRules(folder) }));
}

export function readIgnoreFile(folder: string): string {
  return readSettingsFile(path.join(folder, IGNORE_FILE));
}

/** Judges single paths, without a scan. A path in an ignored folder, or in no root, is `hidden`. */
export function pathJudge(roots: string[], exclude: string[], readRules = readIgnoreFile) {
  const known = new Map<string, Rules | undefined>();
  const rulesIn = (folder: string): Rules | undefined => {
    if (!known.has(folder)) {
      const outer = roots.includes(folder) ? Rules.above(folder, exclude, readRules) : entering(folder);
      known.set(folder, outer?.inside(folder, readRules(folder), !!tryLstat(path.join(folder, '.git'))));
    }
    return known.get(folder);
  };
  const entering = (folder: string): Rules | undefined => {
    const rules = isWithin(roots, folder) ? rulesIn(path.dirname(folder)) : undefined;
    return rules?.verdict(folder, true) === 'covered' ? rules.entering(folder) : undefined;
  };
  return (file: string, isFolder: boolean): Verdict | 'hidden' =>
    roots.includes(file) ? 'covered' : (rulesIn(path.dirname(file))?.verdict(file, isFolder) ?? 'hidden');
}
