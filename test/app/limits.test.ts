// Retries, the fallback model, cost, the budget and the step limit, as the user meets them.
import { describe, expect, test } from 'vitest';
import { down, nextRequest, noticesOf, restart, textsOf } from '../session/support.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { closeEarly, httpError, say, streamError, withHeaders } from '../support/stand-in/index.ts';
import { write } from '../support/steps.ts';

const writes = (count) => Array.from({ length: count }, (_, index) => write(`${index}.txt`, 'x'));
const turnEnds = (w) => w.panel.items.filter(({ kind }) => kind === 'turnEnd');

test('a retry counts down, can be stopped, and leaves nothing of a broken reply', async () => {
  const p = await project();
  const w = await openWindow(p);
  p.api.reply(httpError(429, { headers: { 'retry-after': '200' } }));
  await w.type('go');
  await eventually(() =>
    expect(w.panel.status.retry).toMatchObject({ attempt: 1, reason: 'Rate limit reached' }),
  );
  expect(w.panel.status.retry.at - p.api.requests[0].receivedAt - performance.timeOrigin).toBeGreaterThan(
    199_000,
  );
  await w.stop();
  expect(w.panel.status).toMatchObject({ retry: null, activity: 'idle' });
  expect(p.api.requests).toHaveLength(1);

  const broken = [say('Broken'), write('a.txt', 'a')];
  await w.turn('again', [...broken, streamError()], [...broken, closeEarly()], say('Whole'));
  expect(textsOf(w)).toEqual(['go', 'again', 'Whole']);
  expect([p.exists('a.txt'), w.panel.status.retry]).toEqual([false, null]);
});

test('the fallback model takes over visibly, for one turn', async () => {
  const p = await project();
  const w = await openWindow(p, { preferences: { fallbackModel: 'claude-haiku-4-5' } });
  await w.turn('first');
  await w.turn('second', down(), write('a.txt', 'a'));
  expect(noticesOf(w)).toMatchObject([
    { text: 'claude-haiku-4-5 takes over for this turn. The model is overloaded' },
  ]);
  expect(turnEnds(w).at(-1).model).toBe('claude-haiku-4-5');
  await w.turn('third');
  expect(p.api.requests.map(({ model }) => model.split('-')[1])).toEqual([
    'sonnet',
    'sonnet',
    'haiku',
    'haiku',
    'sonnet',
  ]);

  await w.turn('fourth', down(), down());
  expect(noticesOf(w).at(-1)).toMatchObject({ level: 'error', action: 'retry' });
  await w.retry();
  await w.app.idle();
  expect(textsOf(w).slice(-2)).toEqual(['fourth', 'Done.']);
});

test.each([
  ['a wrong key', (way) => (way.key = 'sk-wrong-0123456789'), 'did not accept the API key', 'setApiKey'],
  ['an unreachable server', (way) => (way.url = way.closedUrl), 'Could not reach', 'openSettings'],
])(
  '%s hands the prompt back, and it is sent once when that is put right',
  async (_name, spoil, text, action) => {
    const [p, other] = [await project(), await project()];
    await other.api.close();
    const right = { key: p.api.apiKey, url: p.api.url };
    const way = { ...right, closedUrl: other.api.url };
    const host = { apiKey: async () => way.key, preferences: () => ({ baseUrl: way.url }) };
    const w = await openWindow(p, { host });
    await w.turn('first');
    spoil(way);
    await w.turn('my long prompt');
    expect(w.panel.composed).toEqual(['my long prompt']);
    expect(noticesOf(w).at(-1)).toMatchObject({ text: expect.stringContaining(text), action });
    expect(w.panel.nodes).toHaveLength(1);

    Object.assign(way, right);
    expect((await nextRequest(p, w, 'my long prompt')).text.match(/my long prompt/g)).toHaveLength(1);
    await w.app.close();
    expect(textsOf(await openWindow(p))).toEqual(['first', 'Done.', 'my long prompt', 'Done.']);
  },
);

test.each([false, 'silent'])('a compatible server works with its Models API set to %s', async (modelsApi) => {
  const p = await project({}, { modelsApi, otherModels: ['qwen'] });
  const w = await openWindow(p, { preferences: { model: 'qwen' } });
  await w.turn('go', write('a.txt', 'a'));
  expect(p.read('a.txt')).toBe('a');
  expect(w.panel.status.context.window).toBe(128_000);
  expect(noticesOf(w)).toEqual([]);
});

describe('cost', () => {
  test('adds up by turn, session and project, with summaries, and survives a rewind and a restart', async () => {
    const p = await project();
    let w = await openWindow(p);
    const limits = {
      'anthropic-ratelimit-tokens-limit': '900',
      'anthropic-ratelimit-tokens-remaining': '40',
    };
    await w.turn('first', write('a.txt', 'a'), [say('Ok.'), withHeaders(limits)]);
    await eventually(() => expect(w.panel.status.title).toBe('A short answer'));
    expect(w.panel.status.rateLimits).toMatchObject([{ name: 'tokens', limit: 900, remaining: 40 }]);
    expect(w.node(1).cost).toBeCloseTo(turnEnds(w)[0].usage.cost, 9);
    await w.type('/compact');
    const { usage } = w.panel.status;
    const billed = [...p.api.requests, ...p.api.smallRequests].reduce(
      (sum, { usage: each }) =>
        sum + each.input_tokens + each.cache_read_input_tokens + each.cache_creation_input_tokens,
      0,
    );
    expect(usage.input + usage.cacheRead + usage.cacheWrite).toBe(billed);

    await w.goTo(1);
    w = await restart(p, w);
    expect(w.panel.status.usage).toEqual(usage);

    await w.newSession();
    await w.renameSession({ id: w.panel.status.sessionId, title: 'Second' });
    await w.turn('second');
    await w.type('/cost');
    const dollars = w.panel.items
      .at(-1)
      .text.replaceAll('\\', '')
      .match(/(?<=\$)[\d.]+/g);
    const { cost } = w.panel.status.usage;
    expect(dollars).toEqual([cost, cost, cost + usage.cost].map((each) => each.toFixed(4)));
  });

  test('at an unknown price shows as unknown, and the budget still holds for the rest', async () => {
    const p = await project({}, { otherModels: ['qwen'] });
    const w = await openWindow(p, { preferences: { model: 'qwen', sessionBudget: 0.001 } });
    await w.turn('go', ...writes(2));
    expect([w.panel.status.usage.cost, turnEnds(w)[0].usage.cost, w.node(1).cost]).toEqual([
      null,
      null,
      null,
    ]);
    expect(noticesOf(w).map(({ text }) => text)).toEqual([expect.stringMatching(/price of qwen.*budget/)]);
    await w.type('/cost');
    expect(w.panel.items.at(-1).text.match(/unknown|\$/g)).toEqual(['unknown', 'unknown', 'unknown']);

    await w.configure({ model: 'claude-sonnet-5-6' });
    p.api.reply(write('b.txt', 'b'));
    await w.type('more');
    expect((await w.answerWith({ kind: 'no' })).text).toContain('budget');
  });

  test('past the budget pauses before the next request, and goes on if the user agrees', async () => {
    const p = await project();
    const w = await openWindow(p, { preferences: { sessionBudget: 0.01 } });
    p.api.reply(...writes(2));
    await w.type('go');
    expect((await w.answerWith({ kind: 'no' })).text).toMatch(/has cost \$0\.0\d, and its budget is \$0\.01/);
    await w.app.idle();
    expect(p.api.requests).toHaveLength(1);

    await w.type('go on');
    await w.answerWith({ kind: 'yes' });
    await w.app.idle();
    expect([p.exists('1.txt'), textsOf(w).at(-1)]).toEqual([true, 'Done.']);
  });
});

test('the step limit pauses, offers to go on, and counts afresh', async () => {
  const p = await project();
  const w = await openWindow(p, { preferences: { maxSteps: 2 } });
  p.api.reply(...writes(5));
  await w.type('go');
  expect((await w.asked()).ask.text).toContain('2 steps');
  expect(p.api.requests).toHaveLength(2);
  await w.answerWith({ kind: 'yes' });
  await w.answerWith({ kind: 'no' });
  await w.app.idle();
  expect([p.exists('3.txt'), p.exists('4.txt')]).toEqual([true, false]);
  expect(noticesOf(w).at(-1).text).toContain('Send a message to go on');
  await w.turn('go on');
  expect(p.exists('4.txt')).toBe(true);
});
