import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

const SHOWN_BYTES = 400;

/**
 * The type, mode and bytes of every path below `root`, for comparing with `toEqual`. It shares no code with the
 * store. Entries with a name in `skip` are left out at any depth.
 */
export function walkTree(root: string, skip: string[] = []): Record<string, string> {
  const tree: Record<string, string> = {};
  const visit = (folder: string) => {
    for (const name of fs.readdirSync(path.join(root, folder)).toSorted()) {
      if (skip.includes(name)) continue;
      const relative = path.posix.join(folder, name);
      const file = path.join(root, relative);
      const stats = fs.lstatSync(file);
      const mode = (stats.mode & 0o7777).toString(8);
      if (stats.isSymbolicLink()) tree[relative] = `link ${fs.readlinkSync(file)}`;
      else if (stats.isFile()) tree[relative] = `file ${mode} ${describe(fs.readFileSync(file))}`;
      else tree[relative] = `${stats.isDirectory() ? 'directory' : 'special'} ${mode}`;
      if (stats.isDirectory()) visit(relative);
    }
  };
  visit('');
  return tree;
}

function describe(bytes: Buffer): string {
  return bytes.length <= SHOWN_BYTES
    ? bytes.toString('latin1')
    : createHash('sha1').update(bytes).digest('hex');
}
