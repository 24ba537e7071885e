import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { unsavedBytes } from '../../src/tools/unsaved.ts';
import { fakeEditor, workbench } from './workbench.ts';

const posix = process.platform !== 'win32';

describe.each([
  ['windows-1252', 'café crème — “déjà vu”', 'naïve €5'],
  ['gbk', '这是一个测试文件，用于检查中文编码', '你好'],
  ['shift_jis', 'これはテストファイルです。日本語', '表示ソース'],
])('a %s file', (encoding, comment, native) => {
  const saved = (value) => iconv.encode(`// ${comment}\r\nconst value = '${value}';\r\n`, encoding);

  test('is read as text, and keeps its other bytes when an ASCII line changes', async () => {
    const w = workbench({ 'a.js': saved('old') });
    expect(await w.read('a.js')).toContain(`1\t// ${comment}\n2\tconst value = 'old';\n[Not valid UTF-8`);
    await w.edit('a.js', 'old', 'new');
    expect(w.bytes('a.js')).toEqual(saved('new'));
  });

  test('takes native text in its own encoding', async () => {
    const w = workbench({ 'a.js': saved('old') });
    await w.edit('a.js', 'old', native);
    expect(w.bytes('a.js')).toEqual(saved(native));
  });

  // GBK is read as GB18030, which contains it and holds every character.
  test.skipIf(encoding === 'gbk')('refuses a character that it cannot hold', async () => {
    const w = workbench({ 'a.js': saved('old') });
    await expect(w.edit('a.js', 'old', '😀')).rejects.toMatchObject({
      kind: 'badParameters',
      message: expect.stringContaining('has no "😀"'),
    });
    expect(w.bytes('a.js')).toEqual(saved('old'));
  });
});

test.each(['utf-16le', 'utf-16be', 'utf-8'])(
  'a %s file keeps exactly one byte order mark',
  async (encoding) => {
    const saved = (text) => iconv.encode(text, encoding, { addBOM: true });
    const w = workbench({ 'a.txt': saved('one\r\ntwo 😀\r\n') });
    expect(await w.read('a.txt')).toBe('1\tone\n2\ttwo 😀');
    await w.edit('a.txt', 'one', 'première');
    expect(w.bytes('a.txt')).toEqual(saved('première\r\ntwo 😀\r\n'));
    await w.call('Write', { file_path: 'a.txt', content: '\uFEFFall\nnew\n' });
    expect(w.bytes('a.txt')).toEqual(saved('all\r\nnew\r\n'));
  },
);

test.each([
  ['CRLF', 'a\r\nb\r\nc\r\nd\r\n', 'a\r\nb\r\nnew\r\nc\r\nd\r\n'],
  ['lone CR', 'a\rb\rc\rd', 'a\rb\rnew\rc\rd'],
  ['mixed', 'a\nb\r\nc\nd\r\n', 'a\nb\r\nnew\r\nc\nd\r\n'],
])('new lines follow their neighbours in a %s file', async (_kind, before, after) => {
  const w = workbench({ edited: before, written: before });
  await w.edit('edited', 'a\nb\nc\nd', 'a\nb\nnew\nc\nd');
  await w.read('written');
  await w.call('Write', { file_path: 'written', content: after.replaceAll(/\r\n?/g, '\n') });
  expect([w.text('edited'), w.text('written')]).toEqual([after, after]);
});

test('lines added to a last line with no ending take the ending of the line before', async () => {
  const w = workbench({ a: 'one\r\ntwo' });
  await w.edit('a', 'two', 'two\nthree');
  expect(w.text('a')).toBe('one\r\ntwo\r\nthree');
});

test('an invalid byte survives on the edited line, and a rewrite of the file', async () => {
  const saved = (word) =>
    Buffer.concat([
      Buffer.from('这是一个测试文件，用于检查中文编码 '),
      Buffer.of(0xff),
      Buffer.from(` ${word}\n`),
    ]);
  const w = workbench({ a: saved('old') });
  const asShown = async () => (await w.read('a')).slice('1\t'.length);
  await w.edit('a', await asShown(), (await asShown()).replace('old', 'new'));
  expect(w.bytes('a')).toEqual(saved('new'));
  await w.call('Write', { file_path: 'a', content: `${await asShown()}er\n` });
  expect(w.bytes('a')).toEqual(saved('newer'));
});

test.each([false, true])('dollar signs are inserted as they are (replace_all: %s)', async (replace_all) => {
  const dollars = "$$ $& $' $` $1";
  const w = workbench({ 'run.sh': replace_all ? 'echo X; echo X\n' : 'echo X\n' });
  await w.read('run.sh');
  const call = await w.prepare('Edit', {
    file_path: 'run.sh',
    old_string: 'X',
    new_string: dollars,
    replace_all,
  });
  await call.run();
  expect(w.text('run.sh')).toBe(replace_all ? `echo ${dollars}; echo ${dollars}\n` : `echo ${dollars}\n`);
  expect(call.preview.after).toBe(w.text('run.sh'));
});

test('an ambiguous match is refused with its lines, also when the matches overlap', async () => {
  const w = workbench({ a: 'x\ny\nx\n', b: '}\n}\n}\n' });
  await expect(w.edit('a', 'x', 'z')).rejects.toThrow('occurs 2 times in a, at line 1, 3');
  await expect(w.edit('b', '}\n}', '}')).rejects.toThrow('occurs 2 times');
});

test('a near miss says what differs', async () => {
  const w = workbench({ a: 'top\n\tif (a) {\n\t\trun();\n' });
  await expect(w.edit('a', '  if (a) {\n    run();', 'x')).rejects.toThrow(
    'line 2 differs from it only in spaces',
  );
  await expect(w.edit('a', '1\ttop', 'x')).rejects.toThrow('line number');
});

test('a file must be read first, and an error before that tells nothing of its content', async () => {
  const w = workbench({ '.env': 'KEY=dummy\n' }, { mayRead: () => false });
  const attempts = [
    w.prepare('Edit', { file_path: '.env', old_string: 'KEY=dummy', new_string: 'x' }),
    w.prepare('Edit', { file_path: '.env', old_string: 'KEY=other', new_string: 'x' }),
    w.prepare('Write', { file_path: '.env', content: 'x' }),
  ];
  const messages = await Promise.all(attempts.map((attempt) => attempt.catch((error) => error.message)));
  expect(new Set(messages)).toEqual(
    new Set([`You have not read ${w.at('.env')} yet. Read it, then make the change.`]),
  );
});

test('a file that changed since it was read is refused, but own edits and a mere touch are not', async () => {
  const w = workbench({ a: 'one\n' });
  const change = (old_string, new_string) => w.call('Edit', { file_path: 'a', old_string, new_string });
  await w.edit('a', 'one', 'two');
  fs.utimesSync(w.at('a'), 1, 1);
  await change('two', 'three');
  w.put('a', 'three\nmine\n');
  await expect(change('three', 'four')).rejects.toMatchObject({ kind: 'missingContext' });
  expect(w.text('a')).toBe('three\nmine\n');
});

test('a file that appears during the approval of its creation is not overwritten', async () => {
  const w = workbench();
  const call = await w.prepare('Write', { file_path: 'new/a.txt', content: 'agent' });
  w.put('new/a.txt', 'mine');
  await expect(call.run()).rejects.toThrow('changed while this call was waiting');
  expect(w.text('new/a.txt')).toBe('mine');
});

test('Write creates folders, empty files and the line endings that it is given', async () => {
  const w = workbench();
  await w.call('Write', { file_path: 'a/b/run.bat', content: 'one\r\ntwo\r\n' });
  await w.call('Write', { file_path: '__init__.py', content: '' });
  expect([w.text('a/b/run.bat'), w.text('__init__.py')]).toEqual(['one\r\ntwo\r\n', '']);
});

describe.runIf(posix)('the file itself', () => {
  test('keeps its inode, mode, owner and hard links', async () => {
    const w = workbench({ a: 'a long line\n' });
    fs.chmodSync(w.at('a'), 0o750);
    if (process.getuid() === 0) fs.chownSync(w.at('a'), 1234, 1234);
    fs.linkSync(w.at('a'), w.at('twin'));
    const { ino, mode, uid, gid } = fs.statSync(w.at('a'));
    await w.edit('a', 'a long', 'one');
    expect(fs.statSync(w.at('a'))).toMatchObject({ ino, mode, uid, gid });
    expect(w.text('twin')).toBe('one line\n');
  });

  test('is reached through a link, dangling or not, and named in writes', async () => {
    const w = workbench({ 'real/a': 'one\n' });
    fs.symlinkSync('real/a', w.at('link'));
    fs.symlinkSync('real/b', w.at('dangling'));
    await w.read('real/a');
    for (const [link, target] of Object.entries({ link: 'real/a', dangling: 'real/b' })) {
      const call = await w.prepare('Write', { file_path: link, content: 'two\n' });
      expect(call).toMatchObject({ writes: [w.at(target)], access: { kind: 'edit', path: w.at(link) } });
      await call.run();
      expect([fs.readlinkSync(w.at(link)), w.text(target)]).toEqual([target, 'two\n']);
    }
  });

  test('is left whole by a write that runs out of room', () => {
    const w = workbench({ a: 'precious\n' });
    const script = `
      import { writeInPlace } from ${JSON.stringify(new URL('../../src/tools/files/write-in-place.ts', import.meta.url))};
      for (const file of ['a', 'b']) {
        try { writeInPlace(file, Buffer.alloc(100_000, 'x')); } catch (error) { console.log(error.code); }
      }`;
    const limited = [
      '-c',
      'ulimit -f 8; exec "$0" --no-warnings --input-type=module -e "$1"',
      process.execPath,
      script,
    ];
    expect(execFileSync('sh', limited, { cwd: w.root, encoding: 'utf8' })).toBe('EFBIG\nEFBIG\n');
    expect([fs.readdirSync(w.root), w.text('a')]).toEqual([['a'], 'precious\n']);
  });
});

describe('with an editor', () => {
  const opened = (disk, typed) => {
    const buffers = fakeEditor();
    const w = workbench({ 'a.ts': disk }, { buffers });
    if (typed !== undefined) buffers.unsaved.set(w.at('a.ts'), typed);
    return { ...w, buffers };
  };

  test('unsaved typing is read, and saved with the edit in the encoding of the file', async () => {
    const saved = (text) => iconv.encode(text, 'utf-16le', { addBOM: true });
    const w = opened(saved('one\n'), 'one\ntyped\n');
    expect(await w.read('a.ts')).toContain('2\ttyped');
    await w.edit('a.ts', 'one', 'two');
    expect(w.bytes('a.ts')).toEqual(saved('two\ntyped\n'));
    expect(w.buffers.dirtyPaths()).toEqual([]);
  });

  test.each([undefined, 'one\ntyped\n'])(
    'typing during an approval is kept (unsaved before: %j)',
    async (typed) => {
      const w = opened('one\n', typed);
      await w.read('a.ts');
      const call = await w.prepare('Edit', { file_path: 'a.ts', old_string: 'one', new_string: 'two' });
      w.buffers.unsaved.set(w.at('a.ts'), 'one\nlater\n');
      await expect(call.run()).rejects.toThrow('nothing was written');
      expect([w.text('a.ts'), w.buffers.unsavedText(w.at('a.ts'))]).toEqual(['one\n', 'one\nlater\n']);
    },
  );

  test.runIf(posix)('unsaved text is found when the editor opened the file through a link', async () => {
    const w = opened('one\n');
    fs.symlinkSync('a.ts', w.at('link.ts'));
    w.buffers.unsaved.set(w.at('link.ts'), 'one typed\n');
    await w.edit('a.ts', 'one', 'two');
    expect([w.text('a.ts'), w.buffers.dirtyPaths()]).toEqual(['two typed\n', []]);
  });

  test('unsaved text that the encoding cannot hold is kept, and the file is not converted', async () => {
    const disk = iconv.encode('“café crème”\n', 'windows-1252');
    const w = opened(disk, '“café crème” 😀\n');
    await expect(w.edit('a.ts', 'café', 'thé')).rejects.toThrow('Ask the user to save it');
    expect(w.bytes('a.ts')).toEqual(disk);
    expect(Buffer.from(await unsavedBytes(w.buffers, w.at('a.ts'))).toString()).toBe('“café crème” 😀\n');
  });

  test('new problems come with the result', async () => {
    const w = opened('one\n');
    w.buffers.problems = [{ line: 1, severity: 'error', message: "Cannot find name 'two'." }];
    expect((await w.edit('a.ts', 'one', 'two')).content).toContain("a.ts:1: error: Cannot find name 'two'.");
  });
});
