// Jupyter notebooks, format 4.
import stripAnsi from 'strip-ansi';
import { z } from 'zod';
import { clipMiddle } from '../../text/clip.ts';
import { ToolError, type ResultBlock } from '../tool.ts';
import { imageBlock } from './image.ts';

const MAX_SOURCE_CHARS = 40_000;
const MAX_OUTPUT_CHARS = 4000;
const MAX_PAGE_CHARS = 50_000;
const MAX_IMAGES = 4;

const Multiline = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(''))]);

const Output = z.object({
  text: Multiline.optional(),
  traceback: z.array(z.string()).optional(),
  data: z
    .object({
      'text/plain': Multiline.optional(),
      'image/png': Multiline.optional(),
      'image/jpeg': Multiline.optional(),
    })
    .optional(),
});

const Cell = z.object({
  id: z.string().optional(),
  cell_type: z.string(),
  source: Multiline,
  outputs: z.array(Output).optional(),
});
type Cell = z.infer<typeof Cell>;

const Notebook = z.object({ cells: z.array(Cell), nbformat_minor: z.number().default(0) });
export type Notebook = z.infer<typeof Notebook>;

export function isNotebookPath(path: string): boolean {
  return path.toLowerCase().endsWith('.ipynb');
}

/** Gives nothing for a damaged notebook, which is then read and mended as plain text. */
export function parseNotebook(text: string): Notebook | undefined {
  try {
    return Notebook.safeParse(JSON.parse(text)).data;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Cells have ids from format 4.5 on. Older ones are named by position. */
export function cellId(cell: Cell, index: number): string {
  return cell.id ?? `cell-${index}`;
}

function cellText(cell: Cell, index: number): string {
  const printed = (cell.outputs ?? [])
    .map((output) => output.text ?? output.traceback?.join('\n') ?? output.data?.['text/plain'] ?? '')
    .join('\n')
    .trim();
  const output = printed && `\n<output>\n${clipMiddle(stripAnsi(printed), MAX_OUTPUT_CHARS)}\n</output>`;
  const source = clipMiddle(cell.source, MAX_SOURCE_CHARS);
  return `<cell id="${cellId(cell, index)}" type="${cell.cell_type}">\n${source}${output}\n</cell>`;
}

async function outputImage(base64: string): Promise<ResultBlock> {
  try {
    return await imageBlock(Buffer.from(base64, 'base64'));
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    return { type: 'text', text: `[An image in this cell's output is left out. ${error.message}]` };
  }
}

/** Cells from number `first`, counted from 1, with their outputs. */
export async function showCells({ cells }: Notebook, first: number, limit: number) {
  const blocks: ResultBlock[] = [];
  let size = 0;
  let images = 0;
  let shown = 0;
  for (const cell of cells.slice(first - 1, first - 1 + limit)) {
    const text = cellText(cell, first - 1 + shown);
    if (shown > 0 && (size + text.length > MAX_PAGE_CHARS || images >= MAX_IMAGES)) break;
    blocks.push({ type: 'text', text });
    size += text.length;
    shown++;
    for (const { data } of cell.outputs ?? []) {
      const image = data?.['image/png'] ?? data?.['image/jpeg'];
      if (image === undefined) continue;
      blocks.push(
        ++images > MAX_IMAGES ? { type: 'text', text: '[An image is left out.]' } : await outputImage(image),
      );
    }
  }
  if (shown === 0 || first + shown <= cells.length) {
    const next = shown > 0 ? ` Read on with offset ${first + shown}.` : '';
    blocks.push({ type: 'text', text: `[The notebook has ${cells.length} cells.${next}]` });
  }
  return { blocks, shown };
}
