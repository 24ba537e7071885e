import { expect, test } from 'vitest';
import { splitAtChanges } from '../../webview/chat/changed-words.ts';

test.each([
  ['whole words', [' {', '-f(clipEnd);', '+f(clipMiddle);'], ['{', 'f([clipEnd]);', 'f([clipMiddle]);']],
  ['an addition, on one side only', ['-a a', '+a a a'], ['a a', 'a a[ a]']],
  ['each line against its own', ['-a 1', '-b 2', '+a 3', '+b 4'], ['a [1]', 'b [2]', 'a [3]', 'b [4]']],
  ['whole characters', ['-a 😀', '+a 😁'], ['a [😀]', 'a [😁]']],
  ['nothing in lines that share only indentation', ['-  one', '+  two'], ['  one', '  two']],
  ['nothing where the lines do not pair up', ['-a 1', '+a 2', '+a 3'], ['a 1', 'a 2', 'a 3']],
])('a diff marks %s', (_name, lines, expected) => {
  const shown = splitAtChanges(lines).map(
    ([start, changed, end]) => start + (changed && `[${changed}]`) + end,
  );
  expect(shown).toEqual(expected);
});
