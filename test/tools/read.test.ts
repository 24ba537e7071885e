import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { imageSize } from 'image-size';
import { Jimp } from 'jimp';
import { PDFDocument } from 'pdf-lib';
import { expect, test } from 'vitest';
import { workbench } from './workbench.ts';

const picture = (width, height, type = 'image/png') =>
  new Jimp({ width, height, color: 0x336699ff }).getBuffer(type);

async function pdf(pages, change = (_document) => {}) {
  const document = await PDFDocument.create();
  for (let page = 1; page <= pages; page++) document.addPage([100 + page, 100]);
  change(document);
  return document.save();
}

test('a range says how to read on', async () => {
  const w = workbench({ a: 'one\ntwo\nthree\nfour\n' });
  expect(await w.read('a', { offset: 2, limit: 2 })).toBe(
    '2\ttwo\n3\tthree\n[Lines 2 to 3 of 4. Read on with offset 4.]',
  );
  await expect(w.read('a', { offset: 9 })).rejects.toThrow('only 4 lines');
});

test('a result is never empty, too large or ill-formed', async () => {
  const w = workbench({
    empty: '',
    wide: `a${'😀'.repeat(500_000)}`,
    long: `${'x'.repeat(200)}\n`.repeat(5000),
  });
  expect(await w.read('empty')).toBe('[The file is empty.]');
  const wide = await w.read('wide');
  expect([wide.isWellFormed(), wide.length < 2100]).toEqual([true, true]);
  expect(await w.read('long')).toMatch(/\[Lines 1 to \d{3} of 5000\. Read on/);
});

test('a folder, a binary file and a huge file are refused with the next step', async () => {
  const w = workbench({ 'src/a': '', bin: Buffer.of(1, 0, 2), huge: '' });
  fs.truncateSync(w.at('huge'), 100_000_000);
  await expect(w.read('src')).rejects.toThrow('Glob');
  await expect(w.read('bin')).rejects.toThrow('binary file');
  await expect(w.read('huge')).rejects.toThrow('is 100 MB');
});

test.skipIf(process.platform === 'win32')('a named pipe does not hang it', async () => {
  const w = workbench();
  execFileSync('mkfifo', [w.at('pipe')]);
  await expect(w.read('pipe')).rejects.toThrow('not a regular file');
});

test('a missing path comes with near matches, but none that may not be read', async () => {
  const files = {
    'src/parser.ts': '',
    'src/config.tsx': '',
    'lib/deep/lexer.ts': '',
    'private/lexer.ts': '',
  };
  const w = workbench(files, { mayRead: (file) => !file.includes('private') });
  const matches = (name) =>
    w.read(name).catch((error) => error.message.replaceAll('\\', '/').split('\n').slice(1));
  expect(await matches('src/parsre.ts')).toEqual(['src/parser.ts']);
  expect(await matches('src/config.js')).toEqual(['src/config.tsx']);
  expect(await matches('src/lexer.ts')).toEqual(['lib/deep/lexer.ts']);
  expect(await matches('sr/parser.ts')).toContain('src/parser.ts');
});

test('an image gets the type of its bytes, not of its name', async () => {
  const jpeg = await picture(8, 8, 'image/jpeg');
  expect(await workbench({ 'a.png': jpeg }).read('a.png')).toEqual([
    { type: 'image', source: { type: 'base64', media_type: 'image/jpeg', data: jpeg.toString('base64') } },
  ]);
});

test('a large image is scaled to what the API always takes', async () => {
  const [{ source }] = await workbench({ 'a.png': await picture(9000, 90) }).read('a.png');
  expect(imageSize(Buffer.from(source.data, 'base64'))).toMatchObject({ width: 2000, height: 20 });
});

test('an empty, cut or false image is never sent', async () => {
  const whole = await picture(200, 200);
  const files = {
    'empty.png': '',
    'cut.png': whole.subarray(0, whole.length / 2),
    'pointer.png': 'version 1\n',
  };
  const w = workbench(files);
  for (const name of Object.keys(files)) await expect(w.read(name)).rejects.toThrow('cannot be shown');
});

test('a PDF comes ten pages at a time', async () => {
  const w = workbench({ 'a.pdf': await pdf(25) });
  const pagesOf = async (pages) => {
    const [, { source }] = await w.read('a.pdf', { pages });
    return (await PDFDocument.load(source.data)).getPages().map((page) => page.getWidth() - 100);
  };
  expect(await pagesOf(undefined)).toHaveLength(10);
  expect(await pagesOf('7')).toEqual([7]);
  expect(await pagesOf('23-')).toEqual([23, 24, 25]);
  for (const pages of ['26', '0', '5-2', 'all', '1 2'])
    await expect(pagesOf(pages)).rejects.toThrow('has 25 pages');
});

test('a damaged or encrypted PDF is never sent', async () => {
  const locked = await pdf(1, ({ context }) => {
    context.trailerInfo.Encrypt = context.register(context.obj({ Filter: 'Standard' }));
  });
  const w = workbench({ 'bad.pdf': 'not a PDF', 'locked.pdf': locked });
  await expect(w.read('bad.pdf')).rejects.toThrow('cannot be opened');
  await expect(w.read('locked.pdf')).rejects.toThrow('encrypted');
});

test('a notebook shows its cells, outputs and plots', async () => {
  const outputs = [
    { output_type: 'error', traceback: ['\u001B[31mNameError\u001B[0m'] },
    { output_type: 'display_data', data: { 'image/png': (await picture(4, 4)).toString('base64') } },
    { output_type: 'display_data', data: { 'image/png': 'AAAA' } },
  ];
  const cells = [
    { cell_type: 'markdown', source: '# Title' },
    { cell_type: 'code', id: 'b', source: ['x = 1\n', 'y'], outputs },
  ];
  expect(await workbench({ 'a.ipynb': JSON.stringify({ cells }) }).read('a.ipynb')).toMatchObject([
    { text: '<cell id="cell-0" type="markdown">\n# Title\n</cell>' },
    { text: '<cell id="b" type="code">\nx = 1\ny\n<output>\nNameError\n</output>\n</cell>' },
    { type: 'image' },
    { text: expect.stringContaining('left out') },
  ]);
});
