// Matching and writing allow rules for Bash. They are read narrowly.
import { matchesWildcard } from '../customize/wildcard.ts';
import { matchesPrefixRule } from './rule-book.ts';
import type { Invocation } from './shell/script.ts';
import { programName, type Word } from './shell/words.ts';

/** These take a subcommand, which makes a prefix worth remembering. */
const HAS_SUBCOMMANDS =
  /^(git|npm|pnpm|yarn|bun|cargo|go|make|just|dotnet|mvn|gradle|gradlew|pip3?|uv|poetry|bundle|composer|rake|swift|npx|bunx|docker|gh)$/;
/** With these, what matters comes one word later. */
const NAMES_A_TARGET = /^(run|run-script|exec|dlx|compose|pr|issue)$/;
/** A prefix of these would allow anything at all, or much that cannot be undone. */
const TOO_BROAD =
  /^(git (push|reset|clean|checkout|restore|config|rebase|branch|stash|submodule|bisect)|docker (run|exec|rm|compose (run|exec|down))|gh (api|repo|release|secret|auth)|(go|cargo|bun) run|\S+( \S+)? (node|tsx|python3?|bash|sh))\b/;
const INTERPRETERS = /^(python[\d.]*|node|deno|ruby|perl|php|(ba|z|da)?sh|psql|mysql|sqlite3)$/;
const CHECKERS =
  /^(pytest|jest|vitest|mocha|tsc|eslint|oxlint|prettier|ruff|mypy|black|rspec|phpunit|shellcheck|mkdir|touch)$/;

const typed = (words: readonly Word[]) => words.map((word) => word.source);
const unquoted = (words: readonly Word[]) =>
  words.map((word) => (/\s/.test(word.text) ? word.source : word.text));

export function spell({ assignments, words }: Invocation): string {
  return [...assignments, ...typed(words)].join(' ');
}

export function isExactly(specifier: string, command: string): boolean {
  return specifier.replaceAll('\\*', '*') === command.trim();
}

export function allowsInvocation(specifier: string, invocation: Invocation): boolean {
  const { words, assignments, approval } = invocation;
  if (isExactly(specifier, spell(invocation))) return true;
  if (approval === 'exact' || words[0]?.dynamic) return false;
  // Assignments must be spelled out by the rule: a star after `A=1` must not swallow the program.
  const written = specifier.split(' ', assignments.length);
  if (
    !assignments.every(
      (assignment, i) =>
        matchesWildcard(written[i]?.replace(/:\*$/, '') ?? '', assignment) && written[i]?.includes('='),
    )
  )
    return false;
  const rest = specifier.split(' ').slice(assignments.length).join(' ');
  if (assignments.length > 0 && rest.startsWith('*')) return false;
  return [typed(words), unquoted(words)].some((spelling) => matchesPrefixRule(rest, spelling.join(' ')));
}

/** The rule that "always" would save. */
export function ruleForInvocation(invocation: Invocation): string | undefined {
  const { words, assignments, approval } = invocation;
  const name = programName(words[0]);
  const length = CHECKERS.test(name)
    ? 1
    : !HAS_SUBCOMMANDS.test(name)
      ? 0
      : NAMES_A_TARGET.test(words[1]?.text ?? '')
        ? 3
        : 2;
  const prefix = typed(words.slice(0, length));
  const isPlain = prefix.length === length && prefix.every((word) => /^[\w./@][\w./:@-]*$/.test(word));
  if (
    length > 0 &&
    isPlain &&
    approval === 'rule' &&
    assignments.length === 0 &&
    !TOO_BROAD.test(prefix.join(' '))
  ) {
    return `Bash(${prefix.join(' ')}:*)`;
  }
  // The same words could do something else next time.
  const runsInput = INTERPRETERS.test(name) && words.slice(1).every((word) => word.text.startsWith('-'));
  if (runsInput || words.some((word) => word.dynamic) || name === ':') return undefined;
  const command = spell(invocation);
  return command.length > 200 || /\n|\\\*/.test(command)
    ? undefined
    : `Bash(${command.replaceAll('*', '\\*')})`;
}
