import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import picomatch from 'picomatch';
import { isInside } from '../platform/paths.ts';
import type { Scope } from './config-file.ts';
import { markdownFilesIn } from './files.ts';
import { listOf, type MarkdownFile } from './front-matter.ts';
import { markdownReader } from './markdown-reader.ts';
import { realTarget } from './real-target.ts';
import type { Settings } from './settings.ts';

export interface InstructionFile {
  path: string;
  text: string;
}

export interface Instructions {
  files: InstructionFile[];
  problems: string[];
}

interface Workspace {
  root: string;
  settings: Settings;
}

const MAX_HOPS = 4;
const CLAUDE_FILES = ['CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md'];
const AGENTS_FILES = ['AGENTS.md', '.claude/AGENTS.md'];
const FENCE = /^ {0,3}(`{3,}|~{3,})(?![`~]).*\n[^]*?(?:^ {0,3}\1[`~]*[ \t]*$|(?![^]))/gm;
const FENCE_OR_COMMENT = new RegExp(`${FENCE.source}|^ {0,3}<!--[^]*?(?:-->[ \\t]*\\n?|(?![^]))`, 'gm');

/** What every conversation starts with, broadest first. */
export async function loadInstructions({ root, settings }: Workspace): Promise<Instructions> {
  const collector = new Collector({ root, settings }, []);
  collector.add(path.join(settings.managedDirectory, 'CLAUDE.md'), 'managed');
  collector.add(path.join(settings.userDirectory, 'CLAUDE.md'), 'user');
  collector.addRules(settings.userDirectory, 'user');
  for (const folder of foldersDownTo(root)) collector.addFolder(folder);
  collector.addRules(path.join(root, '.claude'), 'project');
  return collector.instructions;
}

/** What applies once `readPath` has been read: the files of the folders above it, and the rules for such paths. */
export async function instructionsFor(
  readPath: string,
  alreadyLoaded: Iterable<string>,
  { root, settings }: Workspace,
): Promise<Instructions> {
  const collector = new Collector({ root, settings }, alreadyLoaded);
  if (!isInside(root, readPath)) return collector.instructions;
  const relative = path.relative(root, readPath).split(path.sep).join('/');
  for (const folder of foldersDownTo(path.dirname(readPath)).slice(foldersDownTo(root).length)) {
    // A dependency's instructions are for its own developers.
    if (path.basename(folder) === 'node_modules') break;
    collector.addFolder(folder);
  }
  collector.addRules(settings.userDirectory, 'user', relative);
  collector.addRules(path.join(root, '.claude'), 'project', relative);
  return collector.instructions;
}

function foldersDownTo(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [...foldersDownTo(parent), folder];
}

class Collector {
  readonly instructions: Instructions = { files: [], problems: [] };
  private readonly root: string;
  private readonly settings: Settings;
  private readonly seen: Set<string>;
  private readonly read: ReturnType<typeof markdownReader>;
  private readonly names: string[];

  constructor({ root, settings }: Workspace, alreadyLoaded: Iterable<string>) {
    this.root = root;
    this.settings = settings;
    this.seen = new Set([...alreadyLoaded].map((file) => realTarget(file)));
    this.read = markdownReader({ ...settings, root }, this.instructions.problems);
    const personal = path.join(settings.userDirectory, 'CLAUDE.md');
    const candidates = foldersDownTo(root).flatMap((folder) =>
      CLAUDE_FILES.map((name) => path.join(folder, name)),
    );
    this.names = candidates.some((file) => file !== personal && existsSync(file))
      ? CLAUDE_FILES
      : [...AGENTS_FILES, ...CLAUDE_FILES];
  }

  addFolder(folder: string): void {
    for (const name of this.names) {
      const file = path.join(folder, name);
      if (!existsSync(file)) continue;
      // A folder above the workspace may be the rest of the same repository, so its files stay within it.
      const read = isInside(this.root, folder)
        ? this.read
        : markdownReader(
            {
              ...this.settings,
              root: folder,
              additionalDirectories: [this.root, ...this.settings.additionalDirectories],
            },
            this.instructions.problems,
          );
      this.add(file, 'project', read);
    }
  }

  /** With `relative`, the rules whose `paths` match it; without, those that have no `paths`. */
  addRules(directory: string, scope: Scope, relative?: string): void {
    for (const file of markdownFilesIn(path.join(directory, 'rules'), this.instructions.problems)) {
      this.add(file, scope, this.read, 0, (rule) => {
        const globs = (rule.get(['paths'], listOf(',')) ?? [])
          .filter(Boolean)
          .map((glob) => glob.replace(/^\.?\/|\/$/g, ''));
        if (relative === undefined) return globs.length === 0;
        return globs.some((glob) =>
          picomatch.isMatch(relative, [glob, `${glob}/**`, ...(glob.includes('/') ? [] : [`**/${glob}`])], {
            dot: true,
          }),
        );
      });
    }
  }

  add(
    file: string,
    scope: Scope,
    read = this.read,
    hops = 0,
    applies?: (file: MarkdownFile) => boolean,
  ): void {
    const real = realTarget(file);
    if (this.seen.has(real) || (scope !== 'managed' && this.isExcluded(file))) return;
    const markdown = read(file, scope);
    if (!markdown || applies?.(markdown) === false) return;
    this.seen.add(real);
    const text = markdown.body
      .replace(FENCE_OR_COMMENT, (all, fence) => (fence || !all.includes('-->') ? all : ''))
      .trim();
    if (text) this.instructions.files.push({ path: file, text });
    if (hops === MAX_HOPS) return;
    for (const imported of this.importsOf(text, path.dirname(file)))
      this.add(imported, scope, read, hops + 1);
  }

  /** Only what names a file counts: `@someone` and `@scope/package` are plain words. */
  private importsOf(text: string, folder: string): string[] {
    const prose = text.replace(FENCE, '').replace(/``.+?``|`[^`\n]*`/g, '');
    return [...prose.matchAll(/(?<=^|[\s(])@((?:\\ |[^\s#])+)/g)].flatMap(([, written = '']) => {
      const name = written.replaceAll('\\ ', ' ').replace(/^~(?=\/)/, () => this.settings.home);
      const spellings = [name, name.replace(/[.,;:!?)]+$/, '')].map((spelling) =>
        path.resolve(folder, spelling),
      );
      return spellings.find((file) => existsSync(file) && statSync(file).isFile()) ?? [];
    });
  }

  private isExcluded(file: string): boolean {
    const spellings = [file, path.relative(this.root, file)].map((spelling) =>
      spelling.split(path.sep).join('/'),
    );
    return this.settings.instructionExcludes.some(
      (glob) => glob && spellings.some((spelling) => picomatch.isMatch(spelling, glob, { dot: true })),
    );
  }
}
