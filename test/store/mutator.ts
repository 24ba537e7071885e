import fs from 'node:fs';
import path from 'node:path';

/** Few names, so that files, folders and links keep taking one another's places. */
const NAMES = ['a', 'b', 'c', 'x.env', 'd', 'd/a', 'd/b', 'd/e', 'd/e/a', 'f', 'f/a', 'f/é 中'];

export const FILE_OPERATIONS = Object.entries({
  insert: 5,
  cut: 2,
  create: 3,
  binary: 1,
  delete: 1,
  rename: 1,
  chmod: 1,
  link: 1,
  folder: 1,
}).flatMap(([kind, weight]) => Array<string>(weight).fill(kind));

/** Random changes to a tree. Every line that it writes is unique. */
export class Mutator {
  readonly #root: string;
  #written = 0;

  constructor(root: string) {
    this.#root = root;
  }

  populate(): void {
    fs.mkdirSync(this.#root);
    fs.writeFileSync(path.join(this.#root, '.gitignore'), '*.env\n');
    for (const name of ['a', 'b', 'x.env', 'd/a', 'd/e/a'])
      this.prepare('create', NAMES.indexOf(name), 0).perform();
  }

  #line = () => `line ${++this.#written} of some length, so that deltas pay\n`;

  /** Nothing for a path that is missing, or lies behind a link or a file. */
  #kindOf(name: string): 'file' | 'directory' | 'link' | undefined {
    if (name.includes('/') && this.#kindOf(path.dirname(name)) !== 'directory') return undefined;
    const stats = fs.lstatSync(path.join(this.#root, name), { throwIfNoEntry: false });
    return stats && (stats.isFile() ? 'file' : stats.isDirectory() ? 'directory' : 'link');
  }

  #isClear(name: string): boolean {
    const parent = path.dirname(name);
    return parent === '.' || ((this.#kindOf(parent) ?? 'directory') === 'directory' && this.#isClear(parent));
  }

  #textFiles(): string[] {
    const names = fs
      .readdirSync(this.#root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile());
    const files = names.map((entry) => path.join(entry.parentPath, entry.name)).sort();
    return files.filter((file) => !file.endsWith('.gitignore') && !fs.readFileSync(file).includes(0));
  }

  allLines(): string[][] {
    return this.#textFiles().flatMap((file) =>
      (fs.readFileSync(file, 'utf8').match(/.+/g) ?? []).map((line) => [file, line]),
    );
  }

  /** `file` is set if a file tool could make this change. */
  prepare(kind: string, a: number, b: number): { file?: string; perform: () => void } {
    const name = NAMES[a % NAMES.length];
    const target = path.join(this.#root, name);
    const existing = this.#kindOf(name);
    const replace = (make: () => void) => () => {
      if (!this.#isClear(name)) return;
      fs.mkdirSync(path.dirname(target), { recursive: true });
      if (existing) fs.rmSync(target, { recursive: true });
      make();
    };
    const byTool = this.#isClear(name) && (existing ?? 'file') === 'file' ? target : undefined;
    switch (kind) {
      case 'insert':
      case 'cut': {
        const files = this.#textFiles();
        const file = files[a % files.length];
        if (!file) return { perform: () => undefined };
        const lines = fs.readFileSync(file, 'utf8').match(/.+\n/g) ?? [];
        lines.splice(
          (b >> 1) % (lines.length + 1),
          Number(kind === 'cut'),
          kind === 'cut' ? '' : this.#line(),
        );
        return { file, perform: () => fs.writeFileSync(file, lines.join('')) };
      }
      case 'create':
        return {
          file: byTool,
          perform: replace(() => fs.writeFileSync(target, Array.from({ length: 12 }, this.#line).join(''))),
        };
      case 'binary':
        if (name.endsWith('.env')) return { perform: () => undefined };
        return { file: byTool, perform: replace(() => fs.writeFileSync(target, `\0\0\0\0${this.#line()}`)) };
      case 'link':
        return { perform: replace(() => fs.symlinkSync(['nowhere', 'nor/here'][b % 2], target)) };
      case 'folder':
        return { perform: name.endsWith('.env') ? () => undefined : replace(() => fs.mkdirSync(target)) };
      case 'delete':
        return { perform: () => existing && fs.rmSync(target, { recursive: true }) };
      case 'chmod':
        return {
          perform: () =>
            existing && existing !== 'link' && fs.chmodSync(target, [0o700, 0o755, 0o775][b % 3]),
        };
      default: {
        const from = NAMES[b % NAMES.length];
        const movable =
          this.#kindOf(from) && !name.startsWith(from) && !from.startsWith(name) && !name.endsWith('.env');
        return {
          perform: movable
            ? replace(() => fs.renameSync(path.join(this.#root, from), target))
            : () => undefined,
        };
      }
    }
  }
}
