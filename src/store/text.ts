import type { TextFormat } from '../text/encoding.ts';
import { countLineChanges, type LineCounts } from '../text/lines.ts';

export interface Counts extends LineCounts {
  binary: boolean;
}

export const NO_BYTES = Buffer.alloc(0);

/** A file's text as bytes in which a line feed is one byte. `format` is set if it had to be converted for that. */
export interface Text {
  bytes: Buffer;
  format?: TextFormat;
}

/** Nothing for a binary file. Only a file with a zero byte, such as UTF-16, is decoded at all. */
export async function asText(bytes: Buffer): Promise<Text | undefined> {
  if (!bytes.includes(0)) return { bytes };
  // No text has four zeros in a row, and nearly every binary file does. This spares a build the cost of detection.
  if (bytes.includes('\0\0\0\0')) return undefined;
  const { decodeText } = await import('../text/encoding.ts');
  const decoded = decodeText(bytes);
  return (
    decoded && { bytes: Buffer.from(decoded.text), format: { encoding: decoded.encoding, bom: decoded.bom } }
  );
}

export async function countChanges(before: Buffer, after: Buffer): Promise<Counts> {
  const old = await asText(before);
  const fresh = old && (await asText(after));
  if (!old || !fresh) return { added: 0, removed: 0, binary: true };
  return { ...countLineChanges(old.bytes, fresh.bytes), binary: false };
}
