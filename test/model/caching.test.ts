import { expect, test } from 'vitest';
import { cachedShare, call, say } from '../support/stand-in/index.ts';
import { converse, resultsFor } from './conversation.ts';

const MINUTE = 60_000;

/** A turn whose steps each take half a minute and read about 500 tokens. */
async function work({ api, send }, prompt, steps) {
  api.reply(
    ...Array.from({ length: steps }, (_, step) => [say('Next.'), call('Read', { step })]),
    say('Done.'),
  );
  let reply = await send(prompt);
  while (reply.stopReason === 'tool_use') {
    api.advanceClock(MINUTE / 2);
    reply = await send(resultsFor(reply, 'const line = 1;\n'.repeat(125)));
  }
}

const lastShare = ({ api }) => cachedShare(api.requests.slice(-1));

test('a 50-step turn reads at least 90% of its input from the cache', async () => {
  const session = await converse();
  await work(session, 'Refactor', 50);
  expect(cachedShare(session.api.requests)).toBeGreaterThanOrEqual(0.9);
});

test.each([
  ['the latest prompt, 50 steps on', [50], 0],
  ['the latest prompt, over an hour on', [150], 0],
  ['the prompt before, over an hour on', [10, 150], 0],
  ['the fourth prompt back', [10, 10, 10, 10], 0],
  ['the latest prompt, after a break', [50], 45 * MINUTE],
])('the first request after a rewind to %s hits the cache', async (_name, turns, idle) => {
  const session = await converse();
  await work(session, 'Look around', 30);
  const kept = session.messages.length;
  for (const steps of turns) await work(session, 'A wrong turn', steps);
  session.api.advanceClock(idle);

  session.messages.length = kept;
  await session.send('Another way');
  expect(lastShare(session)).toBeGreaterThan(0.99);
});

test('a rewind to the first prompt reads the system prompt from the cache', async () => {
  const session = await converse();
  await work(session, 'A wrong turn', 50);
  session.messages.length = 0;
  await session.send('Another way');
  expect(lastShare(session)).toBeGreaterThan(0.99);
});

test('a summary request reuses the conversation', async () => {
  const session = await converse();
  await work(session, 'Refactor', 20);
  await session.send('Summarize the conversation so far.');
  expect(lastShare(session)).toBeGreaterThan(0.99);
});

test('a reply of many blocks does not lose the cache', async () => {
  const session = await converse();
  await work(session, 'Look around', 20);
  session.api.reply(call('Read'), Array.from({ length: 30 }, () => [say('And'), call('Read')]).flat());
  const reply = await session.send(resultsFor(await session.send('Go'), 'x'.repeat(40_000)));
  await session.send(resultsFor(reply));
  expect(lastShare(session)).toBeGreaterThan(0.9);
});

test('little is written at the one-hour price', async () => {
  const session = await converse();
  for (let turn = 0; turn < 3; turn++) await work(session, 'Go on', 20);
  const written = (kind) =>
    session.api.requests
      .slice(1)
      .reduce((sum, { usage }) => sum + usage.cache_creation[`ephemeral_${kind}_input_tokens`], 0);
  expect(written('1h')).toBeLessThan(written('5m') / 100);
});
