// What the shell makes of a word before a program sees it.
import os from 'node:os';
import type { Node } from '@vscode/tree-sitter-wasm';

export interface Word {
  /** As it was typed. */
  source: string;
  /** With quotes and escapes removed. Parts that are known only at run time stay as typed. */
  text: string;
  /** Part of it is known only at run time. */
  dynamic: boolean;
  /** Set when it has wildcards; its literal characters are escaped. */
  glob?: string;
  /** For a loop's variable: all the values that it can have. */
  oneOf?: Word[];
}

const MAX_ALTERNATIVES = 64;
const ANSI_ESCAPES: Record<string, string> = {
  n: '\n',
  t: '\t',
  r: '\r',
  e: '\x1b',
  a: '\x07',
  b: '\b',
  f: '\f',
  v: '\v',
};

export const literal = (text: string): Word => ({ source: text, text, dynamic: false });
export const texts = (words: readonly Word[]) => words.map((word) => word.text);
export const UNKNOWN_WORD: Word = { source: '$@', text: '$@', dynamic: true };

export function childrenOf(node: Node): Node[] {
  return node.children.filter((child) => child !== null);
}

const quote = (text: string) => text.replace(/[\\*?[\]{},~]/g, '\\$&');
const unquote = (pattern: string) => pattern.replace(/\\(.)/gs, '$1');

/** The words that one argument becomes: several when it has braces. */
export function wordsOf(node: Node, home = os.homedir()): Word[] {
  let dynamic = false;

  const expansion = (text: string): string => {
    if (text === '$HOME' || text === '${HOME}') return quote(home);
    dynamic = true;
    return quote(text);
  };

  const patternOf = (part: Node): string => {
    switch (part.type) {
      case 'command_name':
      case 'concatenation':
        return childrenOf(part).map(patternOf).join('');
      case 'word':
      case 'number':
      case 'variable_name':
      case 'test_operator':
        return part.text;
      case 'raw_string':
        return quote(part.text.slice(1, -1));
      case 'ansi_c_string':
        return quote(decodeAnsi(part.text.slice(2, -1)));
      case 'string':
        return doubleQuoted(part);
      default:
        return part.isNamed || part.text === '$' ? expansion(part.text) : quote(part.text);
    }
  };

  // The grammar leaves line breaks out of a string's children, so its text is cut from the source.
  const doubleQuoted = (string: Node): string => {
    const plain = (from: number, to: number) =>
      quote(string.text.slice(from, to).replace(/\\\n|\\([$`"\\])/g, '$1'));
    let pattern = '';
    let at = 1;
    for (const child of childrenOf(string)) {
      if (!child.isNamed || child.type === 'string_content') continue;
      pattern += plain(at, child.startIndex - string.startIndex) + expansion(child.text);
      at = child.endIndex - string.startIndex;
    }
    return pattern + plain(at, -1);
  };

  const whole = patternOf(node);
  const alternatives = expandBraces(whole);
  return (alternatives ?? [whole]).map((alternative) => {
    const pattern = alternative.replace(/^~(?=\/|$)/, () => quote(home));
    const unescaped = pattern.replace(/\\./gs, '_');
    return {
      source: alternatives?.length === 1 ? node.text : unquote(pattern),
      text: unquote(pattern),
      dynamic: dynamic || !alternatives || /^~|\{[^{}]*\.\.[^{}]*\}/.test(unescaped),
      glob: /[*?]|\[.+\]/.test(unescaped) ? pattern : undefined,
    };
  });
}

function decodeAnsi(text: string): string {
  return text.replace(
    /\\(x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U0000[\da-fA-F]{4}|[0-7]{1,3}|.)/gs,
    (all, code: string) => {
      if (/^[xuU]./.test(code)) return String.fromCharCode(parseInt(code.slice(1), 16));
      if (/^[0-7]/.test(code)) return String.fromCharCode(parseInt(code, 8));
      return ANSI_ESCAPES[code] ?? (`\\'"?`.includes(code) ? code : all);
    },
  );
}

/** Gives nothing when there would be too many words to check. */
function expandBraces(pattern: string): string[] | undefined {
  const done: string[] = [];
  const waiting = [pattern];
  for (let next = waiting.shift(); next !== undefined; next = waiting.shift()) {
    const parts = splitAtBraces(next);
    if (parts) waiting.unshift(...parts);
    else done.push(next);
    if (done.length + waiting.length > MAX_ALTERNATIVES) return undefined;
  }
  return done;
}

function splitAtBraces(pattern: string): string[] | undefined {
  // For each open brace, its position and those of its commas.
  const open: number[][] = [];
  for (const { 0: mark, index } of pattern.matchAll(/\\.|[{,}]/gs)) {
    if (mark === '{') open.push([index]);
    if (mark === ',') open.at(-1)?.push(index);
    const cuts = mark === '}' ? open.pop() : undefined;
    if (cuts && cuts.length > 1) {
      const [before, after] = [pattern.slice(0, cuts[0]), pattern.slice(index + 1)];
      return cuts.map((cut, i) => before + pattern.slice(cut + 1, cuts[i + 1] ?? index) + after);
    }
  }
  return undefined;
}

/** `rm` for `/bin/rm` and `RM.exe`. */
export function programName(word: Word | undefined): string {
  return (word?.text.split(/[\\/]/).at(-1) ?? '').toLowerCase().replace(/\.(exe|cmd|bat)$/, '');
}

/** Whether the name means the system's program, and not one that the project may have supplied. */
export function isSystemProgram(word: Word | undefined): boolean {
  return word !== undefined && !word.dynamic && /^((\/usr)?\/bin\/)?[a-z\d_.:[-]+$/.test(word.text);
}

export interface Arguments {
  /** Short flags are taken apart: `-rn` is `-r` and `-n`. */
  flags: { name: string; value?: Word }[];
  operands: Word[];
}

/** Sorts arguments as getopt does. `valued` lists the flags that take a value, separated by spaces. */
export function splitArguments(words: readonly Word[], valued = '', stopAtOperand = false): Arguments {
  const takesValue = new Set(valued.split(' '));
  const flags: Arguments['flags'] = [];
  const operands: Word[] = [];
  const rest = [...words];
  for (let word = rest.shift(); word; word = rest.shift()) {
    const { text, dynamic } = word;
    const tail = (from: number): Word => ({ ...literal(text.slice(from)), dynamic });
    if (text === '--') break;
    if (!/^-./.test(text)) {
      operands.push(word);
      if (stopAtOperand) break;
    } else if (text.startsWith('--')) {
      const equals = text.indexOf('=');
      if (equals > 0) flags.push({ name: text.slice(0, equals), value: tail(equals + 1) });
      else flags.push({ name: text, value: takesValue.has(text) ? rest.shift() : undefined });
    } else {
      for (let i = 1; i < text.length; i++) {
        const name = `-${text[i]}`;
        const hasValue = takesValue.has(name);
        flags.push({ name, value: !hasValue ? undefined : i + 1 < text.length ? tail(i + 1) : rest.shift() });
        if (hasValue) break;
      }
    }
  }
  return { flags, operands: [...operands, ...rest] };
}

/** Whether any of these flags is given. A long flag may be shortened, as getopt allows. */
export function hasFlag({ flags }: Arguments, names: string): boolean {
  const wanted = names.split(' ');
  return flags.some(({ name }) =>
    wanted.some((full) => full === name || (name.startsWith('--') && full.startsWith(name))),
  );
}

export const flagValues = (args: Arguments, names: string): Word[] =>
  args.flags.flatMap(({ name, value }) => (value && names.split(' ').includes(name) ? [value] : []));
