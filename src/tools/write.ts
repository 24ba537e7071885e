import { z } from 'zod';
import { BOM } from '../text/encoding.ts';
import { replaceSpan } from '../text/replace.ts';
import { defineTool } from './define.ts';
import { prepareChange } from './files/change.ts';
import { PathInput, pathLabel } from './files/paths.ts';

const description = `Creates a text file, or replaces all that a file holds. Missing folders are created.

- To change part of a file, use Edit: it is shorter, and cannot drop the rest by accident.
- An existing file must be read first, and must not have changed since. It keeps its encoding, line endings and permissions; to convert those, use Bash.
- A new file is written as UTF-8, exactly as given. Give the whole content, never a placeholder for parts that stay the same.
- The result lists any new errors and warnings that the user's editor reports.`;

export const writeTool = defineTool({
  name: 'Write',
  description,
  input: z.object({
    file_path: PathInput.describe('The file to write: absolute, or relative to the working directory.'),
    content: z.string().describe('All that the file is to hold.'),
  }),
  label: ({ file_path }, roots) => pathLabel(file_path, roots),
  isReadOnly: () => false,
  prepare: ({ file_path, content }, context) =>
    prepareChange(
      {
        path: file_path,
        mayCreate: true,
        plan({ text, name, exists }) {
          // Whether an existing file has a byte order mark is not up to the content.
          const wanted = exists && content.startsWith(BOM) ? content.slice(1) : content;
          return {
            replacements: replaceSpan(text, { start: 0, end: text.length }, wanted.toWellFormed()),
            report: exists ? `Replaced the content of ${name}.` : `Created ${name}.`,
          };
        },
      },
      context,
    ),
});
