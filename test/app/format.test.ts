// What a release has stored must open, whole, in every later one. The fixture is never regenerated.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { verifyStore } from '../../src/store/housekeeping.ts';
import { onThread } from '../../src/store/thread.ts';
import { openWindow, project } from '../support/app.ts';

const FIXTURE = path.join(import.meta.dirname, '../fixtures/format-1');
const ROOT_WHEN_STORED = '/tmp/mulligan-format-1/project';
const AT_THE_START = {
  'a.txt': 'one\r\ntwo\r\n',
  'docs/guide.md': '# Guide\n',
  'logo.bin': Buffer.of(0, 1, 2, 255),
};
const AT_THE_END = { ...AT_THE_START, 'a.txt': 'ONE\r\ntwo\r\n', 'note.txt': 'note\n' };

async function expectWhole(p, w) {
  expect(w.panel.status.notices).toEqual([]);
  expect(w.panel.nodes.map(({ kind, files }) => `${kind} ${files}`)).toEqual(
    ['prompt', 'tool', 'tool', 'prompt', 'tool', 'rewind', 'prompt', 'tool'].map((kind) => `${kind} saved`),
  );
  await w.openAgent({ id: w.node(8).agent.id });
  expect(w.panel.nodes.map(({ label }) => label)).toEqual(['write the note', 'note.txt']);
  await w.openAgent({ id: null });

  await w.goTo(5);
  expect(['docs', 'logo.bin', 'note.txt'].map(p.exists)).toEqual([false, false, false]);
  await w.turn('go on');
  expect(p.api.requests.at(-1).text).toMatch(/First answer[^]*second task/);
  await w.goTo(1);
  for (const [name, content] of Object.entries(AT_THE_START))
    expect(fs.readFileSync(p.path(name))).toEqual(Buffer.from(content));
}

test('a store and a session of format 1 open and restore', async () => {
  const p = await project(AT_THE_END);
  fs.cpSync(path.join(FIXTURE, 'storage'), p.storage, { recursive: true });
  await onThread((thread) =>
    thread.call((store) => store.relink(p.storage, [[ROOT_WHEN_STORED, p.root]], [p.root])),
  );
  expect(await verifyStore(p.storage)).toMatchObject({ ok: true });
  const w = await openWindow(p, { preferences: { 'checkpoints.retentionDays': 36_500 } });
  await w.openSession((await w.listSessions({ query: '' }))[0]);
  await expectWhole(p, w);
});

test('an export of format 1 imports and restores', async () => {
  const p = await project(AT_THE_END);
  const w = await openWindow(p);
  await w.app.importSession(path.join(FIXTURE, 'session.mulligan'));
  await expectWhole(p, w);
});
