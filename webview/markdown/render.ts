// Markdown to HTML. The model's own HTML stays text, and nothing is fetched.
import { t } from '@vscode/l10n';
import MarkdownIt, { type Token } from 'markdown-it';
import { highlight } from './highlight.ts';
import { type FileLocation, pathInCode, replacePaths } from './paths.ts';

const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true });
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
const { escapeHtml } = markdown.utils;
const { rules } = markdown.renderer;

function fileLink(content: string, { path, line }: FileLocation): string {
  return `<a href="#" data-path="${escapeHtml(path)}" data-line="${line ?? ''}">${content}</a>`;
}

function codeButton(action: string, label: string): string {
  const name = escapeHtml(label);
  return `<button class="icon-button" data-action="${action}" aria-label="${name}" title="${name}"><mulligan-icon name="${action}"></mulligan-icon></button>`;
}

function codeBlock({ content, info }: Token): string {
  const language = info.trim().split(/[\s:]/, 1)[0] ?? '';
  const code = content.replace(/\n$/, '');
  const bar = `<span class="ellipsis">${escapeHtml(language)}</span>${codeButton('copy', t('Copy'))}${codeButton('insert', t('Insert at cursor'))}`;
  return `<div class="code"><div class="code-bar">${bar}</div><pre tabindex="0"><code>${highlight(code, language) ?? escapeHtml(code)}</code></pre></div>`;
}

function setRule(name: string, render: (token: Token) => string): void {
  rules[name] = (tokens, index) => (tokens[index] ? render(tokens[index]) : '');
}

setRule('fence', codeBlock);
setRule('code_block', codeBlock);
setRule('image', (token) => escapeHtml(token.content || String(token.attrGet('src'))));
setRule('table_open', () => '<div class="table" tabindex="0"><table>');
setRule('table_close', () => '</table></div>');
setRule('text', ({ content, meta }) =>
  meta?.linked
    ? escapeHtml(content)
    : replacePaths(content, escapeHtml, (text, location) => fileLink(escapeHtml(text), location)),
);
setRule('code_inline', ({ content, meta }) => {
  const code = `<code>${escapeHtml(content)}</code>`;
  const location = meta?.linked ? undefined : pathInCode(content);
  return location ? fileLink(code, location) : code;
});

markdown.core.ruler.push('panel', ({ tokens }) => {
  for (const token of tokens) {
    // The content security policy allows no style attribute, which is how table columns are aligned.
    const alignment = token.attrGet('style');
    if (alignment) token.attrs = [['class', String(alignment).replace('text-align:', '')]];
    let linked = false;
    for (const child of token.children ?? []) {
      if (child.type === 'link_open') child.attrSet('title', child.attrGet('href') ?? '');
      if (child.type.startsWith('link_')) linked = child.nesting > 0;
      child.meta = { linked };
    }
  }
});

/** The top-level blocks of a text, each with the line on which it starts. */
function parseBlocks(text: string): { html: string; line: number }[] {
  const tokens = markdown.parse(text, {});
  const starts = tokens.flatMap((token, index) => (token.level === 0 && token.nesting >= 0 ? [index] : []));
  return starts.map((start, index) => ({
    html: markdown.renderer.render(tokens.slice(start, starts[index + 1]), markdown.options, {}),
    line: tokens[start]?.map?.[0] ?? 0,
  }));
}

/** The last block is still growing, and may yet turn out to be part of the one before it. */
const OPEN_BLOCKS = 2;

/** Renders a text that grows, parsing only its end each time. */
export class BlockRenderer {
  #settledText = '';
  #settled: string[] = [];

  /** The HTML of each top-level block. A finished text is parsed whole, for links that are defined late. */
  render(text: string, growing: boolean): string[] {
    if (!growing || !text.startsWith(this.#settledText)) [this.#settledText, this.#settled] = ['', []];
    const rest = text.slice(this.#settledText.length);
    const blocks = parseBlocks(rest);
    const all = [...this.#settled, ...blocks.map(({ html }) => html)];
    const firstOpen = blocks.at(-OPEN_BLOCKS);
    if (growing && firstOpen) {
      this.#settledText += rest.split(/(?<=\n|\r(?!\n))/, firstOpen.line).join('');
      this.#settled = all.slice(0, -OPEN_BLOCKS);
    }
    return all;
  }
}
