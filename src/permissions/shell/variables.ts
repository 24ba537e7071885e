import type { Node } from '@vscode/tree-sitter-wasm';
import { literal, type Word } from './words.ts';

const MAX_GUESSES = 32;
const REFERENCE = /\$(?:(\w+)|\{(\w+)\})/g;

const HARMLESS =
  /^(CI|TZ|LANG|LANGUAGE|LC_[A-Z]+|TERM|COLUMNS|LINES|NO_COLOR|FORCE_COLOR|CLICOLOR(_FORCE)?|DEBUG|NODE_ENV|RAILS_ENV|RUST_LOG|RUST_BACKTRACE|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|GOOS|GOARCH|CGO_ENABLED)$/;

/** Whether setting it cannot make a program run other code or go elsewhere. Lower-case names are a script's own. */
export function isHarmlessVariable(name: string): boolean {
  return (
    HARMLESS.test(name) ||
    (/^[a-z_][a-z\d_]*$/.test(name) && !/proxy|config|^(npm|yarn|pnpm)_|^path$/.test(name))
  );
}

/** The same for `NAME=value` in front of one command, where a few more are harmless. */
export function isHarmlessPrefix(assignment: string): boolean {
  return (
    /^((GIT_)?PAGER=cat|IFS=.?)$/.test(assignment) || isHarmlessVariable(assignment.replace(/\+?=.*/s, ''))
  );
}

/** Whether anything below `node` could give the variable another value. */
export function maySet(node: Node, name: string): boolean {
  return node
    .descendantsOfType(['variable_name', 'word'])
    .some((mention) => mention?.text === name && !mention.parent?.type.endsWith('expansion'));
}

/** The variable that makes up the whole of a word. */
export function soleVariable({ source, dynamic }: Word): string | undefined {
  const [, , bare, braced] = (dynamic && /^("?)\$(?:(\w+)|\{(\w+)\})\1$/.exec(source)) || [];
  return bare ?? braced;
}

/** The values that a script gives its own variables, so that rules can see through `for f in .env; do cat $f; done`. */
export class Variables {
  private readonly values = new Map<string, Word[]>();

  set(name: string, values: Word[]): void {
    const known = values.flatMap((value) => (value.dynamic ? this.substitute([value]).flat() : [value]));
    this.values.set(name, [...(this.values.get(name) ?? []), ...known.filter((value) => !value.dynamic)]);
  }

  /** Other readings of `words`, with known variables filled in. They can only add to what is checked. */
  substitute(words: Word[]): Word[][] {
    const names = words.flatMap((word) => (word.dynamic ? [...word.text.matchAll(REFERENCE)] : []));
    let guesses = [words];
    for (const name of new Set(names.map((match) => match[1] ?? match[2] ?? ''))) {
      const values = this.values.get(name);
      if (!values?.length) continue;
      guesses = guesses
        .flatMap((guess) => values.map((value) => guess.flatMap((word) => fill(word, name, value))))
        .slice(0, MAX_GUESSES);
    }
    return guesses.filter((guess) => guess !== words);
  }
}

function fill(word: Word, name: string, value: Word): Word[] {
  if (!word.dynamic) return [word];
  const text = word.text.replace(REFERENCE, (all, bare, braced) =>
    (bare ?? braced) === name ? value.text : all,
  );
  const fields = word.source.includes('"') ? [text] : text.split(/\s+/).filter(Boolean);
  return fields.map((field) => ({
    ...literal(field),
    dynamic: /[$`]/.test(field),
    glob: (value.glob ?? word.glob) === undefined ? undefined : field,
  }));
}
