// Finds what a text has copied from files that must stay private: whole lines, settings' values, and likely keys.
const BLANK = '[left out]';
/** Anything shorter is as likely to be chance as a quote, unless its name says that it is a secret. */
const MIN_LENGTH = 8;
const MIN_SECRET_LENGTH = 4;

const WORD = /[\p{L}\p{N}]+/gu;
const FROM_FIRST_TO_LAST_WORD = /[\p{L}\p{N}](?:.*[\p{L}\p{N}])?/u;
const SETTING = /^\s*(?:export\s+)?["']?([\w.-]+)["']?\s*[=:]\s*(?:"([^"]*)"|'([^']*)'|(\S+))/;
const SECRET_NAME = /key|secret|token|pass|pwd|credential|auth|salt/i;
/** A switch, or an assignment in code. */
const NO_SECRET = /^(true|false|null|none)$|[;,(]$/i;

function quotablesOf(line: string): string[] {
  const [, name = '', ...forms] = SETTING.exec(line) ?? [];
  const value = forms.find(Boolean) ?? '';
  const isSecret = SECRET_NAME.test(name) && !NO_SECRET.test(value);
  const keys = (line.match(/[\w+-]+/g) ?? []).filter((token) => /\d/.test(token) && /[a-z]/i.test(token));
  const long = [line.trim(), /^[a-z]*$/.test(value) ? '' : value, ...keys].filter(
    ({ length }) => length >= MIN_LENGTH,
  );
  return isSecret ? [...long, value] : long;
}

export class Quotes {
  readonly #quotes = new Set<string>();
  /** By their first word, so that a search costs the length of the text, however many there are. */
  readonly #lengths = new Map<string, Set<number>>();

  addSource(text: string): void {
    for (const quotable of text.split(/[\r\n]+/).flatMap(quotablesOf)) {
      const quote = FROM_FIRST_TO_LAST_WORD.exec(quotable)?.[0] ?? '';
      const first = quote.match(WORD)?.[0];
      if (first === undefined || quote.length < MIN_SECRET_LENGTH) continue;
      this.#quotes.add(quote);
      this.#lengths.set(first, (this.#lengths.get(first) ?? new Set<number>()).add(quote.length));
    }
  }

  blank(text: string): string {
    if (this.#quotes.size === 0) return text;
    let blanked = '';
    let end = 0;
    for (const { 0: word, index } of text.matchAll(WORD)) {
      for (const length of this.#lengths.get(word) ?? []) {
        if (index + length <= end || index + length > text.length) continue;
        if (!this.#quotes.has(text.slice(index, index + length))) continue;
        if (index >= end) blanked += text.slice(end, index) + BLANK;
        end = index + length;
      }
    }
    return blanked + text.slice(end);
  }
}
