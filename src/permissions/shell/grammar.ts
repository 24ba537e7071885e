import { fileURLToPath } from 'node:url';
import type { Parser } from '@vscode/tree-sitter-wasm';

let loading: Promise<Parser> | undefined;

export function bashParser(): Promise<Parser> {
  return (loading ??= load());
}

async function load(): Promise<Parser> {
  const { default: treeSitter } = await import('@vscode/tree-sitter-wasm');
  const runtime = fileURLToPath(import.meta.resolve('@vscode/tree-sitter-wasm/wasm/tree-sitter.wasm'));
  const grammar = fileURLToPath(import.meta.resolve('@vscode/tree-sitter-wasm/wasm/tree-sitter-bash.wasm'));
  await treeSitter.Parser.init({ locateFile: () => runtime });
  return new treeSitter.Parser().setLanguage(await treeSitter.Language.load(grammar));
}
