import { t } from '@vscode/l10n';
import type { JSONPath } from 'jsonc-parser';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { ConfigFile, type Scope } from './config-file.ts';

const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
const MAX_REMEMBERED = 2000;

/** YAML is slow to parse, and the same headers are read before every turn. */
const parsed = new Map<string, { data: unknown; error?: { line: number; message: string } }>();

/** A YAML list, or one string with commas or spaces between the items. Those inside brackets do not count. */
export const listOf = (separators: string) =>
  z.union([
    z.array(z.coerce.string()),
    z
      .string()
      .transform((text) =>
        (
          text.match(
            new RegExp(String.raw`(?:\((?:[^()]|\([^()]*\))*\)|\{[^{}]*\}|[^${separators}])+`, 'g'),
          ) ?? []
        )
          .map((item) => item.trim())
          .filter(Boolean),
      ),
  ]);
export const Words = listOf(',\\s');
export const Text = z.union([z.string(), z.number().transform(String)]);
export const Switch = z.union([z.boolean(), z.stringbool()]);

export class MarkdownFile extends ConfigFile {
  readonly body: string;
  /** Its front matter could not be read. */
  readonly broken: boolean;
  private readonly header: string;

  constructor(path: string, scope: Scope, problems: string[], text: string) {
    super(path, scope, problems);
    const match = FRONT_MATTER.exec(text);
    this.header = match?.[1] ?? '';
    this.body = text.slice(match?.[0].length ?? 0).trim();
    const { data, error } = parseHeader(this.header);
    this.data = data;
    this.broken = error !== undefined;
    if (error)
      problems.push(
        `${path}:${error.line + 1}: ${t('The front matter is not valid YAML: {0}', error.message)}`,
      );
  }

  protected lineOf([key]: JSONPath): number {
    return this.header.split('\n').findIndex((line) => line.startsWith(`${key}:`)) + 2;
  }
}

function parseHeader(header: string) {
  if (header === '') return { data: {} };
  let result = parsed.get(header);
  if (!result) {
    result = parseYaml(header);
    // People write `description: Use when: …` and `argument-hint: [a] [b]`, and mean them as text.
    const asText = (_: string, key: string, value: string) => `${key}: ${JSON.stringify(value.trim())}`;
    if (result.error)
      result = parseYaml(
        header.replace(
          /^([\w-]+): +((?![|>][-+]?\s*$|[\w.-]+\s*$|["'].*["']\s*$|\[[^\]]*\]\s*$)\S.*)$/gm,
          asText,
        ),
      );
    if (parsed.size >= MAX_REMEMBERED) parsed.clear();
    parsed.set(header, result);
  }
  return result;
}

function parseYaml(header: string): { data: unknown; error?: { line: number; message: string } } {
  const document = parseDocument(header);
  const [error] = document.errors;
  if (error)
    return {
      data: {},
      error: { line: error.linePos?.[0].line ?? 1, message: error.message.replace(/ at line.*/s, '.') },
    };
  try {
    return { data: document.toJS() };
  } catch (failure) {
    // A value that starts with `*` is taken for an alias.
    return { data: {}, error: { line: 1, message: String(failure) } };
  }
}
