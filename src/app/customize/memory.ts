// `/memory`: open the project's instructions, or add a line to them.
import { appendFile, readFile } from 'node:fs/promises';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { loadInstructions } from '../../customize/instructions.ts';
import { realTarget } from '../../customize/real-target.ts';
import { hasCode, UserError } from '../../platform/errors.ts';
import { displayPath, isInside } from '../../platform/paths.ts';
import { decodeText, encodeText, PLAIN_UTF8 } from '../../text/encoding.ts';
import { plain } from '../slash/reports.ts';
import type { Workspace } from '../workspace.ts';

export async function memoryCommand({ roots, settings, host }: Workspace, line: string): Promise<string> {
  const [root] = roots;
  const { files } = await loadInstructions({ root, settings });
  const isProjectFile = (file: string) =>
    [root, path.join(root, '.claude')].includes(path.dirname(file)) &&
    /^(CLAUDE|AGENTS)\.md$/.test(path.basename(file));
  const file = files.map((each) => each.path).find(isProjectFile) ?? path.join(root, 'CLAUDE.md');
  const name = displayPath(roots, file);
  if (!isInside(root, realTarget(file)))
    throw new UserError(t('{0} is a link to a file outside the workspace.', name));

  if (line) {
    const bytes = await readFile(file).catch((error: unknown) =>
      hasCode(error, 'ENOENT') ? Buffer.alloc(0) : Promise.reject(error),
    );
    const { text, encoding } = decodeText(bytes) ?? { ...PLAIN_UTF8, text: '' };
    const ending = text.includes('\r\n') ? '\r\n' : '\n';
    const added = `${text === '' || text.endsWith('\n') ? '' : ending}- ${line.replaceAll(/\r?\n/g, `${ending}  `)}${ending}`;
    await appendFile(file, encodeText(added, { encoding, bom: false }));
    return t('Added to {0}. The model reads it from the next message on.', plain(name));
  }
  await appendFile(file, '');
  await host.editor?.openFile(file);
  const listed = files.map((each) => `- ${plain(displayPath(roots, each.path))}`).join('\n');
  return `${listed ? `${t('The model is given these instructions:')}\n\n${listed}\n\n` : ''}${t('`/memory <text>` adds a line to {0}.', plain(name))}`;
}
