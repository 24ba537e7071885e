// Finds the file paths in what the model writes.

export interface FileLocation {
  path: string;
  line?: number;
}

const LINE = /(?::(\d+)(?:[:\-–]\d+)?|#L(\d+)(?:-L?\d+)?)$/;
const PATH = /^(?:[a-z]:)?[\p{L}\p{N}_.@~+$()[\]/\\-]+\.[a-z][a-z\d]{0,9}$/iu;
/** Without a folder or a line, only these endings tell a file from `object.property`. */
const FILE_ENDING =
  /\.(?:[cm]?[jt]sx?|jsonc?|md|py|rs|go|java|kt|cs|cpp|hpp|rb|php|swift|s?css|html|vue|svelte|ya?ml|toml|xml|sql|sh|txt|csv|ipynb)$/;
const LONGEST_PATH = 500;

export function splitLine(text: string): FileLocation {
  const match = LINE.exec(text);
  return match ? { path: text.slice(0, match.index), line: Number(match[1] ?? match[2]) } : { path: text };
}

/** Reads a whole code span as a path, if it looks like one. */
export function pathInCode(text: string): FileLocation | undefined {
  if (text.length > LONGEST_PATH) return undefined;
  const location = splitLine(text);
  const { path, line } = location;
  return PATH.test(path) && (/[/\\]/.test(path) || line !== undefined || FILE_ENDING.test(path))
    ? location
    : undefined;
}

/** Replaces each path in running text, where a bare name such as Node.js is more often a word than a file. */
export function replacePaths(
  text: string,
  plain: (text: string) => string,
  link: (text: string, location: FileLocation) => string,
): string {
  return text
    .split(/([\s,;"'“”‘’!?，。：；、（）]+)/u)
    .map((word) => {
      if (word.length > LONGEST_PATH || !/[/\\:]/.test(word)) return plain(word);
      const [, before = '', core = '', after = ''] = /^([([]*)(.*?)([.:)\]]*)$/.exec(word) ?? [];
      const location = /[/\\:]/.test(core) ? pathInCode(core) : undefined;
      return location ? plain(before) + link(core, location) + plain(after) : plain(word);
    })
    .join('');
}
