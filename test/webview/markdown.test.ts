import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BlockRenderer } from '../../webview/markdown/render.ts';

const render = (text) => new BlockRenderer().render(text, false).join('');
const fileLinks = (text) =>
  [...render(text).matchAll(/data-path="(.*?)" data-line="(\d*)"/g)].map(([, path, line]) =>
    line ? [path, Number(line)] : [path],
  );

describe('text from the model', () => {
  test.each([
    '<script>alert(1)</script>',
    '<img src=x onerror=alert(1)>',
    '![chart](https://example.com/chart.png)',
    '[click](javascript:alert(1))',
    '```"><img src=x>\n<img src=x>\n```',
    '```html\n<img src=x>\n```',
    '`<img/src=x>/a.ts`',
    '| a |\n|:-:|\n| b |',
  ])('%j runs nothing, loads nothing and has no inline style', (text) => {
    expect(render(text)).not.toMatch(/<script|<img|href="javascript|<[^>]* style=/);
  });

  test('a link shows where it leads, whatever its title claims', () => {
    expect(render('[docs](https://example.com/a "https://example.org")')).toContain(
      'title="https://example.com/a"',
    );
  });

  test('code is highlighted in a known language, and plain in any other', () => {
    expect(render('```ts\nconst a = 1;\n```')).toContain('<span class="hljs-keyword">const</span>');
    expect(render('```nonsense\nconst a < 1;\n```')).toContain('<code>const a &lt; 1;</code>');
  });
});

describe('paths', () => {
  test.each([
    ['See src/cart.ts:12.', [['src/cart.ts', 12]]],
    ['(in cart.ts:3-9), and ./a/b.py', [['cart.ts', 3], ['./a/b.py']]],
    ['`README.md` and `app/[id]/page.tsx:4:2`', [['README.md'], ['app/[id]/page.tsx', 4]]],
    ['`C:\\work\\a.cs:7`', [['C:\\work\\a.cs', 7]]],
    ['见 文档/说明.md:2。', [['文档/说明.md', 2]]],
  ])('%j links to its files', (text, expected) => {
    expect(fileLinks(text)).toEqual(expected);
  });

  test.each([
    'Node.js and/or Deno 1.2, at 10:30',
    '`console.log` and `items.length`',
    'https://example.com/a/b.html',
    '[src/a.ts](https://example.com/)',
  ])('%j links to no file', (text) => {
    expect(fileLinks(text)).toEqual([]);
  });
});

test('a text that streams looks at every moment as it would if it ended there', () => {
  const piece = fc.constantFrom(
    'word',
    '\n',
    '\n\n',
    '\r\n',
    '- ',
    '1. ',
    '2',
    '. ',
    '```',
    '> ',
    '# ',
    '---',
    '| a |',
    '|-|',
    '    ',
    '**',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 50, size: 'max' }), (pieces) => {
      const renderer = new BlockRenderer();
      let text = '';
      for (const next of pieces) {
        text += next;
        expect(renderer.render(text, true).join('')).toBe(render(text));
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
