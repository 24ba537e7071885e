import path from 'node:path';
import ignore from 'ignore';
import { realTarget } from './real-target.ts';
import type { Rule } from './rules.ts';

const FOLDS_CASE = process.platform === 'darwin' || process.platform === 'win32';

/**
 * Compiles the gitignore-style path of a Read or Edit rule. A rule that `restricts` is read widely, and one
 * that allows narrowly.
 */
export function pathPattern(
  { specifier, base }: Rule,
  { roots, home }: { roots: readonly string[]; home: string },
  restricts: boolean,
): (file: string) => boolean {
  if (specifier === undefined) return () => true;
  const written =
    process.platform === 'win32' && !specifier.includes('/') ? specifier.replaceAll('\\', '/') : specifier;
  const text = written.replace(/^([a-z]):\//i, '//$1/').replace(/(?<=[^/])\/$/, '');
  const segments = text
    .replace(/^(\/\/|~\/?|\/|\.\/)/, '')
    .split('/')
    .filter((part) => part !== '' && part !== '.');

  let starts = roots;
  if (text.startsWith('//')) starts = [process.platform === 'win32' ? `${segments.shift()}:\\` : '/'];
  else if (text.startsWith('~')) starts = [home];
  // People write an absolute path with one slash too, and a restriction must not silently miss.
  else if (text.startsWith('/')) starts = restricts ? [base, path.parse(base).root] : [base];

  const isRelative = starts === roots && segments[0] !== '..';
  const isBare = segments.length === 1 && (restricts || !text.startsWith('./'));
  const floats = isRelative && (isBare || (restricts && segments.length === 2 && segments[1] === '**'));
  const globFrom = segments.findIndex((part) => /[*?[\\]/.test(part));
  const fixed = segments.slice(0, globFrom < 0 ? undefined : globFrom);
  const rest = segments.slice(fixed.length);

  const folders = starts.flatMap((start) => {
    const spellings = [path.join(start, ...fixed), path.join(realTarget(start), ...fixed)];
    // A link inside the workspace must not stretch an allow rule to wherever it points.
    return restricts || (!isRelative && starts[0] !== base)
      ? [...spellings, realTarget(path.join(start, ...fixed))]
      : spellings;
  });
  const matchers = [below(folders, rest)];
  if (floats)
    matchers.push(
      below(
        starts.flatMap((start) => [start, realTarget(start)]),
        ['**', ...segments],
      ),
    );
  // Brackets are far more often part of a name, as in `app/[id]`, than a character class.
  if (restricts && text.includes('['))
    matchers.push(
      below(
        folders,
        rest.map((part) => part.replace(/[[\]]/g, '\\$&')),
      ),
    );
  return (file) => matchers.some((matches) => matches(file));
}

function below(folders: readonly string[], segments: string[]): (file: string) => boolean {
  // A pattern that names a folder covers what is in it, so `x/**` can stand for the folder as well.
  const pattern = (segments.at(-1) === '**' ? segments.slice(0, -1) : segments).join('/');
  const matcher = ignore({ ignorecase: FOLDS_CASE, allowRelativePaths: true }).add(`/${pattern}`);
  const fold = (text: string) => (FOLDS_CASE ? text.toLowerCase().normalize() : text);
  const distinct = [...new Set(folders.map(fold))];
  return (given) => {
    const file = fold(given);
    return distinct.some((folder) => {
      const prefix = folder.endsWith(path.sep) ? folder : folder + path.sep;
      if (pattern === '' || pattern === '**') return file === folder || file.startsWith(prefix);
      return (
        file.length > prefix.length &&
        file.startsWith(prefix) &&
        matcher.ignores(file.slice(prefix.length).replaceAll(path.sep, '/'))
      );
    });
  };
}
