import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { UserError } from '../../src/platform/errors.ts';
import { decodeText, encodeText } from '../../src/text/encoding.ts';

test('an empty file is text', () => {
  expect(decodeText(new Uint8Array())).toEqual({ text: '', encoding: 'UTF-8', bom: false });
});

test('bytes with a NUL are binary', () => {
  expect(decodeText(Buffer.from([0x7f, 0x45, 0x4c, 0x46, 2, 1, 1, 0, 0xf3, 0x80]))).toBeUndefined();
});

test('the encoding is found though a long stretch of ASCII comes first', () => {
  const text = `${'const a = 1;\n'.repeat(20_000)}// これはテストファイルです。日本語\n`;
  expect(decodeText(iconv.encode(text, 'Shift_JIS'))).toEqual({ text, encoding: 'Shift_JIS', bom: false });
});

test('a character that the encoding lacks is named', () => {
  const encode = () => encodeText('a → b', { encoding: 'windows-1252', bom: false });
  expect(encode).toThrow(UserError);
  expect(encode).toThrow('windows-1252, which has no "→"');
});
