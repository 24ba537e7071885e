// Looking at the disk to learn which files a command would reach.
import { existsSync, readFileSync, statSync, type Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import ignore from 'ignore';
import picomatch from 'picomatch';
import { isInside } from '../platform/paths.ts';
import type { Descent } from './shell/program.ts';
import type { Directories } from './shell/script.ts';
import { literal, type Word } from './shell/words.ts';

/** The one name that stands for the files of a folder that is judged as a whole. */
export const ALL_FILES = '*';
const MAX_ENTRIES = 50_000;
const GLOB_OPTIONS = { nobrace: true, noextglob: true, noglobstar: true, nonegate: true, posix: true };

export const isDirectory = (file: string) => existsSync(file) && statSync(file).isDirectory();

/** A folder that cannot be listed is closed to the command too. */
const entriesIn = (folder: string): Promise<Dirent[]> =>
  readdir(folder, { withFileTypes: true }).catch(() => []);

/** `..` is kept, because after a link it does not mean what it looks like. */
export const under = (folder: string, name: string) =>
  path.isAbsolute(name) ? name : `${folder}${path.sep}${name}`;

/** The names that the shell would put in place of a pattern, or nothing if they are too many. */
async function expandGlob(glob: string, folder: string): Promise<string[] | undefined> {
  let prefixes = [''];
  for (const segment of glob.split('/')) {
    if (!/[*?[]/.test(segment.replace(/\\./g, ''))) {
      prefixes = prefixes.map((prefix) => `${prefix}${segment.replace(/\\(.)/g, '$1')}/`);
      continue;
    }
    const matches = picomatch(
      segment.replace(/\\.|[()|+@]/g, (mark) => (mark.length > 1 ? mark : `\\${mark}`)),
      { ...GLOB_OPTIONS, dot: true },
    );
    const found: string[] = [];
    for (const prefix of prefixes) {
      const names = (await entriesIn(under(folder, prefix))).map((entry) => entry.name);
      for (const name of names)
        if ((!name.startsWith('.') || segment.startsWith('.')) && matches(name))
          found.push(`${prefix}${name}/`);
      if (found.length > MAX_ENTRIES) return undefined;
    }
    prefixes = found;
  }
  return prefixes.map((prefix) => prefix.slice(0, -1)).filter((name) => existsSync(under(folder, name)));
}

/** Whether the `.gitignore` of the workspace folder ignores a path. */
function ignoredBy(roots: readonly string[], inside: string): (file: string, directory: boolean) => boolean {
  const root = roots.find((candidate) => isInside(candidate, inside));
  const list = root === undefined ? '' : path.join(root, '.gitignore');
  if (root === undefined || !existsSync(list) || isDirectory(list)) return () => false;
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(readFileSync(list, 'utf8'));
  return (file, directory) =>
    file !== root &&
    matcher.ignores(path.relative(root, file).split(path.sep).join('/') + (directory ? '/' : ''));
}

/** The files that a program reaches going down a folder, nearest first. `complete` is false if they are too many. */
export async function filesBelow(
  top: string,
  descent: Descent,
  roots: readonly string[],
): Promise<{ files: string[]; complete: boolean }> {
  const matcher = (globs: string[] = []) => picomatch(globs.filter(Boolean), { dot: true, nonegate: true });
  const [isWanted, isExcepted, isExceptedFolder] = [
    matcher(descent.only),
    matcher(descent.except),
    matcher(descent.exceptFolders),
  ];
  // Outside a repository, search tools do not heed `.gitignore`.
  const inRepository = roots.some((root) => isInside(root, top) && existsSync(path.join(root, '.git')));
  const isIgnored = descent.skipsIgnored && inRepository ? ignoredBy(roots, top) : undefined;
  const skipsIgnored = isIgnored !== undefined && !isIgnored(top, true);
  const files: string[] = [];
  const folders = [top];
  for (const folder of folders) {
    // Dependencies are many, and the sample keys that they ship are not the user's.
    if (path.basename(folder) === 'node_modules') {
      files.push(path.join(folder, ALL_FILES));
      continue;
    }
    for (const entry of await entriesIn(folder)) {
      const file = path.join(folder, entry.name);
      if (
        (descent.skipsHidden && entry.name.startsWith('.')) ||
        (skipsIgnored && isIgnored(file, entry.isDirectory()))
      )
        continue;
      if (!entry.isDirectory()) {
        if (!isExcepted(entry.name) && (!descent.only?.length || isWanted(entry.name))) files.push(file);
      } else if (entry.name === '.git') files.push(file);
      else if (!isExceptedFolder(entry.name)) folders.push(file);
    }
    if (files.length + folders.length > MAX_ENTRIES) return { files, complete: false };
  }
  return { files, complete: true };
}

/**
 * Even `git status` runs the programs that a repository's configuration names. A clone brings no configuration,
 * but an unpacked archive does, and so does a bare repository that was checked in.
 */
export function gitMayRunPrograms(start: string, trusted: boolean): boolean {
  for (let folder = start; ; folder = path.dirname(folder)) {
    const dotGit = path.join(folder, '.git');
    if (existsSync(dotGit)) {
      const config = path.join(dotGit, 'config');
      if (trusted) return false;
      if (!existsSync(config) || isDirectory(config) || existsSync(path.join(dotGit, 'commondir')))
        return true;
      return (
        existsSync(path.join(dotGit, 'hooks', 'post-index-change')) ||
        /fsmonitor|hookspath|external|textconv|command|program|promisor|partialclone|worktreeconfig|\[\s*(filter|include)/i.test(
          readFileSync(config, 'utf8'),
        )
      );
    }
    if (
      existsSync(path.join(folder, 'HEAD')) &&
      ['objects', 'commondir'].some((name) => existsSync(path.join(folder, name)))
    )
      return true;
    if (folder === path.dirname(folder)) return false;
  }
}

/** Puts names in place of wildcards. */
export async function expandWords(words: Word[], directories: Directories): Promise<Word[]> {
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
export function locate(word: Word, directories: Directories, mustExist: boolean): string[] | undefined {
  if (word.dynamic) return undefined;
  const name = process.platform === 'win32' ? word.text.replace(/^\/([a-z])(\/|$)/i, '$1:/') : word.text;
  if (path.isAbsolute(name)) return [name];
  const files = directories.flatMap((folder) => (folder === undefined ? [] : under(folder, name)));
  if (files.length < directories.length) return undefined;
  const present = mustExist && files.length > 1 ? files.filter((file) => existsSync(file)) : [];
  return present.length > 0 ? present : files;
}
