import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { distance } from 'fastest-levenshtein';
import { hasCode } from '../../platform/errors.ts';
import { isInside } from '../../platform/paths.ts';
import { ripgrep } from '../search/ripgrep.ts';
import { ToolError, type ToolContext } from '../tool.ts';
import { pathForModel } from './paths.ts';

const MAX_MATCHES = 5;
const SEARCH_MS = 2000;

const comparable = (name: string) => name.normalize().toLowerCase();

function isNear(name: string, wanted: string): boolean {
  if (path.parse(name).name === path.parse(wanted).name) return true;
  return distance(name, wanted) <= Math.min(3, Math.ceil(wanted.length / 4));
}

/** Entries spelled like the first part of the path that is missing. */
async function misspelled(file: string): Promise<string[]> {
  const folder = path.dirname(file);
  try {
    const names = await readdir(folder);
    const wanted = comparable(path.basename(file));
    return names.filter((name) => isNear(comparable(name), wanted)).map((name) => path.join(folder, name));
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES')) throw error;
    return folder === file ? [] : misspelled(folder);
  }
}

/** Files of the same name in other folders of the workspace. */
async function misplaced(file: string, context: ToolContext): Promise<string[]> {
  const root = context.roots.find((candidate) => isInside(candidate, file)) ?? context.roots[0];
  if (root === undefined) return [];
  const { text } = await ripgrep(['--files'], root, context, SEARCH_MS);
  const ending = path.sep + path.basename(file).toLowerCase();
  const found = text.split('\0').filter((entry) => entry.toLowerCase().endsWith(ending));
  return found.map((entry) => path.join(root, entry));
}

/** The error for a path that is not there, with the nearest ones that are. */
export async function missingPath(file: string, context: ToolContext): Promise<ToolError> {
  const found = await Promise.all([misspelled(file), misplaced(file, context)]);
  const matches = [...new Set(found.flat())]
    .map((match) => ({ match, away: distance(match, file) }))
    .toSorted((a, b) => a.away - b.away || a.match.localeCompare(b.match))
    .slice(0, 10 * MAX_MATCHES)
    .filter(({ match }) => match !== file && context.mayRead(match))
    .slice(0, MAX_MATCHES)
    .map(({ match }) => pathForModel(context.state.cwd, match));
  const next = matches.length > 0 ? `Near matches:\n${matches.join('\n')}` : 'Look for it with Glob.';
  return new ToolError(
    'missingContext',
    `${file} does not exist. Relative paths start from ${context.state.cwd}. ${next}`,
  );
}
