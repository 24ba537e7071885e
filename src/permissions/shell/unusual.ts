import type { Node } from '@vscode/tree-sitter-wasm';

const PLAIN_EXPANSION = /^\$\{#?\w+(\[(\d+|[@*])\])?((:?[-+]|##?|%%?)[^`$]*)?\}$/;
const SECRET_VARIABLE =
  /TOKEN|SECRET|PASSW|CREDENTIAL|APIKEY|_(KEY|PASS|PAT|DSN)(\b|_)|(DATABASE|DB|REDIS|MONGO(DB)?)_UR[IL]/;

/**
 * Whether a piece of syntax can run a command or show a secret without naming a program, so that no rule with
 * wildcards can vouch for it. Arithmetic and `-v` evaluate subscripts, which can hold commands.
 */
export function isUnusual(node: Node): boolean {
  switch (node.type) {
    case 'test_command':
      return /^\(\(|\s-v\s|^\[\[.*\s-(eq|ne|[lg][te])\s/s.test(node.text);
    case 'arithmetic_expansion':
      return /[a-z_$]/i.test(node.text.slice(1));
    case 'compound_statement':
      return node.text.startsWith('((');
    case 'simple_expansion':
      return SECRET_VARIABLE.test(node.text);
    case 'expansion':
      return SECRET_VARIABLE.test(node.text) || !PLAIN_EXPANSION.test(node.text);
    case 'array':
      return node.text.includes('[');
    default:
      return node.type === 'function_definition' || node.type === 'c_style_for_statement';
  }
}
