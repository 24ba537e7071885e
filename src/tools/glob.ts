import path from 'node:path';
import { t } from '@vscode/l10n';
import picomatch from 'picomatch';
import { z } from 'zod';
import { defineTool } from './define.ts';
import { statIfPresent } from './files/load.ts';
import { missingPath } from './files/missing.ts';
import { pathForModel, PathInput, resolvePath } from './files/paths.ts';
import { globFilter, INCOMPLETE, takePage } from './search/results.ts';
import { ripgrep } from './search/ripgrep.ts';
import { ToolError, type ToolContext, type ToolOutput } from './tool.ts';

const MAX_FILES = 200;

const description = `Finds files by name. Use it rather than find or ls -R. To search inside files, use Grep.

- A pattern without a slash matches names at any depth: "*.test.ts". One with a slash matches from the searched folder: "src/*.ts" is one level, "src/**/*.{ts,tsx}" is all. Escape literal brackets with a backslash.
- It lists files, not folders, sorted by path, ${MAX_FILES} at most.
- Files that .gitignore ignores are skipped; to look in an ignored folder such as node_modules, give it as path. Files that you may not read without asking are left out.`;

async function findFiles(
  folder: string,
  glob: string,
  anyDepth: boolean,
  context: ToolContext,
): Promise<ToolOutput> {
  const stats = await statIfPresent(folder);
  if (!stats) throw await missingPath(folder, context);
  if (!stats.isDirectory())
    throw new ToolError('badParameters', `${folder} is a file. Give a folder, or use Read.`);
  const filter = globFilter(glob, anyDepth);
  const { text, complete } = await ripgrep(['--files', ...filter.args], folder, context);
  const entries = text.split('\0').slice(0, -1).filter(filter.matches).toSorted();

  function* readable() {
    for (const entry of entries) {
      const file = path.join(folder, entry);
      if (context.mayRead(file)) yield pathForModel(context.state.cwd, file);
    }
  }
  const { page, more } = takePage(readable(), 0, MAX_FILES);
  const lines = page.length > 0 ? [...page] : [`No files match in ${folder}. Ignored files are not listed.`];
  if (more) lines.push('[More files match. Narrow the pattern or the path.]');
  if (!complete) lines.push(INCOMPLETE);
  const count = page.length === 1 ? t('1 file') : t('{0} files', page.length);
  return { content: lines.join('\n'), summary: more ? t('Over {0} files', page.length) : count };
}

export const globTool = defineTool({
  name: 'Glob',
  description,
  input: z.object({
    pattern: PathInput.describe('The glob to match.'),
    path: PathInput.optional().describe('The folder to search. Default: the working directory.'),
  }),
  label: ({ pattern }) => pattern,
  isReadOnly: () => true,
  async prepare({ pattern, path: given = '.' }, context) {
    // The folders that lead a pattern are where the search starts, and may lie outside the workspace.
    const { base, glob, negated } = picomatch.scan(pattern);
    const [lead, rest] = negated
      ? ['', pattern]
      : glob === ''
        ? [path.posix.dirname(base), path.posix.basename(base)]
        : [base, glob];
    const folder = resolvePath(resolvePath(context.state.cwd, given), lead.replaceAll(/\\([^\w.])/g, '$1'));
    return {
      access: { kind: 'read', path: folder },
      writes: 'nothing',
      run: () => findFiles(folder, rest, !pattern.includes('/'), context),
    };
  },
});
