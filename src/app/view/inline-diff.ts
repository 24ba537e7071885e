import { structuredPatch } from 'diff';
import type { InlineDiff } from '../../protocol/interaction.ts';
import { clipEnd } from '../../text/clip.ts';
import { splitLines } from '../../text/lines.ts';
import { withLineFeeds } from '../../text/replace.ts';

const MAX_LINES = 200;
const MAX_LINE_LENGTH = 500;
/** Past this many edits a diff is slow to find, and no easier to read than the two texts. */
const MAX_EDITS = 400;

/** A diff that is small enough for a card and for the log. */
export function inlineDiff(before: string, after: string): InlineDiff {
  const [old, fresh] = [withLineFeeds(before), withLineFeeds(after)];
  const patch = structuredPatch('', '', old, fresh, '', '', { context: 2, maxEditLength: MAX_EDITS });
  const all = (sign: string, text: string) => splitLines(text).map((line) => sign + line.replace(/\n$/, ''));
  const found = patch?.hunks ?? [{ oldStart: 1, newStart: 1, lines: [...all('-', old), ...all('+', fresh)] }];

  const diff: InlineDiff = { hunks: [], omitted: 0 };
  let room = MAX_LINES;
  for (const { oldStart, newStart, lines } of found) {
    const changes = lines.filter((line) => !line.startsWith('\\'));
    const shown = changes.slice(0, room).map((line) => clipEnd(line, MAX_LINE_LENGTH));
    if (shown.length > 0) diff.hunks.push({ oldStart, newStart, lines: shown });
    diff.omitted += changes.length - shown.length;
    room -= shown.length;
  }
  return diff;
}
