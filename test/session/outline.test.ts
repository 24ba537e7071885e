import fs from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LogRecord } from '../../src/session/records.ts';
import { sessionFile, SessionLog } from '../../src/session/session-log.ts';
import { openWindow, project } from '../support/app.ts';
import { writeLongSession } from '../support/long-session.ts';
import { edit, read } from '../support/steps.ts';
import { linesOf, logOf } from './support.ts';

async function written(steps = 600) {
  const p = await project();
  const { id, logFile } = await writeLongSession({ root: p.root, storage: p.storage, steps });
  const outline = sessionFile(p.storage, id, 'outline');
  return { p, id, logFile, outline, open: () => new SessionLog(p.storage, id) };
}

/** All that a log says, as plain data. */
function contents({ conversation, file }) {
  const { branch, checkpoints, usage, options, begun } = conversation;
  const { entries, seen, unanswered, awaitsReply, told } = branch;
  return JSON.parse(
    JSON.stringify({
      branch: [entries, [...seen], unanswered, awaitsReply, told],
      checkpoints: checkpoints.map((each) => [each, each.files]),
      rest: [usage, options, [...begun], file.damagedLines, file.torn],
    }),
  );
}

function countParsing() {
  const { mock, mockRestore } = vi.spyOn(LogRecord, 'safeParse');
  onTestFinished(mockRestore);
  return () => mock.calls.length;
}

test('whatever has happened to a log or its outline, it reads as it does without one', async () => {
  const { logFile, outline, open } = await written();
  const sound = [logFile, outline].map((file) => ({ file, bytes: fs.readFileSync(file) }));
  const harm = fc.record({
    target: fc.nat(1),
    kind: fc.constantFrom('overwrite', 'insert', 'cut'),
    place: fc.noBias(fc.nat(1e7)),
    junk: fc.oneof(fc.constantFrom([0, 0, 0], [10], [55]), fc.uint8Array({ minLength: 1 })),
  });
  fc.assert(
    fc.property(fc.array(harm, { maxLength: 3 }), (harms) => {
      const files = sound.map((each) => ({ ...each }));
      for (const { target, kind, place, junk } of harms) {
        const { bytes } = files[target];
        const at = place % (bytes.length + 1);
        const rest = [Buffer.from(junk), bytes.subarray(kind === 'insert' ? at : at + junk.length)];
        files[target].bytes = Buffer.concat([bytes.subarray(0, at), ...(kind === 'cut' ? [] : rest)]);
      }
      for (const { file, bytes } of files) fs.writeFileSync(file, bytes);
      const [first, mended] = [contents(open()), contents(open())];
      fs.rmSync(outline);
      const expected = contents(open());
      expect([first, mended]).toEqual([expected, expected]);
    }),
    { seed: 5, numRuns: Number(process.env.MULLIGAN_RUNS ?? 20) },
  );
});

test('opening a long session and going on with it parse only the ends of its log', async () => {
  const { p, id, logFile } = await written(2000);
  const w = await openWindow(p);
  const parsed = countParsing();
  await w.openSession({ id });
  await w.changedFiles({ kind: 'unreviewed' });
  await w.turn('go on', read('src/module-1.ts'), edit('src/module-1.ts', 'limit1x39 ', 'last '));
  await w.goTo(2002);
  expect([w.node(2003).failure, w.logged]).toEqual([undefined, []]);
  expect(parsed()).toBeLessThan(linesOf(logFile).length / 3);
});

test('the early part of a long session is searched, forked and rewound to', async () => {
  const { p, id, open } = await written();
  const w = await openWindow(p);
  await w.openSession({ id });
  await w.forkSession({ number: 10 });
  await w.cancelPreview();
  const forked = linesOf(logOf(p, w)).map((line) => JSON.parse(line));
  const said = (records) => records.flatMap(({ content }) => content ?? []);
  expect(said(forked)).toEqual(said(open().file.records()).slice(0, 28));

  await w.openSession({ id });
  const found = async (filter, before?) =>
    (await w.findNodes({ filter, before })).nodes.map(({ number }) => number);
  expect(await found({ text: 'TASK 2:' })).toEqual([11]);
  expect(await found({ text: 'edit src/module-1.ts' }, 20)).toEqual([6]);
  expect(await found({ file: 'MODULE-0' }, 70)).toEqual([3, 69]);
  const { nodes, more } = await w.findNodes({ filter: { changes: true } });
  expect([nodes.length, more]).toEqual([100, true]);
  await w.goTo(11);
  await w.turn('another way');
  expect(p.api.requests.at(-1).text).toMatch(/Task 1:[^]*limit0x39[^]*another way/);
});

test('a log that changes under an open session gives an error, never other text', async () => {
  const { logFile, open } = await written();
  const { entry } = open().conversation.checkpoint(1);
  fs.writeFileSync(logFile, fs.readFileSync(logFile, 'utf8').replace('Task 1:', 'Task 7:'));
  expect(() => entry.text).toThrow(/changed or deleted elsewhere/);
  expect(open().conversation.checkpoint(1).entry.text).toMatch(/^Task 7:/);
});

test('a log opens and grows where its outline cannot be written', async () => {
  const { outline, open } = await written();
  const expected = contents(open());
  fs.rmSync(outline);
  fs.mkdirSync(outline);
  const log = open();
  expect(contents(log)).toEqual(expected);
  log.write((conversation) => conversation.append({ type: 'notice', forModel: 'x'.repeat(300_000) }));
  await log.flushed();
  expect(contents(open())).toEqual(contents(log));
});

test('an outline is for the user alone, and goes with its session', async () => {
  const { outline, open } = await written();
  if (process.platform !== 'win32') expect(fs.statSync(outline).mode & 0o777).toBe(0o600);
  open().delete();
  expect(fs.existsSync(outline)).toBe(false);
});
