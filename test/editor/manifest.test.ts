import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Preferences } from '../../src/customize/preferences.ts';
import manifest from '../../package.json' with { type: 'json' };
import english from '../../package.nls.json' with { type: 'json' };

const { contributes } = manifest;
const settings = Object.assign({}, ...contributes.configuration.map((section) => section.properties));
const commands = contributes.commands.map(({ command }) => command);
const manual = readFileSync('docs/settings.md', 'utf8');

test('the settings are the preferences, with the same defaults', () => {
  const defaults = Object.keys(settings).map((name) => [
    name.replace('mulligan.', ''),
    settings[name].default,
  ]);
  expect(Object.fromEntries(defaults)).toEqual(Preferences.parse({}));
});

test('a setting offers exactly the choices that the preference accepts', () => {
  for (const [name, schema] of Object.entries(Preferences.shape)) {
    expect(settings[`mulligan.${name}`].enum, name).toEqual(schema.unwrap().options);
  }
});

test('a repository can set only what to leave out of checkpoints, and only once it is trusted', () => {
  const settable = Object.keys(settings).filter((name) => settings[name].scope !== 'application');
  expect(settable).toEqual(['mulligan.checkpoints.exclude']);
  expect(manifest.capabilities.untrustedWorkspaces.restrictedConfigurations).toEqual(settable);
});

test('menus, keys and the walkthrough name only commands that exist', () => {
  const text = JSON.stringify([
    contributes.menus,
    contributes.keybindings,
    contributes.walkthroughs,
    english,
  ]);
  const named = [...text.matchAll(/command"?:"?(mulligan\.\w+)/gi)].map((match) => match[1]);
  expect(named.length).toBeGreaterThan(20);
  expect(commands).toEqual(expect.arrayContaining(named));
});

test('every picture that the manifest names exists', () => {
  const pictures = JSON.stringify(manifest).match(/media\/[^"]+/g);
  expect(pictures.filter((file) => !existsSync(file))).toEqual([]);
});

test('the manual lists every setting and command', () => {
  const titles = contributes.commands.map(({ title }) => english[title.slice(1, -1)].replace('…', ''));
  expect([...Object.keys(settings), ...titles].filter((name) => !manual.includes(name))).toEqual([]);
});
