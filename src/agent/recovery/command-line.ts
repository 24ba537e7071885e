// A rough reading of a command, enough to tell a test run from other work. Nothing is permitted on its strength.
import type { Attempt } from './attempt.ts';

export interface Step {
  /** As written, with single spaces. */
  text: string;
  /** From the program's name on, without variables, launchers and the program's folder. */
  call: string;
  /** Whether a later step decides the exit code when this one fails. */
  masked: boolean;
}

const STEP = /((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^;&|\n'"\\])+)([;&|\s]*)/gs;
const LAUNCHER =
  /^(?:[({]\s*|\w+=\S*\s+|(?:env|time|nice|npx|bunx|uvx)\s+(?:-\S+\s+)*|timeout\s+\S+\s+|(?:uv|poetry|pipenv|pdm) run\s+|(?:bundle|pnpm|npm|yarn) exec\s+|\S*python[\d.]* -m\s+|\S*\/)*/;

/** The commands that a Bash call runs one after another, or none for another tool. */
export function stepsOf({ tool, input }: Attempt): Step[] {
  if (tool !== 'Bash' || typeof input.command !== 'string') return [];
  const line = input.command
    .replaceAll(/<<-?\s*(['"]?)(\w+)\1[^\n]*\n.*?^\s*\2$/gms, '')
    .replaceAll(/\s\d?>&\d/g, '')
    .trim();
  const found = [...line.matchAll(STEP)];
  const hiding = /\bpipefail\b/.test(line) ? /^(?!&&|\|(?!\|))/ : /^(?!&&)/;
  const lastHiding = found.slice(0, -1).findLastIndex(([, , joint = '']) => hiding.test(joint));
  return found.map(([, written = ''], index) => {
    const text = written.trim().replaceAll(/\s+/g, ' ');
    return { text, call: text.replace(LAUNCHER, ''), masked: index <= lastHiding };
  });
}
