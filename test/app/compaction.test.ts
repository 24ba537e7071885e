import { describe, expect, test } from 'vitest';
import { asksForSummary, blocksOf, down, nextRequest, noticesOf, restart } from '../session/support.ts';
import { openWindow, project } from '../support/app.ts';
import { cachedShare, call, httpError, noThinking, pauseAt, say, stop } from '../support/stand-in/index.ts';
import { bash, read, write } from '../support/steps.ts';

const prose = (tokens, word = 'word') => `${word} and so on, and on\n`.repeat(tokens / 6);
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const summaries = (w) => w.panel.items.filter(({ kind }) => kind === 'summary');

/** Answers with these replies in order, and with a numbered summary whenever one is asked for. */
function script({ api }, replies) {
  let count = 0;
  api.respondWith((request) =>
    asksForSummary(request) ? say(`SUMMARY ${++count}.`) : (replies.shift() ?? say('Done.')),
  );
}

test('/compact reuses the cache, keeps about ten messages, and reattaches five files and the tasks', async () => {
  const files = Object.fromEntries(range(1, 7).map((n) => [`${n}.txt`, `text of file ${n}\n`]));
  const p = await project({ ...files, '7.txt': prose(9000) });
  const w = await openWindow(p);
  const todos = [{ content: 'Finish the parser', activeForm: 'Finishing', status: 'pending' }];
  await w.turn('read them', call('TodoWrite', { todos }), ...Object.keys(files).map(read));
  for (const n of range(1, 8)) await w.turn(`question ${n}`, say(`answer ${n}`));
  p.write({ '5.txt': 'file 5 as it is now\n' });
  const full = w.panel.status.context.used;

  p.api.reply(say('SUMMARY of it all.'));
  await w.type('/compact the parser');
  expect(p.api.requests.at(-1).lastText).toContain('focus on: the parser');
  expect(cachedShare(p.api.requests.slice(-1))).toBeGreaterThan(0.9);
  expect(summaries(w).map(({ text }) => text)).toEqual(['SUMMARY of it all.']);
  expect(w.panel.status.context.used).toBeLessThan(full);

  const next = await nextRequest(p, await restart(p, w));
  expect(next.text.match(/SUMMARY|read them|(question|answer) \d/g)).toEqual([
    'SUMMARY',
    ...range(4, 8).flatMap((n) => [`question ${n}`, `answer ${n}`]),
  ]);
  expect(next.messages).toHaveLength(11);
  expect(next.text.match(/\d(?=\.txt, as it was)/g)).toEqual(['3', '4', '5', '6', '7']);
  expect(next.text).toMatch(/file 5 as it is now[^]*Finish the parser/);
  const long = blocksOf(next, 'text').find(({ text }) => text.includes('7.txt, as it was'));
  expect(long.text.length / 4).toSatisfy((tokens) => tokens > 3000 && tokens <= 5000);
});

test('a file that has since been denied or deleted is not reattached', async () => {
  const p = await project({ 'secret.txt': 'hush\n', 'gone.txt': 'gone\n', 'a.txt': 'a\n' });
  const w = await openWindow(p);
  await w.turn('go', [read('secret.txt'), read('gone.txt'), read('a.txt')]);
  p.write({ '.claude/settings.json': '{"permissions":{"deny":["Read(secret.txt)"]}}' });
  p.remove('gone.txt');
  await w.turn('more');
  await w.type('/compact');
  expect((await nextRequest(p, w)).text.match(/\w+\.txt(?=, as it was)/g)).toEqual(['a.txt']);
});

test('the meter is the last count plus an estimate of what is new, in the window that the settings give', async () => {
  const p = await project({}, { contextWindow: 90_000 });
  const w = await openWindow(p);
  await expect(w.type('/compact')).rejects.toThrow('nothing to compact');
  await w.turn('go');
  const { input, cacheRead, cacheWrite, output } = w.panel.items.find(({ kind }) => kind === 'turnEnd').usage;
  const counted = input + cacheRead + cacheWrite + output;
  expect(w.panel.status.context).toEqual({ used: counted, window: 90_000 });

  w.settings.contextWindow = 50_000;
  const gate = pauseAt();
  p.api.reply([say('Hm'), gate]);
  await w.type(prose(3000));
  await gate.reached;
  expect(w.panel.status.context.window).toBe(50_000);
  expect(w.panel.status.context.used - counted).toSatisfy((added) => added > 2500 && added < 4500);
});

describe('a turn that outgrows the window', () => {
  const files = Object.fromEntries(range(1, 24).map((n) => [`${n}.txt`, prose(2000, `w${n}`)]));
  const reads = () => Object.keys(files).map(read);

  test('is compacted before the server has to refuse it', async () => {
    const p = await project(files, { contextWindow: 30_000 });
    const w = await openWindow(p);
    script(p, reads());
    await w.turn('read them all');
    expect(p.api.rejections).toEqual([]);
    expect(p.api.requests.filter(asksForSummary).length).toSatisfy((count) => count >= 2 && count <= 6);
    expect(w.panel.nodes).toHaveLength(25);
    expect(noticesOf(w)).toEqual([]);
  });

  test('is compacted when the server says so, and the limit is remembered', async () => {
    const p = await project(files, { contextWindow: 30_000, modelsApi: false });
    const w = await openWindow(p);
    script(p, reads());
    await w.turn('read them all');
    // The request itself, and the summary's first try.
    expect(p.api.rejections).toHaveLength(2);
    expect(w.panel.status.context.window).toBe(30_000);
    expect(w.panel.nodes).toHaveLength(25);
    expect(noticesOf(w)).toEqual([]);
  });

  test('goes on with a server that does not name its limit', async () => {
    const p = await project(files, { modelsApi: false });
    const w = await openWindow(p);
    const replies = reads();
    const refusal = httpError(400, { message: 'The request exceeds the available context size' });
    p.api.respondWith((request) => {
      if (request.text.length > 50_000) return refusal;
      return asksForSummary(request) ? say('SUMMARY') : (replies.shift() ?? say('Done.'));
    });
    await w.turn('read them all');
    expect(w.panel.nodes).toHaveLength(25);
    expect(noticesOf(w)).toEqual([]);
  });

  test('by one huge result, or by many at once, goes on', async () => {
    const p = await project(files, { contextWindow: 24_000 });
    const w = await openWindow(p);
    script(p, [read('1.txt'), read('2.txt'), bash('seq 1 300000'), reads()]);
    await w.turn('go');
    const huge = p.api.requests.find(({ lastText }) => lastText.includes('\n300000'));
    expect(huge.lastText.length / 4).toBeLessThan(24_000 / 5);
    expect(p.api.requests.at(-1).text).toContain('SUMMARY');
    expect(noticesOf(w)).toEqual([]);
  });

  test('because of a switch to a smaller model goes on', async () => {
    const p = await project();
    const w = await openWindow(p);
    script(p, []);
    await w.turn(prose(300_000));
    await w.configure({ model: 'claude-haiku-4-5' });
    expect((await nextRequest(p, w, 'and now?')).text).toMatch(/SUMMARY[^]*and now\?/);
  });
});

test('a window that the system prompt mostly fills is not compacted at every step', async () => {
  const p = await project();
  const w = await openWindow(p, { preferences: { 'systemPrompt.append': prose(60_000) } });
  script(
    p,
    range(1, 6).map((n) => write(`${n}.txt`, 'x')),
  );
  w.settings.contextWindow = 76_000;
  await w.turn('go');
  expect(w.panel.status.context.used).toBeGreaterThan(0.8 * 76_000);
  expect(p.api.requests.filter(asksForSummary)).toEqual([]);
});

test('a message that could never fit is refused before it is sent', async () => {
  const p = await project({}, { contextWindow: 20_000 });
  const w = await openWindow(p);
  await expect(w.type(prose(30_000))).rejects.toThrow('too long for a context window');
  expect([w.panel.nodes, p.api.requests]).toEqual([[], []]);
});

test('a compaction that fails, is stopped or does not help loses nothing and says why', async () => {
  const p = await project();
  const w = await openWindow(p);
  for (const n of range(1, 8)) await w.turn(`question ${n}`);

  const useless = () => [noThinking(), [say('Half a summ'), stop('max_tokens')], read('a.txt')];
  p.api.reply(...useless());
  await expect(w.type('/compact')).rejects.toThrow(/failed three times.*Nothing was lost/);
  p.api.reply(down());
  await expect(w.type('/compact')).rejects.toThrow('not available');

  const gate = pauseAt();
  p.api.reply([say('SUMMARY, unfinished'), gate]);
  const compacting = w.type('/compact');
  await gate.reached;
  expect(w.panel.status.progress.label).toContain('Compacting');
  await Promise.all([expect(compacting).rejects.toThrow('Stopped'), w.stop()]);
  expect(w.panel.status).toMatchObject({ progress: null, activity: 'idle' });

  const tooLong = httpError(400, { message: 'prompt is too long: 900001 tokens > 900000 maximum' });
  await w.turn('too much', tooLong, ...useless());
  expect(noticesOf(w).at(-1).text).toContain('failed three times');
  expect(summaries(w)).toEqual([]);
  expect((await nextRequest(p, w)).text).toMatch(/question 1[^]*too much/);

  const sent = p.api.requests.length;
  p.api.respondWith((request) => (asksForSummary(request) ? say('SUMMARY') : tooLong));
  await w.turn('still too much');
  expect(p.api.requests.slice(sent).filter(asksForSummary)).toHaveLength(3);
  expect(noticesOf(w).at(-1).text).toContain('compacting it cannot make it fit');
});

test('a rewind across compactions gives the model just what it had then', async () => {
  const p = await project();
  let w = await openWindow(p);
  const steps = range(1, 30).map((n) => write(`step-${n}.txt`, 'x'));
  script(p, [...steps.slice(0, 10), say('Ten.'), ...steps.slice(10, 20), say('Twenty.'), ...steps.slice(20)]);
  for (const text of ['first ten', '/compact', 'second ten', '/compact', 'third ten']) await w.turn(text);
  const original = [...p.api.requests];
  const unmarked = (blocks) => blocks.map(({ cache_control: _mark, ...block }) => block);
  const contentOf = ({ messages }) => unmarked(messages.flatMap(({ content }) => content));

  for (const [step, summary] of [[5], [25, 'SUMMARY 2'], [15, 'SUMMARY 1']]) {
    w = await restart(p, w);
    await w.goTo(w.panel.nodes.find(({ label }) => label === `step-${step}.txt`).number);
    expect([p.exists(`step-${step}.txt`), p.exists(`step-${step + 1}.txt`)]).toEqual([true, false]);
    w = await restart(p, w);
    const next = await nextRequest(p, w);
    const then = original.find(({ lastText }) => lastText.includes(`step-${step}.txt`));
    expect(contentOf(next)).toEqual([...contentOf(then), { type: 'text', text: 'next' }]);
    expect(next.text.match(/SUMMARY \d/g)?.join()).toBe(summary);
  }
});

test('a compaction or a summary at any boundary of a tool-heavy history leaves valid requests', async () => {
  const p = await project({ 'a.txt': 'a\n' });
  const w = await openWindow(p);
  script(p, [
    [read('a.txt'), write('1.txt', '1'), read('missing.txt')],
    [say('Next.'), write('2.txt', '2')],
    say('One.'),
    [write('3.txt', '3'), write('4.txt', '4')],
  ]);
  await w.turn('first');
  await w.turn('second');
  const last = w.panel.nodes.length;
  for (const number of range(2, last)) {
    await w.goTo(number, 'conversation');
    await w.type('/compact');
    expect((await nextRequest(p, w)).text).toContain('SUMMARY');
    for (const mode of ['summarize', 'summarizeBefore']) {
      await w.goTo(last, 'conversation');
      await w.turn('third');
      await w.goTo(number, mode);
      expect((await nextRequest(p, w)).text).toContain('SUMMARY');
    }
  }
});
