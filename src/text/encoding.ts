// The one place where bytes become text, and text becomes bytes again.
import { isUtf8 } from 'node:buffer';
import { t } from '@vscode/l10n';
import iconv from 'iconv-lite';
import { chardet } from 'jschardet';
import { UserError } from '../platform/errors.ts';

export interface TextFormat {
  encoding: string;
  bom: boolean;
}

export interface DecodedText extends TextFormat {
  /** Without the byte order mark. */
  text: string;
}

export const PLAIN_UTF8: TextFormat = { encoding: 'UTF-8', bom: false };

export const BOM = '\uFEFF';

const DETECTION = { encodingEra: chardet.EncodingEra.MODERN_WEB, ignoreThreshold: true, maxBytes: 32 * 1024 };
const SAMPLED_BYTES = 256 * 1024;
/** A few accented letters fit many code pages about equally, so a rarer one needs some evidence. */
const COMMON_ENCODING = /1252|^gb|^cp9|jis|big5|euc|utf/i;
const SOME_EVIDENCE = 0.1;

/** The detector scores all that it is shown, and in source code the ASCII would drown a few native comments. */
function linesBeyondAscii(bytes: Uint8Array): Buffer {
  const start = Math.max(0, bytes.findIndex((byte) => byte === 0 || byte > 0x7f) - 256);
  const lines = Buffer.from(bytes.subarray(start, start + SAMPLED_BYTES))
    .toString('latin1')
    .split('\n');
  return Buffer.from(lines.filter((line) => /[\0\x80-\xff]/.test(line)).join('\n'), 'latin1');
}

function detect(bytes: Uint8Array): string {
  const found =
    chardet
      .detectAll(linesBeyondAscii(bytes), DETECTION)
      .find(({ encoding, confidence }) => confidence >= SOME_EVIDENCE || COMMON_ENCODING.test(encoding ?? ''))
      ?.encoding ?? PLAIN_UTF8.encoding;
  // The detector's names for a byte order mark leave out the order, which writing needs.
  return /^UTF-(16|32)$/.test(found) ? found + (bytes[0] === 0xff ? 'LE' : 'BE') : found;
}

/** The text that these bytes hold, or nothing if they are binary. `declared` is a charset that came with them. */
export function decodeText(bytes: Uint8Array, declared?: string): DecodedText | undefined {
  const encoding = declared ?? (isUtf8(bytes) ? PLAIN_UTF8.encoding : detect(bytes));
  if (!iconv.encodingExists(encoding)) return undefined;
  const text = decodeAs(bytes, encoding);
  if (text.includes('\0')) return undefined;
  const bom = text.startsWith(BOM);
  return { text: bom ? text.slice(1) : text, encoding, bom };
}

/** Decodes part of a file whose encoding is known. A byte order mark stays. */
export function decodeAs(bytes: Uint8Array, encoding: string): string {
  return iconv.decode(bytes, encoding, { stripBOM: false });
}

/** Refuses text that would not read back the same. */
export function encodeText(text: string, { encoding, bom }: TextFormat): Uint8Array {
  const bytes = iconv.encode(bom ? BOM + text : text, encoding);
  if (iconv.decode(bytes, encoding, { stripBOM: bom }) === text) return bytes;
  const lost = Array.from(text).find((char) => iconv.decode(iconv.encode(char, encoding), encoding) !== char);
  throw new UserError(t('The file is encoded as {0}, which has no "{1}".', encoding, lost ?? ''));
}
