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
  expect(decodeText(iconv.encode(text, 'Shift_JIS'))).toMatchObject({ text, bom: false });
});

test.each([
  ['windows-1252', '// Größe €'],
  ['windows-1252', 'name = "José"'],
  ['windows-1251', '// привет мир'],
  ['gbk', '// 中文测试'],
  ['big5', '// 這是中文註解'],
  ['shift_jis', '// 日本語'],
  ['shift_jis', '// こんにちは'],
  ['euc-jp', '// こんにちは'],
  ['euc-kr', '// 안녕하세요'],
])('one short %s line in a source file is read and written back: %s', (encoding, line) => {
  const text = `${line}\nint main() {\n  int value = 1;\n  return value;\n}\n`;
  const decoded = decodeText(iconv.encode(text, encoding));
  expect(decoded.text).toBe(text);
  expect(Buffer.from(encodeText(line, decoded))).toEqual(iconv.encode(line, encoding));
});

test('a character that the encoding lacks is named', () => {
  const encode = () => encodeText('a → b', { encoding: 'windows-1252', bom: false });
  expect(encode).toThrow(UserError);
  expect(encode).toThrow('windows-1252, which has no "→"');
});
