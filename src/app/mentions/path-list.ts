// The workspace's files and folders, held ready for fuzzy search.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { rgPath } from '@vscode/ripgrep';
import fuzzysort from 'fuzzysort';

export interface PathMatch {
  kind: 'file' | 'folder';
  /** As `displayPath` writes it; a folder's ends in a slash. */
  label: string;
  path: string;
}

/** A home directory can hold millions; the rest are left out. */
const MAX_PATHS = 500_000;
const MAX_MATCHES = 20;
const SHORTLIST = 1_000;
const LIST_FILES = ['--files', '--null', '--hidden', '--no-require-git', '--no-config', '--path-separator=/'];
const NEVER_LISTED = ['--glob=!.git', '--glob=!.hg', '--glob=!.svn', '--glob=!node_modules'];

export class PathList {
  readonly #roots: readonly string[];
  /** Shortest first. */
  #labels: string[] = [];

  constructor(roots: readonly string[]) {
    this.#roots = roots;
  }

  /** Lists the workspace again and returns how many paths it has. Searches meanwhile see the old list. */
  async refresh(): Promise<number> {
    const labels = new Set<string>();
    // Sorted as they come, since a keystroke may be waiting behind any long stretch of work here.
    const byLength: string[][] = [];
    for (const root of this.#roots) {
      const prefix = this.#prefixOf(root);
      for await (const files of filesIn(root)) {
        for (const file of files) {
          for (let label = prefix + file; label && !labels.has(label); label = parentOf(label)) {
            labels.add(label);
            (byLength[label.length] ??= []).push(label);
          }
        }
        if (labels.size > MAX_PATHS) break;
        await setImmediate();
      }
    }
    this.#labels = ([] as string[]).concat(...Object.values(byLength));
    return labels.size;
  }

  /** Best first. With no query, what lies at the top of the workspace. */
  search(typed: string): PathMatch[] {
    const query = typed.trim().replaceAll('\\', '/');
    const labels = query ? this.#rank(query) : this.#labels.filter((label) => !parentOf(label)).sort();
    return labels.slice(0, MAX_MATCHES).flatMap((label) => this.#matchesFor(label));
  }

  /** fuzzysort needs 2 KB a path, so it sees only a shortlist: paths that hold the query whole, or letter by letter. */
  #rank(query: string): string[] {
    const letters = Array.from(query, (letter) => letter.replace(/[$()*+.?[\\\]^{|}]/, '\\$&'));
    const whole = new RegExp(letters.join(''), 'i');
    const scattered = new RegExp(`^${letters.map((letter) => `[^${letter}]*${letter}`).join('')}`, 'i');
    const shortlist = new Set([...this.#shortest(whole), ...this.#shortest(scattered)]);
    const targets = Array.from(shortlist, (label) => fuzzysort.prepare(label));
    return fuzzysort.go(query, targets, { limit: MAX_MATCHES, threshold: 0 }).map((match) => match.target);
  }

  #shortest(pattern: RegExp): string[] {
    const found = [];
    for (const label of this.#labels) {
      if (pattern.test(label) && found.push(label) === SHORTLIST) break;
    }
    return found;
  }

  /** Several roots may share a name. */
  #matchesFor(label: string): PathMatch[] {
    const kind = label.endsWith('/') ? 'folder' : 'file';
    return this.#roots
      .filter((root) => label.startsWith(this.#prefixOf(root)))
      .map((root) => ({ kind, label, path: path.resolve(root, label.slice(this.#prefixOf(root).length)) }));
  }

  #prefixOf(root: string): string {
    return this.#roots.length > 1 ? `${path.basename(root)}/` : '';
  }
}

function parentOf(label: string): string {
  return label.slice(0, label.slice(0, -1).lastIndexOf('/') + 1);
}

/** Yields paths relative to `root`, a batch at a time. */
async function* filesIn(root: string): AsyncGenerator<string[]> {
  // Enough to find the global gitignore. The whole environment could hold the API key.
  const { HOME, USERPROFILE, XDG_CONFIG_HOME } = process.env;
  const ripgrep = spawn(rgPath, [...LIST_FILES, ...NEVER_LISTED], {
    cwd: root,
    env: { HOME, USERPROFILE, XDG_CONFIG_HOME },
    stdio: ['ignore', 'pipe', 'ignore'],
    windowsHide: true,
  });
  await once(ripgrep, 'spawn');
  try {
    let unfinished = '';
    for await (const chunk of ripgrep.stdout.setEncoding('utf8')) {
      const files = `${unfinished}${chunk}`.split('\0');
      unfinished = files.pop() ?? '';
      yield files;
    }
  } finally {
    ripgrep.kill();
  }
}
