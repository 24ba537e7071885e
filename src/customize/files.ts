// Reading the files that people write to customize the agent. What is missing is no problem; what is wrong is.
import { readdirSync, readFileSync, realpathSync, statSync, type Stats } from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { hasCode, messageOf, UserError } from '../platform/errors.ts';
import { decodeText } from '../text/encoding.ts';

const MEGABYTE = 1024 * 1024;

function statIfPresent(file: string): Stats | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR', 'ENAMETOOLONG')) return undefined;
    throw error;
  }
}

/** The text with LF line ends, or nothing if there is no such file. Throws if it cannot be read. */
export function readText(file: string, maxMegabytes = 1): string | undefined {
  const stats = statIfPresent(file);
  if (!stats) return undefined;
  if (!stats.isFile()) throw new UserError(t('It is not a regular file.'));
  if (stats.size > maxMegabytes * MEGABYTE) throw new UserError(t('It is larger than {0} MB.', maxMegabytes));
  const decoded = decodeText(readFileSync(file));
  if (!decoded) throw new UserError(t('It is not a text file.'));
  return decoded.text.replace(/\r\n?/g, '\n');
}

/** Runs `read`, and turns its failure into a problem that names the file. */
export function reporting<T>(file: string, problems: string[], read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    problems.push(`${file}: ${messageOf(error)}`);
    return undefined;
  }
}

/** The full paths of a folder's entries, sorted. */
export function entriesOf(directory: string, problems: string[]): string[] {
  const names = reporting(directory, problems, () =>
    statIfPresent(directory)?.isDirectory() ? readdirSync(directory) : [],
  );
  return (names ?? []).toSorted().map((name) => path.join(directory, name));
}

/** The Markdown files at any depth, or the one file named. Links are followed, each folder once. */
export function markdownFilesIn(directory: string, problems: string[], seen = new Set<string>()): string[] {
  if (/\.md$/i.test(directory)) return [directory];
  const entries = entriesOf(directory, problems);
  if (entries.length === 0) return [];
  const real = realpathSync(directory);
  // A link to a large tree must not hold up every turn.
  if (seen.has(real) || seen.size >= 200) return [];
  seen.add(real);
  return entries.flatMap((entry) => markdownFilesIn(entry, problems, seen));
}
