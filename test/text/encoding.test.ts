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

test.each([
  ['windows-1252', '£5'],
  ['windows-1252', '“café crème”'],
  ['windows-1252', 'año de señal'],
  ['windows-1252', 'naïve façade déjà vu'],
  ['windows-1251', 'Это функция для проверки данных'],
  ['windows-1253', 'Αυτή είναι μια δοκιμή'],
  ['gbk', '这是一个测试文件，用于检查编码'],
  ['big5', '這是一個測試檔案，用於檢查編碼'],
  ['shift_jis', '初期化処理'],
  ['euc-kr', '이것은 테스트 파일입니다'],
])('one %s comment is not drowned by the code around it: %s', (encoding, comment) => {
  const code =
    'export function total(values) {\n  return values.reduce((sum, value) => sum + value);\n}\n'.repeat(50);
  const text = `${code}// ${comment}\n${code}`;
  expect(decodeText(iconv.encode(text, encoding)).text).toBe(text);
});

test.each(['UTF-16LE', 'UTF-16BE', 'UTF-32LE', 'UTF-32BE'])(
  '%s is read and written back with its mark',
  (encoding) => {
    const text = 'first\r\n上下\n一\n\nlast 😀\n';
    const bytes = iconv.encode(`\uFEFF${text}`, encoding);
    expect(decodeText(bytes)).toMatchObject({ text, bom: true });
    expect(Buffer.from(encodeText(text, decodeText(bytes)))).toEqual(bytes);
  },
);

test('a character that the encoding lacks is named', () => {
  const encode = () => encodeText('a → b', { encoding: 'windows-1252', bom: false });
  expect(encode).toThrow(UserError);
  expect(encode).toThrow('windows-1252, which has no "→"');
});
