// The grammar is built for editors, and in a few places reads a command differently from bash without
// reporting an error. Nothing is approved on such a reading.
import type { Node } from '@vscode/tree-sitter-wasm';
import { childrenOf } from './words.ts';

const INERT = new Set(['raw_string', 'ansi_c_string', 'heredoc_start', 'heredoc_end']);
const RESERVED = /^(\{|\}|!|do|done|then|else|elif|fi|esac|if|for|while|until|case|select|function)$/;
const withoutEscapes = (text: string) => text.replace(/\\./gs, '_');
const hidesSubstitution = (text: string) => /`|\$[([{]/.test(withoutEscapes(text).replace(/\$\{\w+\}/g, ''));

export function isMisread(root: Node, source: string): boolean {
  const outside = source.slice(0, root.firstChild?.startIndex) + source.slice(root.lastChild?.endIndex);
  return root.hasError || source.includes('\0') || /[^ \t\n]/.test(outside) || misreads(root, source);
}

function misreads(node: Node, source: string): boolean {
  // In the middle of a word, `#` starts no comment.
  if (node.type === 'comment') return /[^\s;|&(]/.test(source.charAt(node.startIndex - 1));
  if (INERT.has(node.type)) return node.type === 'ansi_c_string' && /\\[0c]|\\[xuU]0|\\\\'/.test(node.text);
  const children = childrenOf(node);
  const gaps = children.slice(1).map((child, i) => source.slice(children[i]?.endIndex, child.startIndex));
  switch (node.type) {
    case 'heredoc_body':
      return misreadsHeredoc(node, source);
    case 'string':
      return (
        hidesSubstitution(unparsedText(node, source)) ||
        children.some((child) => child.childCount > 0 && misreads(child, source))
      );
    case 'command_name':
      if (RESERVED.test(node.text)) return true;
      break;
    case 'test_command':
      // Only `[[` has operators of its own. In `[ a > b ]` the shell writes to b.
      if (children[0]?.type === '[' && hasShellOperator(node)) return true;
      break;
    case 'command_substitution':
      // Inside backquotes, escapes are removed before the command is parsed.
      if (/^\s*\$?`/.test(node.text) && /[\\`]/.test(node.text.trim().slice(1, -1))) return true;
      break;
    case 'command':
    case 'file_redirect':
      if (gaps.some((gap) => gap.replaceAll('\\\n', '').includes('\n'))) return true;
      if (gaps.some((gap, i) => gap === '' && areBothWords(children[i], children[i + 1]))) return true;
      break;
  }
  if (children.length === 0) {
    if (!node.isNamed) return node.type === '``';
    const bare = withoutEscapes(node.text);
    return (
      hidesSubstitution(node.text) || /[<>]\(/.test(bare) || (isPlainWord(node) && /[\s;|&<>]/.test(bare))
    );
  }
  return (
    gaps.some((gap) => !/^([ \t\n]|\\\n)*$/.test(gap) || /^(\\\n)+$/.test(gap)) ||
    children.some((child) => misreads(child, source))
  );
}

/** After `==` or `=~` the grammar expects a pattern, also in `echo == a == > b`, where bash does not. */
function isPlainWord(node: Node): boolean {
  if (node.type === 'word') return node.parent?.type !== 'expansion';
  if (node.type !== 'regex' && node.type !== 'extglob_pattern') return false;
  let owner = node.parent;
  while (owner?.type.endsWith('_expression')) owner = owner.parent;
  return owner?.type === 'command' || owner?.firstChild?.type === '[';
}

function hasShellOperator(expression: Node): boolean {
  return childrenOf(expression).some((child) =>
    child.isNamed ? child.type.endsWith('_expression') && hasShellOperator(child) : /[<>|&]/.test(child.type),
  );
}

function areBothWords(...nodes: (Node | undefined)[]): boolean {
  return nodes.every((node) => node?.isNamed && !/_redirect$|^file_descriptor$/.test(node.type));
}

function misreadsHeredoc(body: Node, source: string): boolean {
  const siblings = body.parent ? childrenOf(body.parent) : [];
  const start = siblings.find((node) => node.type === 'heredoc_start')?.text ?? '';
  const end = siblings.find((node) => node.type === 'heredoc_end');
  const delimiter = /^(?:'([\w.-]+)'|"([\w.-]+)"|\\?([\w.-]+))$/.exec(start)?.slice(1).join('');
  if (!end || end.text !== delimiter) return true;

  // Bash ends the text at the first line that is exactly the delimiter.
  const lastLine = source
    .slice(source.lastIndexOf('\n', end.startIndex) + 1, end.endIndex + 1)
    .replace(/\n$/, '');
  const stripsTabs = siblings.some((node) => node.type === '<<-');
  if ((stripsTabs ? lastLine.replace(/^\t+/, '') : lastLine) !== delimiter) return true;
  if (body.text.split('\n').some((line) => line.trim() === delimiter)) return true;
  if (start !== delimiter) return false;
  return (
    body.text.includes('\\\n') ||
    hidesSubstitution(unparsedText(body, source)) ||
    childrenOf(body).some((child) => child.childCount > 0 && misreads(child, source))
  );
}

/** The text of a string or here-document without the expansions that the grammar found in it. */
function unparsedText(node: Node, source: string): string {
  let text = '';
  let at = node.startIndex;
  for (const child of childrenOf(node).filter((part) => part.childCount > 0)) {
    text += `${source.slice(at, child.startIndex)} `;
    at = child.endIndex;
  }
  return (text + source.slice(at, node.endIndex)).replaceAll('$\\\n', '$');
}

/** A rougher spelling that the grammar can read, so that deny rules still find the commands in it. */
export function respell(source: string): string {
  return source
    .replaceAll('\\\n', '')
    .replace(/\n\\(?=\w)/g, '\n')
    .replace(/<<-?\s*(['"]?)\w+\1/g, '')
    .replace(/\\?`|\$\(|[(){}\r]/g, '\n');
}
