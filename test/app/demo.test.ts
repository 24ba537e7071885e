// The ways off the demo's suggested path. test/e2e/demo.test.ts follows the path itself.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { createDemoModel } from '../../src/app/demo/model.ts';
import { eventually, openWindow, project } from '../support/app.ts';

async function openDemo({ permissionMode = 'bypassPermissions', millisecondsPerWord = 0 } = {}) {
  const where = await project();
  cpSync(join(root, 'media/demo'), where.root, { recursive: true });
  const host = { demoModel: createDemoModel(millisecondsPerWord), apiKey: async () => undefined };
  const window = await openWindow(where, { preferences: { permissionMode }, host });
  const lastSaid = () => window.panel.items.findLast(({ kind }) => kind === 'text')?.text;
  return { where, window, lastSaid };
}

test('it needs no key, and sends nothing to the API', async () => {
  const { where, window } = await openDemo();
  expect(window.panel.status).toMatchObject({ needs: null, demo: true });
  await window.turn('Run the demo task');
  await eventually(() => expect(window.panel.status.title).toBe('Scorecard demo'));
  expect([...where.api.requests, ...where.api.smallRequests]).toEqual([]);
});

test('when the rm is denied, it does not claim to have deleted anything', async () => {
  const { where, window, lastSaid } = await openDemo({ permissionMode: 'default' });
  await window.type('Run the demo task');
  for (const kind of ['yes', 'no', 'yes']) await window.answerWith({ kind });
  await window.app.idle();
  expect(where.exists('rounds/heath.json')).toBe(true);
  expect(lastSaid()).toMatch(/^The first edit was right, but nobody asked for HTML/);
});

test('when an edit is denied, it stops and says so', async () => {
  const { where, window, lastSaid } = await openDemo({ permissionMode: 'dontAsk' });
  await window.turn('Run the demo task');
  expect(lastSaid()).toContain('That Edit call did not go through');
  expect(where.exists('rounds')).toBe(true);
});

test('Stop ends it in mid-sentence, before its call', async () => {
  const { window, lastSaid } = await openDemo({ millisecondsPerWord: 1000 });
  await window.type('Run the demo task');
  await eventually(() => expect(lastSaid()).toMatch(/^I/));
  await window.stop();
  await window.app.idle();
  expect(window.panel.nodes.map(({ kind }) => kind)).toEqual(['prompt']);
});

test('after a plain rewind it repeats its mistakes, and with the lesson it does not', async () => {
  const { where, window } = await openDemo();
  await window.turn('Run the demo task');
  await window.goTo(1);
  await window.turn('Run the demo task');
  expect(where.exists('rounds')).toBe(false);

  await window.goTo(1, 'both', { lesson: true });
  await window.turn('Run the demo task');
  expect(where.exists('rounds/heath.json')).toBe(true);
  expect(where.read('src/card.js')).toContain('(${score.againstPar(holes)})');
});

test('a summary covers only what it replaces', async () => {
  const { window } = await openDemo();
  await window.turn('Run the demo task');
  await window.goTo(3, 'summarize');
  await window.app.idle();
  const { text } = window.panel.items.findLast((item) => item.text?.includes('A scripted summary'));
  expect(text.split('\n').slice(1)).toEqual(['- Bash `rm -r rounds`', '- Write `src/card.js`']);
});

test('told to go on when stuck, it proposes the rewind itself, and cleans up if the files were left', async () => {
  const { where, window, lastSaid } = await openDemo();
  const original = where.read('src/score.js');
  await window.turn('Fix the failing test');
  const stopped = await eventually(() => window.panel.preview ?? Promise.reject(new Error('No preview.')));

  await window.turn('Go on');
  await eventually(() => expect(window.panel.preview?.proposedBecause).toContain('broke another test'));
  expect(window.panel.preview.id).not.toBe(stopped.id);

  await window.goTo(2, 'conversation', { lesson: true });
  expect(where.read('src/score.js')).not.toBe(original);
  await window.turn('Go on');
  expect(lastSaid()).toMatch(/^All the tests pass/);
});
