// Writing a new file and renaming it would break hard links and lose the owner and extended attributes.
import fs from 'node:fs';
import path from 'node:path';

function writeAt(fd: number, bytes: Uint8Array, from: number, to: number): void {
  for (let at = from; at < to;) at += fs.writeSync(fd, bytes, at, to - at, at);
}

function overwrite(fd: number, bytes: Uint8Array): void {
  const old = fs.readFileSync(fd);
  const shared = Math.min(old.length, bytes.length);
  let overwriting = false;
  try {
    // The file grows first, so that a full disk is met before any old byte is gone.
    writeAt(fd, bytes, shared, bytes.length);
    overwriting = true;
    writeAt(fd, bytes, 0, shared);
    fs.ftruncateSync(fd, bytes.length);
  } catch (error) {
    fs.ftruncateSync(fd, old.length);
    if (overwriting) writeAt(fd, old, 0, shared);
    throw error;
  }
}

function create(file: string, bytes: Uint8Array): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const fd = fs.openSync(file, 'wx');
  try {
    writeAt(fd, bytes, 0, bytes.length);
  } catch (error) {
    fs.rmSync(file);
    throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/**
 * Gives `file` these bytes and changes nothing else about it; a write that fails leaves it as it was.
 * Synchronous, so that no keystroke can arrive between the caller's last check and the write.
 */
export function writeInPlace(file: string, bytes: Uint8Array): void {
  if (!fs.existsSync(file)) return create(file, bytes);
  const fd = fs.openSync(file, fs.constants.O_RDWR | fs.constants.O_NOFOLLOW);
  try {
    overwrite(fd, bytes);
  } finally {
    fs.closeSync(fd);
  }
}
