// Turns a command line into the flat list of what it would run and redirect.
import path from 'node:path';
import type { Node, Parser } from '@vscode/tree-sitter-wasm';
import { bashParser } from './grammar.ts';
import { isMisread, respell } from './misreadings.ts';
import { isUnusual } from './unusual.ts';
import { Variables, isHarmlessPrefix, isHarmlessVariable, maySet, soleVariable } from './variables.ts';
import { childrenOf, literal, programName, wordsOf, type Word } from './words.ts';
import { unwrap } from './wrappers.ts';

/** The directories that something may run in. `undefined` is one that cannot be told. */
export type Directories = readonly (string | undefined)[];

export interface Invocation {
  words: Word[];
  directories: Directories;
  /** `NAME=value` before it, for variables that could change what it does. */
  assignments: string[];
  /**
   * `none`: it is covered by the approval of another invocation, and only deny and ask rules look at it.
   * `exact`: a rule with wildcards cannot approve it.
   */
  approval: 'none' | 'rule' | 'exact';
}

export interface Script {
  invocations: Invocation[];
  redirects: { target: Word; writes: boolean; directories: Directories }[];
  /** It may run commands that are not in `invocations`. */
  unclear: boolean;
}

interface Place {
  directories: Directories;
  /** Inside a wrapper that is approved as a whole. */
  covered: boolean;
  depth: number;
  /** The variables of the loops around it whose values are all spelled out. */
  loopValues?: ReadonlyMap<string, Word[]>;
}

const MAX_PARSED_LENGTH = 200_000;
const MAX_INVOCATIONS = 500;
const MAX_DEPTH = 8;
const MAX_DIRECTORIES = 16;

export async function parseScript(command: string, cwd: string, home?: string): Promise<Script> {
  if (command.length > MAX_PARSED_LENGTH) return { invocations: [], redirects: [], unclear: true };
  const reader = new ScriptReader(await bashParser(), cwd, home);
  reader.read(command, { directories: [cwd], covered: false, depth: 0 });
  return reader.script;
}

class ScriptReader {
  readonly script: Script = { invocations: [], redirects: [], unclear: false };
  private readonly parser: Parser;
  private readonly home: string | undefined;
  private readonly variables = new Variables();
  /** Every directory that the shell may have been in so far. */
  private readonly visited: Set<string | undefined>;
  private loops = 0;

  constructor(parser: Parser, cwd: string, home: string | undefined) {
    this.parser = parser;
    this.home = home;
    this.visited = new Set([cwd]);
  }

  read(source: string, place: Place): void {
    const tree = place.depth <= MAX_DEPTH ? this.parser.parse(source) : null;
    if (!tree) {
      this.script.unclear = true;
      return;
    }
    try {
      this.visit(tree.rootNode, place);
      if (!isMisread(tree.rootNode, source)) return;
    } catch (error) {
      // Nesting deep enough to exhaust the stack.
      if (!(error instanceof RangeError)) throw error;
    } finally {
      tree.delete();
    }
    this.script.unclear = true;
    const respelled = respell(source);
    if (respelled !== source) this.read(respelled, { ...place, covered: true, depth: place.depth + 1 });
  }

  /** Returns where the shell is if `node` succeeds. `redirects` are those that the grammar hung on a parent. */
  private visit(node: Node, place: Place, redirects: Node[] = []): Directories {
    const children = childrenOf(node);
    switch (node.type) {
      case 'command':
        return this.command(node, place, redirects);
      case 'redirected_statement': {
        const body = node.childForFieldName('body');
        const own = [...children.filter((child) => child.id !== body?.id), ...redirects];
        if (body) return this.visit(body, place, own);
        this.redirect(own, place);
        return this.anywhere();
      }
      case 'list':
      case 'pipeline':
      case 'negated_command':
        return this.chain(node, place, redirects);
      case 'variable_assignment':
        this.assign(node, place);
        break;
      case 'for_statement':
        place = this.enterLoop(node, place);
        break;
      case 'declaration_command':
      case 'unset_command':
        this.declaration(node, place);
        break;
    }
    if (isUnusual(node)) this.add([literal(':'), literal(node.text)], place, 'exact');
    if (this.redirect(redirects, place).length > 0) this.script.unclear = true;
    const repeats = /^(for_|c_style_for_|while_|function_)/.test(node.type) ? 1 : 0;
    this.loops += repeats;
    const known = this.visited.size;
    for (const child of children) {
      if (child.type.endsWith('_redirect')) this.redirect([child], place);
      else
        this.visit(child, this.visited.size === known ? place : { ...place, directories: this.anywhere() });
    }
    this.loops -= repeats;
    return this.visited.size === known ? place.directories : this.anywhere();
  }

  private chain(node: Node, place: Place, redirects: Node[]): Directories {
    const parts = childrenOf(node);
    const certain = parts.some((part) => part.type === '&&');
    const known = this.visited.size;
    let directories = place.directories;
    let moved = false;
    for (const part of parts.filter((child) => child.isNamed)) {
      const after = this.visit(part, { ...place, directories }, part === parts.at(-1) ? redirects : []);
      moved ||= after !== directories || this.visited.size !== known;
      if (moved) directories = certain ? after : this.anywhere();
    }
    return directories;
  }

  private command(node: Node, place: Place, outer: Node[]): Directories {
    const words: Word[] = [];
    const assignments: string[] = [];
    const redirects: Node[] = [];
    for (const child of childrenOf(node)) {
      if (child.type.endsWith('_redirect')) redirects.push(child);
      else if (child.type !== 'variable_assignment') words.push(...this.words(child, place));
      else {
        assignments.push(child.text);
        for (const part of childrenOf(child)) this.visit(part, place);
      }
    }
    redirects.push(...outer);
    // The commands after a here-document's first line hang below its redirect, and may follow a `cd`.
    words.push(...this.redirect(redirects, place));
    const input = redirects.flatMap((redirect) => {
      if (redirect.type === 'heredoc_redirect')
        return childrenOf(redirect).find((part) => part.type === 'heredoc_body')?.text ?? [];
      const string = redirect.type === 'herestring_redirect' && redirect.lastChild;
      return string ? wordsOf(string, this.home).map((word) => word.text) : [];
    });
    for (const guess of this.variables.substitute(words)) this.invoke(guess, [], { ...place, covered: true });
    const after = this.invoke(words, assignments, place, input);
    if (after !== place.directories && input.length > 0) this.script.unclear = true;
    return after;
  }

  private invoke(words: Word[], assigned: string[], place: Place, input: string[] = []): Directories {
    const { directories, covered } = place;
    if (place.depth > MAX_DEPTH || this.script.invocations.length >= MAX_INVOCATIONS) {
      this.script.unclear = true;
      return directories;
    }
    const assignments = assigned.filter((assignment) => !isHarmlessPrefix(assignment));
    const wrapped = unwrap(words);
    const transparent =
      wrapped?.kind === 'transparent' && (assignments.length === 0 || wrapped.scripts.length === 0);
    const exact = wrapped !== undefined && wrapped.kind !== 'runner';
    const approval = covered || transparent ? 'none' : exact ? 'exact' : 'rule';
    if (words.length > 0) this.script.invocations.push({ words, directories, assignments, approval });
    else if (assignments.length > 0) this.add(assignments.map(literal), place, 'exact');
    if (!wrapped)
      return /^(cd|pushd|popd)$/.test(programName(words[0])) ? this.enter(words, place) : directories;

    const inner = { directories, covered: covered || !transparent, depth: place.depth + 1 };
    const known = this.visited.size;
    for (const command of wrapped.commands)
      this.invoke(command, [...assignments, ...wrapped.assignments], inner, input);
    for (const script of [...wrapped.scripts.map((word) => word.text), ...(wrapped.runsInput ? input : [])]) {
      this.read(script, inner);
    }
    if (wrapped.scripts.some((word) => word.dynamic) || (wrapped.runsInput && input.length === 0)) {
      this.script.unclear = true;
    }
    return this.visited.size === known ? directories : this.anywhere();
  }

  private enter([program, target, extra]: Word[], place: Place): Directories {
    const plain =
      program?.text !== 'popd' &&
      target &&
      !extra &&
      !target.dynamic &&
      !target.glob &&
      !/^[-+]/.test(target.text);
    const followable = plain && this.visited.size < MAX_DIRECTORIES;
    const after = place.directories.map((from) => {
      if (!followable || (this.loops > 0 && !path.isAbsolute(target.text))) return undefined;
      return from === undefined ? undefined : path.resolve(from, target.text);
    });
    for (const directory of after) this.visited.add(directory);
    // On the next round, the commands before this one run elsewhere too.
    if (this.loops > 0) this.add([literal('cd')], place, 'exact');
    return after;
  }

  /** Records the redirects, and returns the arguments that the grammar took for part of them. */
  private redirect(redirects: Node[], place: Place): Word[] {
    return redirects.flatMap((node) => {
      const children = childrenOf(node);
      if (node.type !== 'file_redirect') {
        return children.flatMap((child, i) => {
          if (node.fieldNameForChild(i) === 'argument') return this.words(child, place);
          if (child.type === 'file_redirect') return this.redirect([child], place);
          this.visit(child, place);
          return [];
        });
      }
      const operator = children.find((child) => !child.isNamed)?.text ?? '';
      const destinations = node.childrenForFieldName('destination').filter((child) => child !== null);
      const words = destinations.flatMap((child) => this.words(child, place));
      const target = operator.endsWith('-') ? undefined : words.shift();
      const isStream = operator.endsWith('&') && /^(\d+-?|-)$/.test(target?.text ?? '');
      if (target && !isStream && destinations[0]?.type !== 'process_substitution') {
        for (const [guess = target] of [[target], ...this.variables.substitute([target])]) {
          this.script.redirects.push({
            target: guess,
            writes: operator.includes('>'),
            directories: place.directories,
          });
        }
      }
      return words;
    });
  }

  private words(node: Node, place: Place): Word[] {
    this.visit(node, place);
    // What it reads and writes is judged with its own commands.
    if (node.type === 'process_substitution') return [{ ...literal('/dev/stdin'), source: node.text }];
    return wordsOf(node, this.home).map((word) => ({
      ...word,
      oneOf: place.loopValues?.get(soleVariable(word) ?? ''),
    }));
  }

  private enterLoop(loop: Node, place: Place): Place {
    const name = loop.childForFieldName('variable')?.text ?? '';
    const values = this.bind(name, loop.childrenForFieldName('value'), place);
    const body = loop.childForFieldName('body');
    if (!body || maySet(body, name) || values.length === 0) return place;
    return { ...place, loopValues: new Map(place.loopValues).set(name, values) };
  }

  private assign(node: Node, place: Place): void {
    this.bind(
      node.childForFieldName('name')?.text ?? '',
      [node.childForFieldName('value')],
      place,
      node.text,
    );
  }

  private bind(name: string, nodes: (Node | null)[], place: Place, source = `${name}=`): Word[] {
    const values = nodes.flatMap((value) => (value ? wordsOf(value, this.home) : []));
    this.variables.set(name, values);
    if (!isHarmlessVariable(name)) this.add([literal(source)], place, 'exact');
    return values;
  }

  private declaration(node: Node, place: Place): void {
    const [keyword, ...rest] = childrenOf(node);
    const onlyAssigns =
      keyword?.text === 'export' &&
      rest.length > 0 &&
      rest.every((part) => part.type === 'variable_assignment');
    if (!onlyAssigns)
      this.add(
        childrenOf(node).map((part) => literal(part.text)),
        place,
        'rule',
      );
  }

  private add(words: Word[], { directories, covered }: Place, approval: Invocation['approval']): void {
    this.script.invocations.push({
      words,
      directories,
      assignments: [],
      approval: covered ? 'none' : approval,
    });
  }

  private anywhere(): Directories {
    return [...this.visited];
  }
}
