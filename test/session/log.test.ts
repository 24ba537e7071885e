import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { contextOf, contextTokens, textBlock } from '../../src/agent/context.ts';
import { listSessions } from '../../src/session/catalog.ts';
import { parseLines } from '../../src/session/lines.ts';
import { SessionLog } from '../../src/session/session-log.ts';
import { writeLongSession } from '../support/long-session.ts';
import { MODELS } from '../support/stand-in/models.ts';
import { flatten } from '../support/stand-in/prompt.ts';
import { validate } from '../support/stand-in/validate.ts';
import { tempWorkspace } from '../support/tree.ts';
import { linesOf } from './support.ts';

const RUNS = { seed: 3, numRuns: Number(process.env.MULLIGAN_RUNS ?? 150) };

async function written(steps = 40) {
  const { root, storage } = tempWorkspace();
  const { id, logFile } = await writeLongSession({ root, storage, steps });
  return { storage, id, logFile, open: () => new SessionLog(storage, id) };
}

const tell = (log, forModel) =>
  log.write((conversation) => conversation.append({ type: 'notice', forModel }));

function expectValidRequest({ branch }) {
  const { messages, system } = contextOf(branch);
  const body = { model: 'claude-sonnet-5-6', max_tokens: 100, system: system.map(textBlock), messages };
  expect(() => validate(body, flatten(body), MODELS[body.model], '')).not.toThrow();
}

describe('a log with random damage', () => {
  const place = fc.noBias(fc.nat(1e6));
  const span = fc.record({ at: place, length: fc.nat(2500) });

  test('to its bytes gives every line that was spared, and takes new records', async () => {
    const { logFile, open, storage } = await written();
    const whole = fs.readFileSync(logFile);
    const sound = new Map(linesOf(logFile).map((line) => [line.trim(), JSON.parse(line)]));
    const spoil = fc.record({ span, fill: fc.oneof(fc.constant([0]), fc.uint8Array({ minLength: 1 })) });
    await fc.assert(
      fc.asyncProperty(fc.array(spoil, { maxLength: 4 }), fc.option(place), async (spoils, cut) => {
        const bytes = Buffer.from(whole.subarray(0, cut === null ? undefined : cut % whole.length));
        for (const {
          span: { at, length },
          fill,
        } of spoils) {
          const start = at % (bytes.length + 1);
          bytes.fill(Buffer.from(fill), start, Math.min(bytes.length, start + length));
        }
        const spared = bytes
          .toString()
          .split('\n')
          .flatMap((line) => sound.get(line) ?? []);
        const read = new Set(parseLines(bytes, logFile).records.map((record) => record.id ?? record.type));
        expect(spared.filter((record) => !read.has(record.id ?? record.type))).toEqual([]);

        fs.writeFileSync(logFile, bytes);
        const log = open();
        tell(log, 'After the damage');
        await log.flushed();
        const { conversation } = open();
        expect(conversation.branch.entries).toEqual(log.conversation.branch.entries);
        expect(conversation.branch.entries.at(-1).forModel).toBe('After the damage');
        expect(contextTokens(conversation.branch)).toBeGreaterThan(0);
        expect(fs.readFileSync(logFile).subarray(0, bytes.length).equals(bytes)).toBe(true);
        expect(await listSessions(storage)).toHaveLength(1);
      }),
      RUNS,
    );
  });

  test('to whole lines still gives a request that the API accepts', async () => {
    const { logFile, open } = await written(130);
    const sound = linesOf(logFile);
    const change = fc.record({ kind: fc.constantFrom('lose', 'repeat', 'move'), from: place, to: place });
    await fc.assert(
      fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 40, size: 'max' }), async (changes) => {
        const lines = [...sound];
        for (const { kind, from, to } of changes) {
          const line = lines[from % lines.length];
          if (kind !== 'repeat') lines.splice(from % lines.length, 1);
          if (kind !== 'lose') lines.splice(to % lines.length, 0, line);
        }
        fs.writeFileSync(logFile, lines.join(''));
        const log = open();
        tell(log, 'Go on');
        await log.flushed();
        expectValidRequest(log.conversation);
      }),
      RUNS,
    );
  });
});

test('a lost line at the start of what a compaction kept costs that line only', async () => {
  const { logFile, open } = await written(130);
  const { branch } = open().conversation;
  const kept = (each) => each.entries.slice(each.contextStart).map(({ id }) => id);
  const lines = linesOf(logFile).filter((line) => JSON.parse(line).id !== branch.compaction.keepFrom);
  fs.writeFileSync(logFile, lines.join(''));
  expect(kept(open().conversation.branch)).toEqual(kept(branch).slice(1));
});

test('a log that an editor saved with CRLF and a byte order mark reads the same', async () => {
  const { logFile, open } = await written();
  const { entries } = open().conversation.branch;
  fs.writeFileSync(logFile, `\ufeff${fs.readFileSync(logFile, 'utf8').replaceAll('\n', '\r\n')}`);
  const log = open();
  expect([log.conversation.branch.entries, log.file.damagedLines]).toEqual([entries, 0]);
});

test('a long log that is read in pieces gives what it does in one', async () => {
  const { logFile, open, storage, id } = await written(400);
  fs.appendFileSync(logFile, `${'not a record '.repeat(50_000)}\n${linesOf(logFile)[2]}{"type":"re`);
  const [whole, pieced] = [open(), await SessionLog.open(storage, id)];
  const checkpointsOf = ({ conversation }) => conversation.checkpoints.map((each) => [each, each.files]);
  expect(checkpointsOf(pieced)).toEqual(checkpointsOf(whole));
  expect(pieced.file).toMatchObject({ damagedLines: 1, torn: true });
  expect((await listSessions(storage))[0].usage).toEqual(whole.conversation.usage);
});

test('a log whose first line is torn is given its version again', async () => {
  const { logFile, open } = await written();
  fs.truncateSync(logFile, 10);
  const log = open();
  tell(log, 'Go on');
  await log.flushed();
  expect(open().conversation.header.version).toBe(1);
});

test('the list follows a log as it grows, and as it is cut', async () => {
  const { logFile, open, storage } = await written();
  const [before] = await listSessions(storage);
  expect(before).toMatchObject({ title: 'A session of 40 steps', usage: open().conversation.usage });
  const { size } = fs.statSync(logFile);
  const log = open();
  log.write((conversation) => conversation.note({ type: 'options', title: 'Renamed' }));
  await log.flushed();
  expect((await listSessions(storage))[0].title).toBe('Renamed');
  fs.truncateSync(logFile, size);
  expect(await listSessions(storage)).toEqual([before]);
});

test.skipIf(process.platform === 'win32')('a log and its index are for the user alone', async () => {
  const { logFile, storage } = await written(5);
  await listSessions(storage);
  const modes = [logFile, logFile.replace(/jsonl$/, 'index')].map((file) => fs.statSync(file).mode & 0o777);
  expect(modes).toEqual([0o600, 0o600]);
});
