// A failure lists the strings to add to the bundle or to take out of it.
import { globSync, readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';

const CALL = /(?<![\w.$\\])t\(\s*('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")?(\s*[,)])?/g;

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));
const calls = globSync(['src/**/*.ts', 'webview/**/*.ts']).flatMap((file) =>
  Array.from(readFileSync(file, 'utf8').matchAll(CALL), ([, literal, end]) => ({
    file,
    text: literal && end && runInNewContext(literal),
  })),
);
const sourceStrings = Object.fromEntries(calls.map(({ text }) => [text, text]));
const manifestStrings = readJson('package.nls.json');

/** Placeholders and command links, which a translation must keep. */
const fixedParts = (text) => (text.match(/\{\w+\}|\(command:[\w.]+\)/g) ?? []).sort();

test('every call of t() gives one plain string, so that it can be found', () => {
  expect(calls.length).toBeGreaterThan(100);
  expect(calls.filter(({ text }) => !text)).toEqual([]);
});

test("the manifest's keys are those of its English strings", () => {
  const keys = readFileSync('package.json', 'utf8').match(/(?<="%)[\w.]+(?=%")/g);
  expect(new Set(keys)).toEqual(new Set(Object.keys(manifestStrings)));
});

describe.each([
  ['l10n/bundle.l10n.zh-cn.json', sourceStrings],
  ['package.nls.zh-cn.json', manifestStrings],
])('%s', (file, english) => {
  const translated = readJson(file);

  test('translates every string', () => {
    expect(Object.keys(english).filter((key) => !translated[key])).toEqual([]);
  });

  test('has no string that is no longer used', () => {
    expect(Object.keys(translated).filter((key) => !(key in english))).toEqual([]);
  });

  test('keeps every placeholder', () => {
    for (const key of Object.keys(english).filter((each) => translated[each])) {
      expect(fixedParts(translated[key]), key).toEqual(fixedParts(english[key]));
    }
  });
});
