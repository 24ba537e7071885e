import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** The regular files that git would take in. */
export function filesOf(root: string, scratch: string): string[] {
  const env = { ...process.env, GIT_DIR: path.join(scratch, 'listing'), GIT_WORK_TREE: root };
  execFileSync('git', ['init', '--quiet'], { env, cwd: root });
  const dependencies = ['node_modules/', '__pycache__/', 'venv/'].map((pattern) => `--exclude=${pattern}`);
  const list = ['ls-files', '-z', '--others', '--exclude-standard', ...dependencies];
  const names = execFileSync('git', list, { env, cwd: root, encoding: 'utf8', maxBuffer: 1 << 28 }).split(
    '\0',
  );
  return names.map((name) => path.join(root, name)).filter((file) => fs.lstatSync(file).isFile());
}

/** Hands out files from all over the tree, the same ones in every run. */
export function picker(files: string[]): (count: number) => string[] {
  const editable = files.filter((file) => path.basename(file) !== '.gitignore');
  const stride = 7919;
  let next = 0;
  return (count) =>
    Array.from(
      { length: Math.min(count, editable.length) },
      () => editable[(next++ * stride) % editable.length],
    );
}

let edits = 0;

/** Inserts a line halfway down each file. */
export function edit(files: string[]): void {
  for (const file of files) {
    const bytes = fs.readFileSync(file);
    const at = bytes.indexOf('\n', bytes.length >> 1) + 1;
    const line = Buffer.from(`/* edit number ${++edits} of this benchmark */\n`);
    fs.writeFileSync(file, Buffer.concat([bytes.subarray(0, at), line, bytes.subarray(at)]));
  }
}
