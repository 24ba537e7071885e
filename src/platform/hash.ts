import { hash } from 'node:crypto';

/** The SHA-256 of some content, in hex: its name in the store. */
export function contentHash(content: Uint8Array | string): string {
  return hash('sha256', content);
}
