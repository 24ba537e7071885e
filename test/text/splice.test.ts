import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { decodeText, encodeText } from '../../src/text/encoding.ts';
import { findSpans, replaceSpan, withLineFeeds } from '../../src/text/replace.ts';
import { splice } from '../../src/text/splice.ts';

// `odd` bytes are invalid, or a second spelling of a character: encoding the text again would change them.
const ENCODINGS = [
  { encoding: 'UTF-8', letters: 'aé中😀😁', odd: [[0xff], [0xe2, 0x82, 0x20], [0xf0, 0x9f, 0x98, 0x20]] },
  { encoding: 'UTF-8', bom: true, letters: 'aé中😀', odd: [[0xc0]] },
  { encoding: 'UTF-16LE', bom: true, letters: 'aé中😀😁', odd: [[0xfd, 0xff]] },
  { encoding: 'UTF-16BE', bom: true, letters: 'aé中😀😁', odd: [[0xff, 0xfd]] },
  { encoding: 'windows-1252', letters: 'aé€“', odd: [[0x81], [0x8d]] },
  { encoding: 'GB18030', letters: 'a中文😀', odd: [[0xff], [0x80]] },
  { encoding: 'Shift_JIS', letters: 'a表ソ\\', odd: [[0x87, 0x90], [0xed, 0x40], [0xff]] },
];

const edits = fc.constantFrom(...ENCODINGS).chain(({ encoding, bom = false, letters, odd }) => {
  const words = (...more) =>
    fc.array(fc.constantFrom(...Array.from(letters), ' ', '$&', ...more), { maxLength: 12 });
  const piece = fc.constantFrom(
    ...[...Array.from(letters), '\n', '\r\n', '\r'].map((text) => [...iconv.encode(text, encoding)]),
    ...odd,
  );
  const side = fc.array(piece, { maxLength: 30 }).map((pieces) => Buffer.from(pieces.flat()));
  return fc.record({
    format: fc.constant({ encoding, bom }),
    before: side,
    after: side,
    old: words('\n', '\r\n').map((parts) => `<${parts.join('')}>`),
    wanted: words('\n').map((parts) => `[${parts.join('')}]`),
  });
});

test('an edit changes no byte outside its span', () => {
  fc.assert(
    fc.property(edits, ({ format, before, after, old, wanted }) => {
      const lead = Buffer.concat([encodeText('', format), before]);
      const bytes = Buffer.concat([lead, iconv.encode(old, format.encoding), after]);
      const file = decodeText(bytes, format.encoding);
      const [span] = findSpans(file.text, withLineFeeds(old));
      const result = Buffer.from(splice(bytes, file, replaceSpan(file.text, span, wanted)).bytes);

      const end = result.length - after.length;
      expect(result.subarray(0, lead.length)).toEqual(lead);
      expect(result.subarray(end)).toEqual(after);
      expect(withLineFeeds(iconv.decode(result.subarray(lead.length, end), format.encoding))).toBe(wanted);
    }),
    { seed: 8, numRuns: 3000 },
  );
});

test('replacing a whole text gives the wanted lines, with the one ending that the file has', () => {
  const lines = fc.array(fc.constantFrom('a', 'b', '', '😀', '😁'), { minLength: 2, maxLength: 10 });
  fc.assert(
    fc.property(lines, lines, fc.constantFrom('\n', '\r\n', '\r'), (old, wanted, ending) => {
      const bytes = Buffer.from(old.join(ending));
      const file = decodeText(bytes);
      const replacements = replaceSpan(file.text, { start: 0, end: file.text.length }, wanted.join('\n'));
      expect(Buffer.from(splice(bytes, file, replacements).bytes).toString()).toBe(wanted.join(ending));
    }),
    { seed: 8, numRuns: 2000 },
  );
});
