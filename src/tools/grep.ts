import path from 'node:path';
import { t } from '@vscode/l10n';
import { z } from 'zod';
import { isInside } from '../platform/paths.ts';
import { defineTool } from './define.ts';
import { statIfPresent } from './files/load.ts';
import { missingPath } from './files/missing.ts';
import { pathForModel, PathInput, resolvePath } from './files/paths.ts';
import { globFilter, INCOMPLETE, takePage } from './search/results.ts';
import { ripgrep } from './search/ripgrep.ts';
import { ToolError, type ToolContext, type ToolOutput } from './tool.ts';

const DEFAULT_RESULTS = 200;
const MAX_COLUMNS = 500;

const contextLines = z.int().min(0).max(200).optional();
const argument = z.string().refine((value) => !value.includes('\0'), 'Write a NUL character as \\x00');

const input = z.object({
  pattern: argument.min(1).describe('A regular expression.'),
  path: PathInput.optional().describe('The file or folder to search. Default: the working directory.'),
  glob: argument
    .optional()
    .describe('Search only files that match, such as "*.{ts,tsx}", or "!*.md" to leave some out.'),
  type: argument.optional().describe('Search only one ripgrep file type, such as js, py, rust or go.'),
  output_mode: z
    .enum(['files_with_matches', 'content', 'count'])
    .optional()
    .describe('Paths (the default), matching lines, or the number of matching lines in each file.'),
  '-i': z.boolean().optional().describe('Ignore case.'),
  '-n': z.boolean().optional().describe('Show line numbers with content. Default: true.'),
  '-A': contextLines.describe('Lines to show after each match, with content.'),
  '-B': contextLines.describe('Lines to show before each match, with content.'),
  '-C': contextLines.describe('Lines to show before and after each match, with content.'),
  head_limit: z.int().min(0).optional().describe(`The most lines of output. Default: ${DEFAULT_RESULTS}.`),
  offset: z.int().min(0).optional().describe('Lines of output to skip, to see the next page.'),
  multiline: z.boolean().optional().describe('Let the pattern span lines, and a dot match a line break.'),
});
type Input = z.infer<typeof input>;

const description = `Searches the contents of files with ripgrep. Use it rather than grep or rg in Bash.

- The pattern is a regular expression: escape ( ) [ ] { } . * + ? | to match them as text. It matches within one line unless multiline is set.
- By default it lists the files that match. Set output_mode to "content" for the lines, as path:line:text; lines shown for context have dashes in place of the colons.
- Results are sorted by path and come a page at a time. Lines are cut after ${MAX_COLUMNS} characters.
- In a legacy encoding such as GBK or Windows-1252, only ASCII text matches and shows properly; Read decodes such files.
- Binary files and files that .gitignore ignores are skipped; to search an ignored file or folder, give it as path. Files that you may not read without asking are left out.`;

function searchArguments(search: Input): string[] {
  const args = ['--engine=auto', '--crlf', '--with-filename', `--regexp=${search.pattern}`];
  if (search['-i']) args.push('--ignore-case');
  if (search.multiline) args.push('--multiline', '--multiline-dotall');
  if (search.type) args.push(`--type=${search.type}`);
  if (search.output_mode === 'count') return [...args, '--count'];
  if (search.output_mode !== 'content') return [...args, '--files-with-matches'];
  return [
    ...args,
    '--line-number',
    '--no-context-separator',
    `--max-columns=${MAX_COLUMNS}`,
    '--max-columns-preview',
    `--before-context=${search['-B'] ?? search['-C'] ?? 0}`,
    `--after-context=${search['-A'] ?? search['-C'] ?? 0}`,
  ];
}

/** What ripgrep printed after each path. Its remarks about binary files have no NUL, and are dropped. */
function byFile(text: string, mode: Input['output_mode']): Map<string, string[]> {
  if (mode !== 'content' && mode !== 'count') {
    return new Map(
      text
        .split('\0')
        .slice(0, -1)
        .map((entry) => [entry, []]),
    );
  }
  const files = new Map<string, string[]>();
  for (const line of text.split('\n').slice(0, -1)) {
    const end = line.indexOf('\0');
    if (end < 0 || !line.startsWith('.')) continue;
    const entry = line.slice(0, end);
    const lines = files.get(entry) ?? [];
    if (lines.push(line.slice(end + 1)) === 1) files.set(entry, lines);
  }
  return files;
}

function formatLine(name: string, printed: string, search: Input): string {
  const [, number, mark = ':', rest = ''] = /^(\d+)([:-])?(.*?)\r?$/s.exec(printed) ?? [];
  if (search.output_mode === 'count') return `${name}:${number}`;
  return search['-n'] === false ? name + mark + rest : name + mark + number + mark + rest;
}

function unsavedNote(target: string, context: ToolContext): string[] {
  const dirty = (context.buffers?.dirtyPaths() ?? []).filter(
    (file) => isInside(target, file) && context.mayRead(file),
  );
  const names = dirty.slice(0, 10).map((file) => pathForModel(context.state.cwd, file));
  return names.length > 0
    ? [`[Unsaved editor text was not searched. Read shows it: ${names.join(', ')}]`]
    : [];
}

async function grep(target: string, search: Input, context: ToolContext): Promise<ToolOutput> {
  const stats = await statIfPresent(target);
  if (!stats) throw await missingPath(target, context);
  const oneFile = stats.isFile();
  if (!oneFile && !stats.isDirectory())
    throw new ToolError('badParameters', `${target} is not a file or a folder.`);
  const folder = oneFile ? path.dirname(target) : target;
  const filter = search.glob && !oneFile ? globFilter(search.glob, !search.glob.includes('/')) : undefined;
  const args = searchArguments(search);
  if (filter && !search.type) args.push(...filter.args);
  if (oneFile) args.push('--text', '--', `./${path.basename(target)}`);
  const { text, complete } = await ripgrep(args, folder, context);
  const files = byFile(text, search.output_mode);

  function* results() {
    for (const entry of [...files.keys()].toSorted()) {
      const file = path.join(folder, entry);
      // A file that the call names has been judged already.
      if (filter?.matches(entry) === false || (!oneFile && !context.mayRead(file))) continue;
      const name = pathForModel(context.state.cwd, file);
      const printed = files.get(entry) ?? [];
      if (printed.length === 0) yield name;
      for (const line of printed) yield formatLine(name, line, search);
    }
  }
  const { offset = 0, head_limit: limit = DEFAULT_RESULTS } = search;
  const { page, more } = takePage(results(), offset, limit || Infinity);
  const lines = page.length > 0 ? [...page] : [offset > 0 ? 'No more matches.' : 'No matches.'];
  if (more) lines.push(`[There is more. Narrow the search, or go on with offset ${offset + page.length}.]`);
  if (!complete) lines.push(INCOMPLETE);
  const count = page.length === 1 ? t('1 result') : t('{0} results', page.length);
  return {
    content: [...lines, ...unsavedNote(target, context)].join('\n'),
    summary: more ? t('Over {0} results', page.length) : count,
  };
}

export const grepTool = defineTool({
  name: 'Grep',
  description,
  input,
  label: ({ pattern }) => pattern,
  isReadOnly: () => true,
  async prepare(search, context) {
    const target = resolvePath(context.state.cwd, search.path ?? '.');
    return {
      access: { kind: 'read', path: target },
      writes: 'nothing',
      run: () => grep(target, search, context),
    };
  },
});
