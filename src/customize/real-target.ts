import { readlinkSync, realpathSync } from 'node:fs';
import path from 'node:path';

const MAX_LINKS = 40;

/** Where a read or write of `file` would land, with every link followed. Nothing on the way needs to exist. */
export function realTarget(file: string, links = 0): string {
  try {
    return realpathSync.native(file);
  } catch {
    const parent = path.dirname(file);
    if (parent === file) return file;
    const resolved = path.join(realTarget(parent, links), path.basename(file));
    const link = links < MAX_LINKS ? linkText(resolved) : undefined;
    if (link === undefined) return resolved;
    return realTarget(
      path.isAbsolute(link) ? link : `${path.dirname(resolved)}${path.sep}${link}`,
      links + 1,
    );
  }
}

function linkText(file: string): string | undefined {
  try {
    return readlinkSync(file);
  } catch {
    return undefined;
  }
}
