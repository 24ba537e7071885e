// Reading from and writing to the person at the terminal.
import { createInterface } from 'node:readline';
import { UserError } from '../platform/errors.ts';

/** Text from files and models must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replaceAll(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, (character) => (character === '\r' ? '' : '\uFFFD'));
}

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** For what is not the command's result. */
export function remark(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, undefined, 2)}\n`);
}

export function columns(rows: (string | number)[][]): string {
  const cells = rows.map((row) => row.map((cell) => String(cell).replaceAll('\n', '\\n')));
  const widths = cells.reduce<number[]>(
    (all, row) => row.map((cell, index) => Math.max(cell.length, all[index] ?? 0)),
    [],
  );
  return cells
    .map((row) =>
      row
        .map((cell, index) => cell.padEnd(widths[index]!))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** A slash command's answer without Markdown's escapes, and with its tables in columns, so that it can be copied. */
export function plainReport(markdown: string): string {
  const cellsOf = (row: string) => row.slice(2, -2).split(' | ').map(unescaped);
  return markdown.replaceAll(/^\| .* \|(?:\n\| .* \|)*$|^.+$/gm, (block) =>
    block.startsWith('| ') ? columns(block.split('\n').toSpliced(1, 1).map(cellsOf)) : unescaped(block),
  );
}

function unescaped(markdown: string): string {
  return markdown.replaceAll(/\\([!-/:-@[-`{-~])/g, '$1');
}

/** Local time that sorts, as in 2027-01-04 09:30. */
export function dateText(time: number): string {
  const date = new Date(time);
  return new Date(time - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}

export function counts({ added, removed }: { added: number; removed: number }): string {
  return added + removed === 0 ? '' : `+${added} -${removed}`;
}

/** Returns only if the answer is yes. */
export async function confirm(question: string, { yes }: { yes?: boolean }): Promise<void> {
  if (yes) return;
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const { value: answer } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
  lines.close();
  if (!process.stdin.isTTY) process.stderr.write('\n');
  if (!/^y(es)?$/i.test(answer?.trim() ?? ''))
    throw new UserError('Nothing was changed. Answer "y", or pass --yes.');
}
