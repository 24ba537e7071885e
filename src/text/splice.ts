// Changes spans of a file's text in its bytes. Decoding and encoding the whole file would not do:
// invalid bytes, and characters that an encoding can spell in two ways, would change on other lines.
import { t } from '@vscode/l10n';
import { UserError } from '../platform/errors.ts';
import { BOM, decodeAs, encodeText, PLAIN_UTF8, type DecodedText } from './encoding.ts';

export interface Replacement {
  start: number;
  end: number;
  text: string;
}

const LONGEST_CHARACTER = 4;

/** How many of the first bytes decode to `text`. */
function byteLength(bytes: Uint8Array, text: string, encoding: string): number {
  if (text === '') return 0;
  const prefix = (length: number) => decodeAs(bytes.subarray(0, length), encoding);

  if (encoding === PLAIN_UTF8.encoding && !text.includes('\uFFFD')) return Buffer.byteLength(text);

  let low = 0;
  let high = Math.min(bytes.length, text.length * LONGEST_CHARACTER);
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (prefix(middle).length < text.length) low = middle + 1;
    else high = middle;
  }
  // Half a character decodes to a stand-in, so the search may stop a little short or long.
  const near = Array.from({ length: 2 * LONGEST_CHARACTER + 1 }, (_, step) => low - LONGEST_CHARACTER + step);
  const fits = (length: number) => length >= 0 && length <= bytes.length && prefix(length) === text;
  return (text.endsWith('\uFFFD') ? near.findLast(fits) : near.find(fits)) ?? low;
}

/** Applies replacements, given in order and in offsets of `file.text`. No byte outside them changes. */
export function splice(
  bytes: Uint8Array,
  file: DecodedText,
  replacements: readonly Replacement[],
): { bytes: Uint8Array; text: string } {
  const { encoding } = file;
  const mark = encodeText('', file);
  const parts = [mark];
  let rest = bytes.subarray(mark.length);
  let text = '';
  let offset = 0;
  for (const replacement of replacements) {
    const kept = file.text.slice(offset, replacement.start);
    const keptLength = byteLength(rest, kept, encoding);
    parts.push(rest.subarray(0, keptLength), encodeText(replacement.text, { encoding, bom: false }));
    rest = rest.subarray(keptLength);
    rest = rest.subarray(byteLength(rest, file.text.slice(replacement.start, replacement.end), encoding));
    text += kept + replacement.text;
    offset = replacement.end;
  }
  text += file.text.slice(offset);
  const result = Buffer.concat([...parts, rest]);
  if (decodeAs(result, encoding) !== (file.bom ? BOM + text : text)) {
    throw new UserError(
      t('The change lies next to bytes that are not valid {0}, and would garble them.', encoding),
    );
  }
  return { bytes: result, text };
}
