// Freeing space takes a little space, so the store holds some back for the day that the disk is full.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { hasCode } from '../platform/errors.ts';
import { tryLstat } from './disk.ts';
import { PRIVATE_FILE, storeFiles } from './layout.ts';

const RESERVE_BYTES = 256 * 1024;

export function keepReserve(directory: string): void {
  const file = storeFiles(directory).reserve;
  if (tryLstat(file)?.size === RESERVE_BYTES) return;
  try {
    // Random, as a file system that compresses would hold nothing back for zeros.
    fs.writeFileSync(file, randomBytes(RESERVE_BYTES), { mode: PRIVATE_FILE });
  } catch (error) {
    if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
    spendReserve(directory);
  }
}

/** Gives whether there was one. */
export function spendReserve(directory: string): boolean {
  const file = storeFiles(directory).reserve;
  const kept = tryLstat(file) !== undefined;
  fs.rmSync(file, { force: true });
  return kept;
}
