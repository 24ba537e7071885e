import { diffLines } from 'diff';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { countLineChanges, splitLines } from '../../src/text/lines.ts';

const text = fc
  .array(fc.constantFrom('a', 'b', 'ab', '\n', '\n', '\r\n'), { size: 'medium' })
  .map((parts) => parts.join(''));
const count = (before: string, after: string) => countLineChanges(Buffer.from(before), Buffer.from(after));

it('splits at every kind of line ending and loses nothing', () => {
  expect(splitLines('a\r\n\nb\rc')).toEqual(['a\r\n', '\n', 'b\r', 'c']);
});

it('counts as a full diff does', () => {
  const agrees = (shared: string, a: string, b: string) => {
    const [before, after] = [shared + a + shared, shared + b + shared];
    const total = (side: 'added' | 'removed') =>
      diffLines(before, after).reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
    expect(count(before, after)).toEqual({ added: total('added'), removed: total('removed') });
  };
  fc.assert(fc.property(text, text, text, agrees), { seed: 1, numRuns: 500 });
});

it('counts a huge file that is edited at both ends, or rewritten', () => {
  const lines = (tag: string) => Array.from({ length: 200_000 }, (_, index) => `${tag} ${index}\n`).join('');
  expect(count(lines('old'), `first\n${lines('old')}last\n`)).toEqual({ added: 2, removed: 0 });
  expect(count(lines('old'), lines('new'))).toEqual({ added: 200_000, removed: 200_000 });
});
