// Filling in a skill's text. Arguments and command output are put in once, and never read as template.

const COMMAND = /^```![ \t]*\n((?:(?!\n```)[^])*)\n```[ \t]*$|(?<=^|\s)!`([^`\n]+)`/gm;
const PLACEHOLDER = /(\\?)\$(?:ARGUMENTS\[(\d+)\]|\{(\w+)\}|(\w+))/g;

export function commandsIn(body: string): string[] {
  return [...body.matchAll(COMMAND)].map(([, block, inline]) => block ?? inline ?? '');
}

/** Splits at spaces outside quotes. An apostrophe that opens nothing is a letter. */
function splitQuoted(text: string): string[] {
  const tokens = text.matchAll(/"((?:\\.|[^"\\])*)"(?=\s|$)|'([^']*)'(?=\s|$)|(?:\\ |\S)+/gs);
  return [...tokens].map(
    ([all, double, single]) => double?.replace(/\\(["\\])/g, '$1') ?? single ?? all.replaceAll('\\ ', ' '),
  );
}

/** Spells values so that the shell takes them as text, after the part of the command that is `before`. */
function forShell(values: string[], before: string): string {
  const open = before
    .replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"]).*/gs, (_, unclosed = '') => unclosed)
    .at(-1);
  const inSingleQuotes = (value: string) => value.replaceAll("'", String.raw`'\''`);
  if (open === '"') return values.join(' ').replace(/[\\"$`]/g, '\\$&');
  if (open === "'") return inSingleQuotes(values.join(' '));
  return values
    .map((value) => (/^[\w./:@%+=,-]+$/.test(value) ? value : `'${inSingleQuotes(value)}'`))
    .join(' ');
}

export interface Filling {
  args: string;
  argumentNames: string[];
  variables: Record<string, string>;
  /** Gives the text that takes a command's place. */
  run(command: string): Promise<string>;
}

export async function fillTemplate(
  body: string,
  { args, argumentNames, variables, run }: Filling,
): Promise<string> {
  const words = splitQuoted(args);
  let usesArguments = false;

  const substitute = (text: string, isCommand: boolean) =>
    text.replace(
      PLACEHOLDER,
      (all, escape: string, index?: string, variable?: string, name?: string, at = 0) => {
        const position = Number(
          index ?? (argumentNames.includes(name ?? '') ? argumentNames.indexOf(name ?? '') : name),
        );
        const isWhole = name === 'ARGUMENTS';
        const isVariable = variable !== undefined && Object.hasOwn(variables, variable);
        if (!isWhole && !isVariable && !Number.isInteger(position)) return all;
        if (escape) return all.slice(1);
        const value = isVariable
          ? variables[variable]
          : isWhole
            ? args
            : (words[position] ?? (argumentNames.includes(name ?? '') ? '' : undefined));
        if (value === undefined) return all;
        usesArguments ||= !isVariable;
        return isCommand ? forShell(isWhole ? words : [value].filter(Boolean), text.slice(0, at)) : value;
      },
    );

  let filled = '';
  let from = 0;
  for (const match of body.matchAll(COMMAND)) {
    filled +=
      substitute(body.slice(from, match.index), false) +
      (await run(substitute(match[1] ?? match[2] ?? '', true)));
    from = match.index + match[0].length;
  }
  filled += substitute(body.slice(from), false);
  return usesArguments || args === '' ? filled : `${filled}\n\nARGUMENTS: ${args}`;
}
