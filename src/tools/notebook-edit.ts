import { randomUUID } from 'node:crypto';
import { applyEdits, findNodeAtLocation, modify, parseTree, type JSONPath } from 'jsonc-parser';
import { z } from 'zod';
import { splitLines } from '../text/lines.ts';
import { replaceSpan, withLineFeeds } from '../text/replace.ts';
import { defineTool } from './define.ts';
import { prepareChange } from './files/change.ts';
import { cellId, parseNotebook, type Notebook } from './files/notebook.ts';
import { PathInput, pathLabel } from './files/paths.ts';
import { ToolError } from './tool.ts';

const input = z.object({
  notebook_path: PathInput.describe('The .ipynb file: absolute, or relative to the working directory.'),
  cell_id: z
    .string()
    .optional()
    .describe(
      'The id that Read shows. To insert: the cell that the new one follows; leave out to insert at the top.',
    ),
  new_source: z.string().optional().describe('The whole source of the cell. Not needed to delete.'),
  cell_type: z.enum(['code', 'markdown']).optional().describe('Default: as it is, or code for a new cell.'),
  edit_mode: z.enum(['replace', 'insert', 'delete']).optional().describe('Default: replace.'),
});
type Input = z.infer<typeof input>;

const description = `Replaces, inserts or deletes one cell of a Jupyter notebook. Read the notebook first to see the cells and their ids.

Replacing a code cell clears its outputs, which would no longer match. Nothing is executed. Ids of the form cell-N are positions, and shift when a cell is inserted or deleted.`;

/** `modify` cuts one character short when it removes the last item of an array that is written on one line. */
function withoutCell(text: string, index: number): string {
  const tree = parseTree(text);
  const [previous, cell] = [index - 1, index].map((at) => tree && findNodeAtLocation(tree, ['cells', at]));
  if (!previous || !cell) return setValue(text, ['cells', index], undefined);
  return text.slice(0, previous.offset + previous.length) + text.slice(cell.offset + cell.length);
}

/** Sets one value, or removes it, in the layout that the rest of the file has. */
function setValue(text: string, path: JSONPath, value: unknown, isArrayInsertion = false): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0];
  const formattingOptions = indent ? { insertSpaces: indent[0] === ' ', tabSize: indent.length } : undefined;
  return applyEdits(text, modify(text, path, value, { formattingOptions, isArrayInsertion }));
}

function indexOfCell({ cells }: Notebook, id: string | undefined): number {
  const ids = cells.map(cellId);
  const index = id === undefined ? -1 : ids.indexOf(id);
  if (index >= 0) return index;
  throw new ToolError(
    'badParameters',
    `cell_id must be one of the notebook's: ${ids.slice(0, 100).join(', ')}.`,
  );
}

function sourceLines(source: string | undefined): string[] {
  if (source === undefined)
    throw new ToolError('badParameters', 'new_source is needed to replace or insert a cell.');
  return splitLines(withLineFeeds(source.toWellFormed()));
}

function insertCell(text: string, notebook: Notebook, edit: Input) {
  const index = edit.cell_id === undefined ? 0 : indexOfCell(notebook, edit.cell_id) + 1;
  const type = edit.cell_type ?? 'code';
  const id = notebook.nbformat_minor >= 5 ? randomUUID().slice(0, 8) : undefined;
  const cell = {
    cell_type: type,
    execution_count: type === 'code' ? null : undefined,
    id,
    metadata: {},
    outputs: type === 'code' ? [] : undefined,
    source: sourceLines(edit.new_source),
  };
  return {
    text: setValue(text, ['cells', index], cell, true),
    did: `Inserted cell ${id ?? `cell-${index}`}`,
  };
}

function editCell(text: string, notebook: Notebook, edit: Input) {
  if (edit.edit_mode === 'insert') return insertCell(text, notebook, edit);
  const index = indexOfCell(notebook, edit.cell_id);
  if (edit.edit_mode === 'delete') {
    return { text: withoutCell(text, index), did: `Deleted cell ${edit.cell_id}` };
  }
  const type = edit.cell_type ?? notebook.cells[index]?.cell_type;
  const fields = {
    cell_type: type,
    source: sourceLines(edit.new_source),
    ...(type === 'code'
      ? { execution_count: null, outputs: [], attachments: undefined }
      : { execution_count: undefined, outputs: undefined }),
  };
  const edited = Object.entries(fields).reduce(
    (sofar, [key, value]) => setValue(sofar, ['cells', index, key], value),
    text,
  );
  return { text: edited, did: `Replaced cell ${edit.cell_id}` };
}

export const notebookEditTool = defineTool({
  name: 'NotebookEdit',
  description,
  input,
  label: ({ notebook_path }, roots) => pathLabel(notebook_path, roots),
  isReadOnly: () => false,
  prepare: (edit, context) =>
    prepareChange(
      {
        path: edit.notebook_path,
        mayCreate: false,
        plan({ text, name }) {
          const notebook = parseNotebook(text);
          if (!notebook)
            throw new ToolError('badParameters', `${name} is not a valid notebook. Change it with Edit.`);
          const edited = editCell(text, notebook, edit);
          return {
            replacements: replaceSpan(text, { start: 0, end: text.length }, edited.text),
            report: `${edited.did} in ${name}.`,
          };
        },
      },
      context,
    ),
});
