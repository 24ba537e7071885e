import { diffArrays } from 'diff';

/** Where a zero-based line of one version is in another. A line that is gone maps to where it was. */
export function mapLine(from: string, to: string, line: number): number {
  let fromLine = 0;
  let toLine = 0;
  for (const { added, removed, count } of diffArrays(from.split(/\r?\n/), to.split(/\r?\n/))) {
    if (!added && line < fromLine + count) return removed ? toLine : toLine + line - fromLine;
    if (!added) fromLine += count;
    if (!removed) toLine += count;
  }
  return toLine;
}
