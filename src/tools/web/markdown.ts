const UNREADABLE = new Set(['SCRIPT', 'STYLE', 'NOSCRIPT', 'TEMPLATE', 'IFRAME', 'SVG', 'NAV']);

/** The parts of a DOM element that the rules use; the host has no DOM types. */
interface Element {
  nodeName: string;
  textContent: string | null;
  getAttribute(name: string): string | null;
}

/** A page's readable content, with links that can be fetched as they are. */
export async function htmlToMarkdown(html: string, base: URL): Promise<string> {
  const { default: Turndown } = await import('turndown');
  const converter = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' });
  // The reader is a model: backslashes would only corrupt names such as max_tokens.
  converter.escape = (text) => text;
  const link = (text: string, target: string | null) => {
    const url = target && !target.startsWith('#') ? URL.parse(target, base.href) : null;
    return text && url?.protocol.startsWith('http') ? `[${text}](${url.href})` : text;
  };
  const rule = (
    name: string,
    matches: (tag: string) => boolean,
    replacement: (text: string, node: Element) => string,
  ) =>
    converter.addRule(name, { filter: (node: Element) => matches(node.nodeName.toUpperCase()), replacement });

  rule(
    'unreadable',
    (tag) => UNREADABLE.has(tag),
    () => '',
  );
  rule(
    'link',
    (tag) => tag === 'A',
    (text, node) => link(text.trim(), node.getAttribute('href')),
  );
  rule(
    'image',
    (tag) => tag === 'IMG',
    (_text, node) => link(node.getAttribute('alt') ?? '', node.getAttribute('src')),
  );
  rule(
    'code',
    (tag) => tag === 'PRE',
    (_text, node) => `\n\n\`\`\`\n${node.textContent?.trimEnd()}\n\`\`\`\n\n`,
  );
  rule(
    'cell',
    (tag) => tag === 'TD' || tag === 'TH',
    (text) => ` ${text.trim().replaceAll(/\n+/g, ' ')} |`,
  );
  rule(
    'row',
    (tag) => tag === 'TR',
    (text) => `\n|${text}\n`,
  );
  return converter.turndown(html);
}
