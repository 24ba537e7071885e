import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { fakeEditor, workbench } from './workbench.ts';

const FILES = {
  '.gitignore': 'node_modules/\nbuilt.ts\n',
  '.git/config': 'needle',
  '.github/ci.yml': 'needle\n',
  '.env': 'needle=dummy\n',
  'node_modules/pkg/index.ts': 'needle\n',
  'built.ts': 'needle\n',
  'top.ts': 'before\r\nneedle\r\nafter\r\nNeedle(1)\r\n',
  'src/a.ts': 'needle\nneedle\n',
  'src/deep/b.tsx': 'hay\n',
  'app/[id]/page.md': '--flag\n',
};

function searcher(name, files = FILES, overrides = {}) {
  const w = workbench(files, { mayRead: (file) => !file.endsWith('.env'), ...overrides });
  const lines = async (pattern, more = {}) =>
    (await w.call(name, { pattern, ...more })).content.replaceAll('\\', '/').split('\n');
  return { ...w, lines };
}

describe('Glob', () => {
  test.each([
    ['*.ts', ['src/a.ts', 'top.ts']],
    ['./*.ts', ['top.ts']],
    ['src/*', ['src/a.ts']],
    ['src/**/*.{ts,tsx}', ['src/a.ts', 'src/deep/b.tsx']],
    ['{src,app}/*/*', ['app/[id]/page.md', 'src/deep/b.tsx']],
    ['*e*', ['.gitignore', 'app/[id]/page.md']],
    ['{top.ts,src/a.ts}', ['src/a.ts', 'top.ts']],
    ['b.tsx', ['src/deep/b.tsx']],
    ['src/a.ts', ['src/a.ts']],
    ['app/\\[id\\]/*.md', ['app/[id]/page.md']],
    ['app/[id]/*.md', ['app/[id]/page.md']],
    ['node_modules/pkg/*.ts', ['node_modules/pkg/index.ts']],
    ['**/*', ['.github/ci.yml', '.gitignore', 'app/[id]/page.md', 'src/a.ts', 'src/deep/b.tsx', 'top.ts']],
  ])('%s', async (pattern, expected) => {
    expect(await searcher('Glob').lines(pattern)).toEqual(expected);
  });

  test('a pattern that leaves the folder is judged by where it leads', async () => {
    const w = searcher('Glob');
    for (const pattern of ['../app/**', `${w.root.replaceAll('\\', '/')}/app/**`]) {
      expect((await w.prepare('Glob', { pattern, path: 'src' })).access).toEqual({
        kind: 'read',
        path: w.at('app'),
      });
    }
  });

  test('a long list is cut, and says so', async () => {
    const files = Object.fromEntries(Array.from({ length: 250 }, (_, index) => [`f${index}`, '']));
    const lines = await searcher('Glob', files).lines('*');
    expect([lines.length, lines.at(-1)]).toEqual([201, expect.stringContaining('More files match')]);
  });
});

describe('Grep', () => {
  const content = { output_mode: 'content' };

  test.each([
    ['needle', {}, ['.github/ci.yml', 'src/a.ts', 'top.ts']],
    ['needle', { glob: '*' }, ['.github/ci.yml', 'src/a.ts', 'top.ts']],
    ['needle', { glob: '*.ts' }, ['src/a.ts', 'top.ts']],
    ['needle', { glob: '!*.ts' }, ['.github/ci.yml']],
    ['needle', { glob: 'src/**', type: 'ts' }, ['src/a.ts']],
    ['needle', { path: 'node_modules' }, ['node_modules/pkg/index.ts']],
    ['needle', { path: 'src', output_mode: 'count' }, ['src/a.ts:2']],
    [
      '^needle$',
      { ...content, path: 'top.ts', '-C': 1 },
      ['top.ts-1-before', 'top.ts:2:needle', 'top.ts-3-after'],
    ],
    ['needle(?=\\()', { ...content, '-i': true, '-n': false }, ['top.ts:Needle(1)']],
    ['before.*needle', { ...content, multiline: true }, ['top.ts:1:before', 'top.ts:2:needle']],
    ['--flag', {}, ['app/[id]/page.md']],
  ])('%s %j', async (pattern, more, expected) => {
    expect(await searcher('Grep').lines(pattern, more)).toEqual(expected);
  });

  test('a file that may not be read leaves no trace, whether it matches or not', async () => {
    const w = searcher('Grep');
    for (const output_mode of ['content', 'count', 'files_with_matches']) {
      expect(await w.call('Grep', { pattern: 'dummy', output_mode })).toEqual(
        await w.call('Grep', { pattern: 'absent', output_mode }),
      );
    }
  });

  test('pages follow one another', async () => {
    const { lines } = searcher('Grep');
    expect(await lines('needle', { head_limit: 2 })).toEqual([
      '.github/ci.yml',
      'src/a.ts',
      expect.stringContaining('offset 2'),
    ]);
    expect(await lines('needle', { head_limit: 2, offset: 2 })).toEqual(['top.ts']);
  });

  test('a bad pattern, type or path says what is wrong', async () => {
    const { lines } = searcher('Grep');
    await expect(lines('run(')).rejects.toThrow('unclosed group');
    await expect(lines('a', { type: 'nope' })).rejects.toThrow('unrecognized file type');
    await expect(lines('a', { path: 'srcc' })).rejects.toThrow('Near matches:\nsrc');
  });

  test('UTF-16 is searched, and a minified line is cut', async () => {
    const files = {
      wide: iconv.encode('needle\r\n', 'utf-16le', { addBOM: true }),
      min: 'needle;'.repeat(100_000),
    };
    const [min, wide] = await searcher('Grep', files).lines('needle', content);
    expect([min.length < 600, wide]).toEqual([true, 'wide:1:needle']);
  });

  test('files with unsaved text are named', async () => {
    const buffers = fakeEditor();
    const w = searcher('Grep', FILES, { buffers });
    buffers.unsaved.set(w.at('top.ts'), 'typed');
    expect(await w.lines('typed')).toEqual(['No matches.', expect.stringContaining('top.ts')]);
  });
});
