// What Glob and Grep share: choosing files by a glob, and cutting results to a page.
import path from 'node:path';
import picomatch from 'picomatch';

const MAX_PAGE_CHARS = 30_000;

/** A last part of a glob that ripgrep is certain to read as picomatch does. */
const PLAIN_NAME = /(?:^|\/)(\*?(?:[\w.-]\*?)+(?:\{\w+(?:,\w+)+\})?)$/;

export const INCOMPLETE =
  '[The search was too large to finish, so results are missing. Narrow the pattern or the path.]';

/**
 * Matches the relative paths that ripgrep prints. Its own `--glob` is no use, since that overrides
 * .gitignore; a file type does not, and spares it from opening other files.
 */
export function globFilter(
  glob: string,
  anyDepth: boolean,
): { args: string[]; matches(entry: string): boolean } {
  const negated = glob.startsWith('!');
  const positive = (negated ? glob.slice(1) : glob) || '**';
  const isMatch = picomatch(anyDepth ? `**/${positive}` : positive, {
    dot: true,
    windows: path.sep === '\\',
  });
  const name = negated || glob.includes('|') ? undefined : PLAIN_NAME.exec(glob)?.[1];
  return {
    args: name ? [`--type-add=wanted:${name}`, '--type=wanted'] : [],
    matches: (entry) => isMatch(entry.replace(/^\.[/\\]/, '')) !== negated,
  };
}

/** Takes no more from `lines` than the page needs, as judging whether a file may be shown costs time. */
export function takePage(
  lines: Iterable<string>,
  offset: number,
  limit: number,
): { page: string[]; more: boolean } {
  const page: string[] = [];
  let skipped = 0;
  let size = 0;
  for (const line of lines) {
    if (skipped++ < offset) continue;
    if (page.length >= limit || size > MAX_PAGE_CHARS) return { page, more: true };
    page.push(line);
    size += line.length + 1;
  }
  return { page, more: false };
}
