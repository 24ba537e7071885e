// Finds and replaces text without regard to line endings, and keeps the endings that the file has.
import { diffArrays } from 'diff';
import { splitLines } from './lines.ts';
import type { Replacement } from './splice.ts';

export interface Span {
  start: number;
  end: number;
}

const ENDING = /\r\n|\r|\n/;
/** Past this many changed lines a diff is slow, and the span is replaced whole. */
const MAX_DIFF_LINES = 1000;

export function withLineFeeds(text: string): string {
  return text.replaceAll(/\r\n?/g, '\n');
}

/** Every place where `wanted` stands in `text`, overlapping ones too. Any line ending matches any other. */
export function findSpans(text: string, wanted: string): Span[] {
  const haystack = withLineFeeds(text);
  const needle = withLineFeeds(wanted);
  const toStart = offsetMapper(text);
  const toEnd = offsetMapper(text);
  const spans = [];
  for (
    let at = haystack.indexOf(needle);
    at >= 0 && at < haystack.length;
    at = haystack.indexOf(needle, at + 1)
  ) {
    spans.push({ start: toStart(at), end: toEnd(at + needle.length) });
  }
  return spans;
}

/** Maps rising offsets in `withLineFeeds(text)` to offsets in `text`. */
function offsetMapper(text: string): (offset: number) => number {
  let dropped = 0;
  let next = text.indexOf('\r\n');
  return (offset) => {
    while (next >= 0 && next < offset + dropped) {
      dropped++;
      next = text.indexOf('\r\n', next + 2);
    }
    return offset + dropped;
  };
}

/** The ending of the line that holds `offset`, or else of the one before. */
function endingAt(text: string, offset: number): string | undefined {
  const lastBreak = () => Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r'));
  return (ENDING.exec(text.slice(offset)) ?? ENDING.exec(text.slice(Math.max(0, lastBreak() - 1))))?.[0];
}

/** Leaves out what both sides begin and end with, so that those bytes stay as they are. */
function narrowed(text: string, { start, end, text: added }: Replacement): Replacement {
  const splitsPair = (offset: number) => (text.codePointAt(offset - 1) ?? 0) > 0xffff;
  const most = Math.min(end - start, added.length);
  let head = 0;
  while (head < most && text[start + head] === added[head]) head++;
  if (head > 0 && splitsPair(start + head)) head--;
  let tail = 0;
  while (head + tail < most && text[end - 1 - tail] === added[added.length - 1 - tail]) tail++;
  if (tail > 0 && splitsPair(end - tail)) tail--;
  return { start: start + head, end: end - tail, text: added.slice(head, added.length - tail) };
}

/** The smallest replacements that make `span` read as `wanted`. A new line ends as the one that it replaces or follows. */
export function replaceSpan(text: string, span: Span, wanted: string): Replacement[] {
  const withinLine = !ENDING.test(wanted) && !ENDING.test(text.slice(span.start, span.end));
  let ending = withinLine ? undefined : endingAt(text, span.start);
  if (ending === undefined) return [narrowed(text, { ...span, text: wanted })];

  const oldLines = splitLines(text.slice(span.start, span.end));
  const newLines = splitLines(withLineFeeds(wanted));
  const changes = diffArrays(oldLines.map(withLineFeeds), newLines, { maxEditLength: MAX_DIFF_LINES }) ?? [
    { added: false, removed: true, count: oldLines.length, value: oldLines },
    { added: true, removed: false, count: newLines.length, value: newLines },
  ];

  const replacements: Replacement[] = [];
  let offset = span.start;
  let index = 0;
  let removed: string[] = [];
  for (const change of changes) {
    if (change.added) {
      const start = removed.length > 0 ? (replacements.pop()?.start ?? offset) : offset;
      let added = '';
      for (const [position, line] of change.value.entries()) {
        ending = ENDING.exec(removed[position] ?? '')?.[0] ?? ending;
        added += line.replace('\n', ending);
      }
      replacements.push({ start, end: offset, text: added });
      removed = [];
      continue;
    }
    const lines = oldLines.slice(index, (index += change.count));
    const end = lines.reduce((sum, line) => sum + line.length, offset);
    if (change.removed) replacements.push({ start: offset, end, text: '' });
    else ending = ENDING.exec(lines.at(-1) ?? '')?.[0] ?? ending;
    removed = change.removed ? lines : [];
    offset = end;
  }
  return replacements.map((replacement) => narrowed(text, replacement));
}
