/** Three significant digits at most below 100, and whole numbers above. */
export function figure(value: number): string {
  return value.toLocaleString('en-US', { maximumFractionDigits: value >= 100 ? 0 : value >= 10 ? 1 : 2 });
}

/** Prints Markdown, so that it can be pasted into the docs. The first row is the heading. */
export function printTable(rows: (string | number)[][]): void {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === 'number' ? figure(cell) : cell)));
  const widths = cells[0].map((_, column) => Math.max(3, ...cells.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]) =>
    `| ${widths.map((width, column) => (row[column] ?? '').padEnd(width)).join(' | ')} |`;
  const [heading, ...body] = cells;
  console.log(
    ['', line(heading), line(widths.map((width) => '-'.repeat(width))), ...body.map(line), ''].join('\n'),
  );
}
