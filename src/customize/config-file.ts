import { t } from '@vscode/l10n';
import {
  findNodeAtLocation,
  parse,
  parseTree,
  printParseErrorCode,
  type JSONPath,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { z } from 'zod';
import { readText, reporting } from './files.ts';
import type { SettingsGate } from './settings-gate.ts';
import { withOptionVariables } from './variables.ts';

/** Who wrote a file. `project` and `local` come with the repository. */
export type Scope = 'managed' | 'local' | 'project' | 'user' | 'plugin';

const AnyObject = z.looseObject({});
const AnyList = z.array(z.unknown());

/** A null counts as absent. */
export function valueAt(data: unknown, at: JSONPath): unknown {
  let value = data;
  for (const key of at) {
    if (typeof value !== 'object' || !value || !Object.hasOwn(value, key)) return undefined;
    value = Reflect.get(value, key);
  }
  return value ?? undefined;
}

/** Structured settings that know where each value was written. */
export abstract class ConfigFile {
  readonly path: string;
  readonly scope: Scope;
  protected readonly problems: string[];
  protected data: unknown;

  constructor(path: string, scope: Scope, problems: string[]) {
    this.path = path;
    this.scope = scope;
    this.problems = problems;
  }

  protected abstract lineOf(at: JSONPath): number;

  /** `file:line` */
  origin(at: JSONPath): string {
    return `${this.path}:${this.lineOf(at)}`;
  }

  report(at: JSONPath, cause: string): void {
    this.problems.push(`${this.origin(at)}: ${cause}`);
  }

  raw(at: JSONPath): unknown {
    return valueAt(this.data, at);
  }

  keys(at: JSONPath): string[] {
    return Object.keys(this.get(at, AnyObject) ?? {});
  }

  /** The value at a path, if it is there and has the right shape. A wrong shape is reported. */
  get<T>(at: JSONPath, schema: z.ZodType<T>): T | undefined {
    const value = this.raw(at);
    if (value === undefined) return undefined;
    const result = schema.safeParse(value);
    for (const issue of result.error?.issues ?? []) {
      const where = [...at, ...issue.path.filter((key) => typeof key !== 'symbol')];
      this.report(where, `${where.join('.')}: ${issue.message}`);
    }
    return result.data;
  }

  /** The items of a list. One with a wrong shape is reported, and costs only itself. */
  items<T>(at: JSONPath, schema: z.ZodType<T>): T[] {
    return this.placesIn(at).flatMap((place) => this.get(place, schema) ?? []);
  }

  /** The path of each item of a list. */
  placesIn(at: JSONPath): JSONPath[] {
    return (this.get(at, AnyList) ?? []).map((_, index) => [...at, index]);
  }
}

interface ReadOptions {
  maxMegabytes?: number;
  gate?: SettingsGate;
}

export class JsonFile extends ConfigFile {
  /** Something in it could not be understood. It holds what could be made out. */
  broken = false;
  private text = '';
  private tree: Node | undefined;

  /** Gives nothing if there is no such file. */
  static read(
    path: string,
    scope: Scope,
    problems: string[],
    { maxMegabytes, gate }: ReadOptions = {},
  ): JsonFile | undefined {
    const known = problems.length;
    const onDisk = reporting(path, problems, () => readText(path, maxMegabytes));
    const text = gate ? gate.textOf(path, scope, onDisk) : onDisk;
    if (text === undefined && problems.length === known) return undefined;
    const file = new JsonFile(path, scope, problems);
    if (text?.trim()) file.load(scope === 'plugin' ? withOptionVariables(text) : text);
    file.broken = problems.length > known;
    return file;
  }

  private load(text: string): void {
    this.text = text;
    try {
      this.data = JSON.parse(text);
    } catch {
      const errors: ParseError[] = [];
      this.data = reporting(this.path, this.problems, () => parse(text, errors, { disallowComments: true }));
      const [first] = errors;
      const cause = first
        ? printParseErrorCode(first.error)
            .replace(/\B[A-Z]/g, ' $&')
            .toLowerCase()
        : '';
      const hint = /,\s*$/.test(text.slice(0, first?.offset)) ? t('remove the stray comma') : cause;
      this.problems.push(
        `${this.path}:${this.lineAt(first?.offset ?? 0)}: ${t('This is not valid JSON: {0}.', hint)}`,
      );
      return;
    }
    if (typeof this.data !== 'object' || !this.data || Array.isArray(this.data))
      this.report([], t('The file must hold a JSON object.'));
  }

  /** Whether a key on the way to `at` is written twice, so that JSON keeps only the last. */
  repeats(at: JSONPath): boolean {
    const key = at.at(-1);
    if (this.text.indexOf(`"${key}"`) === this.text.lastIndexOf(`"${key}"`)) return false;
    return (
      (this.nodeAt(at.slice(0, -1))?.children ?? []).filter((pair) => pair.children?.[0]?.value === key)
        .length > 1
    );
  }

  protected lineOf(at: JSONPath): number {
    const node = this.nodeAt(at);
    return node || at.length === 0 ? this.lineAt(node?.offset ?? 0) : this.lineOf(at.slice(0, -1));
  }

  private nodeAt(at: JSONPath) {
    this.tree ??= parseTree(this.text);
    return this.tree && findNodeAtLocation(this.tree, [...at]);
  }

  private lineAt(offset: number): number {
    return this.text.slice(0, offset).split('\n').length;
  }
}
