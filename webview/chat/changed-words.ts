type Parts = [start: string, changed: string, end: string];

const WORDS = /[\p{L}\p{M}\p{N}_]+|[^]/gu;

/** The text of each line of a hunk. Where lines replace as many others, each is split around the words that differ. */
export function splitAtChanges(lines: string[]): Parts[] {
  const texts = lines.map((line) => line.slice(1));
  const parts = texts.map((text): Parts => [text, '', '']);
  const signs = lines.map((line) => line.charAt(0) || ' ').join('');
  for (const { 0: run, index: first } of signs.matchAll(/-+\++/g)) {
    const count = run.indexOf('+');
    if (run.length !== 2 * count) continue;
    for (let old = first; old < first + count; old++) {
      parts[old] = splitAgainst(texts[old]!, texts[old + count]!);
      parts[old + count] = splitAgainst(texts[old + count]!, texts[old]!);
    }
  }
  return parts;
}

function splitAgainst(text: string, other: string): Parts {
  const [words, others] = [text.match(WORDS) ?? [], other.match(WORDS) ?? []];
  const most = Math.min(words.length, others.length);
  let [head, tail] = [0, 0];
  while (head < most && words[head] === others[head]) head++;
  while (head + tail < most && words.at(-1 - tail) === others.at(-1 - tail)) tail++;
  const join = (from: number, to?: number) => words.slice(from, to).join('');
  const [start, end] = [join(0, head), join(words.length - tail)];
  return (start + end).trim() === '' ? [text, '', ''] : [start, join(head, words.length - tail), end];
}
