import { expect, test } from 'vitest';
import { mapLine } from '../../src/editor/line-mapping.ts';

test.each([
  ['an unmoved line', 'a\nb\nc', 'a\nb\nc', 1, 1],
  ['a line below an insertion', 'a\nb\nc', 'x\ny\na\nb\nc', 2, 4],
  ['a replaced line', 'a\nb\nc', 'x\na\nB\nc', 1, 2],
  ['a deleted line', 'a\nb\nc\nd', 'a\nd', 2, 1],
  ['a line whose ending differs', 'a\r\nb\r\nc', 'x\na\nb\nc', 1, 2],
])('%s is found in the other version', (_name, from, to, line, expected) => {
  expect(mapLine(from, to, line)).toBe(expected);
});
