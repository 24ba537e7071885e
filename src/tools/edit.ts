import { z } from 'zod';
import { findSpans, replaceSpan, withLineFeeds, type Span } from '../text/replace.ts';
import { defineTool } from './define.ts';
import { prepareChange, type Change } from './files/change.ts';
import { isNotebookPath, parseNotebook } from './files/notebook.ts';
import { PathInput, pathLabel } from './files/paths.ts';
import { ToolError } from './tool.ts';

const MAX_PLACES_NAMED = 10;

const input = z.object({
  file_path: PathInput.describe('The file to change: absolute, or relative to the working directory.'),
  old_string: z.string().describe('The text to replace, exactly as it stands in the file.'),
  new_string: z.string().describe('The text to put in its place. Empty to delete.'),
  replace_all: z.boolean().optional().describe('Replace every occurrence. Default: false.'),
});

const description = `Replaces exact text in a file. Use it for any change to an existing text file, rather than Write or a shell command such as sed.

- Read the file first. The edit is refused if you have not, or if the file has changed since. Your own edits do not call for another read.
- old_string must match character for character, indentation included. Leave out the line number and tab that Read puts before each line. Nothing in either string is a pattern or an escape.
- old_string must occur once. Include enough of the lines around it to make it unique, or set replace_all to change every occurrence, as for a rename.
- Write line breaks as plain newlines. The file keeps its own line endings and encoding; a character that its encoding lacks is refused.
- The result lists any new errors and warnings that the user's editor reports. Fix those that you caused.
- For a Jupyter notebook, use NotebookEdit.`;

function lineOf(text: string, offset: number): number {
  return withLineFeeds(text.slice(0, offset)).split('\n').length;
}

function linesOf(text: string, spans: Span[]): string {
  const lines = spans.slice(0, MAX_PLACES_NAMED).map((span) => lineOf(text, span.start));
  return [...new Set(lines)].join(', ') + (spans.length > lines.length ? ' and more' : '');
}

function whyNotFound(text: string, wanted: string): string {
  if (/^\s*\d+\t/.test(wanted)) return 'It seems to begin with a line number from Read; leave those out.';
  const squeezed = (value: string) => withLineFeeds(value).replaceAll(/[^\S\n]+/g, '');
  const loose = squeezed(text);
  const at = wanted.trim() === '' ? -1 : loose.indexOf(squeezed(wanted.trim()));
  return at < 0
    ? 'Read the part that you mean to change, and copy it exactly.'
    : `The text at line ${lineOf(loose, at)} differs from it only in spaces or tabs. Copy that text exactly.`;
}

function withoutOverlaps(spans: Span[]): Span[] {
  const kept: Span[] = [];
  for (const span of spans) if (span.start >= (kept.at(-1)?.end ?? 0)) kept.push(span);
  return kept;
}

function planEdit(text: string, name: string, edit: z.infer<typeof input>): Change {
  const wanted = edit.new_string.toWellFormed();
  if (edit.old_string === '') {
    if (text !== '') throw new ToolError('badParameters', 'old_string is empty. Give the text to replace.');
    return { replacements: [{ start: 0, end: 0, text: wanted }], report: `Wrote ${name}.` };
  }
  const found = findSpans(text, edit.old_string.toWellFormed());
  if (found.length === 0) {
    throw new ToolError(
      'missingContext',
      `old_string is not in ${name}. ${whyNotFound(text, edit.old_string)}`,
    );
  }
  if (found.length > 1 && !edit.replace_all) {
    throw new ToolError(
      'badParameters',
      `old_string occurs ${found.length} times in ${name}, at line ${linesOf(text, found)}. ` +
        'Include more of the lines around the one that you mean, or set replace_all.',
    );
  }
  const spans = withoutOverlaps(found);
  const places = spans.length > 1 ? `in ${spans.length} places, ` : '';
  return {
    replacements: spans.flatMap((span) => replaceSpan(text, span, wanted)),
    report: `Edited ${name} ${places}at line ${linesOf(text, spans)}.`,
  };
}

export const editTool = defineTool({
  name: 'Edit',
  description,
  input,
  label: ({ file_path }, roots) => pathLabel(file_path, roots),
  isReadOnly: () => false,
  async prepare(edit, context) {
    if (withLineFeeds(edit.old_string) === withLineFeeds(edit.new_string)) {
      throw new ToolError(
        'badParameters',
        'old_string and new_string are the same, so there is nothing to change.',
      );
    }
    return prepareChange(
      {
        path: edit.file_path,
        mayCreate: edit.old_string === '',
        plan({ text, name }) {
          if (isNotebookPath(name) && parseNotebook(text)) {
            throw new ToolError(
              'badParameters',
              `${name} is a notebook. Change its cells with NotebookEdit.`,
            );
          }
          return planEdit(text, name, edit);
        },
      },
      context,
    );
  },
});
