// The transcript of a long session, in a browser with a scripted host.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { openPanel, panelState, SAMPLE_ASKS, textItem, toolItem } from '../support/panel/index.ts';

const PAGE = 100;
let panel, page, log;

beforeAll(async () => {
  panel = await openPanel();
  page = panel.page;
  log = page.getByRole('log');
});
afterEach(() => expect(panel.problems).toEqual([]));
afterAll(() => panel?.close());

const itemAt = (index) =>
  index % 3 === 0
    ? toolItem(`${index}`, {
        tool: 'Read',
        label: `Item ${index}.`,
        output: 'line\n'.repeat(8),
        checkpoint: index,
      })
    : textItem(`${index}`, `Item ${index}.\n\n${'Some words. '.repeat((index * 7) % 40)}`);
const range = (from, to) => Array.from({ length: to - from }, (_, offset) => itemAt(from + offset));

function load(count, options = {}) {
  return panel.load({
    state: panelState({ items: range(count - PAGE, count), more: count > PAGE, ...options.parts }),
    answers: {
      earlierItems({ beforeId }) {
        const from = Math.max(0, Number(beforeId) - PAGE);
        return { items: range(from, Number(beforeId)), more: from > 0 };
      },
    },
    ...options,
  });
}

const item = (index) => log.getByText(`Item ${index}.`, { exact: true });
const topOf = async (locator) => (await locator.boundingBox()).y;
const distanceToEnd = () => log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);

async function scrollBy(pixels) {
  await log.evaluate((box, by) => box.scrollBy(0, by), pixels);
  await panel.settle();
}

/** The number of the first item that starts in view. */
const firstInView = () =>
  log.evaluate((box) => {
    const row = [...box.querySelectorAll('.row')].find((each) => each.offsetTop >= box.scrollTop);
    const text = row.querySelector('mulligan-markdown')?.text ?? row.textContent;
    return Number(/Item (\d+)/.exec(text)[1]);
  });

test('opens at the newest item and follows what streams in', async () => {
  await load(600);
  await panel.update({ type: 'addItem', item: textItem('live', '', true) });
  for (let step = 0; step < 10; step++) {
    await panel.update({ type: 'appendText', id: 'live', text: `Paragraph ${step}, of some length.\n\n` });
  }
  await log.getByText('Paragraph 9').waitFor();
  await panel.update({ type: 'status', status: { ask: { id: 'ask', ask: SAMPLE_ASKS.command } } });
  await expect.poll(distanceToEnd).toBeLessThanOrEqual(1);
});

test('following goes on when a request closes and a reply arrives within one frame', async () => {
  await load(600, { parts: { status: { ask: { id: 'ask', ask: SAMPLE_ASKS.command } } } });
  const updates = [
    { type: 'addItem', item: textItem('first', 'Before.') },
    { type: 'status', status: { ask: null } },
    { type: 'addItem', item: textItem('reply', 'One.\n\nTwo.\n\nThe end.') },
  ];
  await log.evaluate(async (box, [first, ...others]) => {
    const deliver = async (update) => {
      dispatchEvent(new MessageEvent('message', { data: { t: 'q', m: 'update', a: [[update]] } }));
      for (let tick = 0; tick < 100; tick++) await Promise.resolve();
      // A layout, as moving the focus causes. With more room, the browser pulls the scroll position back.
      box.getBoundingClientRect();
    };
    await deliver(first);
    // That frame scrolls to the end, and the next one reports it.
    await new Promise(requestAnimationFrame);
    await scheduler.postTask(() => {}, { priority: 'user-blocking' });
    for (const update of others) await deliver(update);
  }, updates);
  await panel.settle();
  expect(await distanceToEnd()).toBeLessThanOrEqual(1);
});

test('the line being read stays put while text streams, and following resumes only at the bottom', async () => {
  await load(600);
  await panel.update({ type: 'addItem', item: textItem('live', 'Start', true) });
  await log.hover();
  await page.mouse.wheel(0, -400);
  await expect.poll(distanceToEnd).toBeGreaterThan(398);
  const read = item(await firstInView());
  const top = await topOf(read);

  for (let step = 0; step < 10; step++) {
    await panel.update(
      { type: 'appendText', id: 'live', text: ' more words\n\n' },
      { type: 'addItem', item: itemAt(600 + step) },
    );
  }
  expect(await topOf(read)).toBe(top);

  await expect.poll(() => scrollBy(5000).then(distanceToEnd)).toBeLessThanOrEqual(1);
  await panel.update({ type: 'addItem', item: itemAt(610) });
  expect(await distanceToEnd()).toBeLessThanOrEqual(1);
  expect(await item(610).isVisible()).toBe(true);
});

test('the line being read stays put when a row above it grows', async () => {
  await load(600);
  await scrollBy(-500);
  const index = await firstInView();
  const top = await topOf(item(index));
  await panel.update({ type: 'changeItem', item: textItem(`${index - 3}`, 'Longer.\n\n'.repeat(30)) });
  expect(await topOf(item(index))).toBeCloseTo(top, -0.3);
});

test('a row that is opened stays under the pointer, also at the bottom', async () => {
  await load(601);
  const top = await topOf(item(600));
  await item(600).click();
  await panel.settle();
  expect(await log.getByRole('group', { name: 'Output' }).count()).toBe(1);
  expect(await topOf(item(600))).toBe(top);
});

test('scrolling back through pages moves by what was scrolled, with few rows in the page', async () => {
  await load(300);
  for (let index = await firstInView(); index > 12; index = await firstInView()) {
    const top = await topOf(item(index));
    await scrollBy(-500);
    expect(Math.abs((await topOf(item(index))) - top - 500)).toBeLessThan(2);
    expect(await log.locator('.row').count()).toBeLessThan(100);
  }
  expect(panel.calls('earlierItems')).toEqual([{ beforeId: '200' }, { beforeId: '100' }]);

  await page.getByRole('button', { name: 'Jump to latest' }).click();
  await item(299).waitFor();
  await expect.poll(distanceToEnd).toBeLessThanOrEqual(1);
});

test('dragging to the very top keeps the row that was there while earlier ones load', async () => {
  await load(600);
  await panel.settle();
  const first = await log.evaluate((box) => {
    box.scrollTop = 0;
    const row = box.querySelector('.row');
    return Number(/Item (\d+)/.exec(row.querySelector('mulligan-markdown')?.text ?? row.textContent)[1]);
  });
  await item(first - 1).waitFor();
  await panel.settle();
  expect(await firstInView()).toBe(first);
});

test('500 more items in a session of 5,000 leave as few rows, and the old ones can be fetched again', async () => {
  await load(5000);
  for (let from = 5000; from < 5500; from += 25) {
    await panel.update(...range(from, from + 25).map((each) => ({ type: 'addItem', item: each })));
  }
  await expect.poll(() => log.locator('.row').count()).toBeLessThan(100);
  expect(await distanceToEnd()).toBeLessThanOrEqual(1);
  expect(await item(5499).isVisible()).toBe(true);

  await expect.poll(() => scrollBy(-5000).then(() => panel.calls('earlierItems').length)).toBeGreaterThan(0);
  expect(Number(panel.calls('earlierItems')[0].beforeId)).toBeGreaterThan(5000);
});

test('the place in the transcript is kept behind the timeline tab', async () => {
  await load(600);
  await scrollBy(-700);
  const read = item(await firstInView());
  const top = await topOf(read);
  await page.getByRole('tab', { name: 'Timeline' }).click();
  await panel.update({ type: 'addItem', item: itemAt(600) });
  expect(await log.isVisible()).toBe(false);
  await page.getByRole('tab', { name: 'Chat' }).click();
  expect(await topOf(read)).toBe(top);
});

test('choosing a timeline node brings its item into view, from pages back', async () => {
  const changes = { files: 0, added: 0, removed: 0, paths: [] };
  const node = {
    number: 1,
    parent: null,
    kind: 'tool',
    turn: null,
    onBranch: true,
    time: 0,
    label: 'An early step',
    changes,
    files: 'saved',
    itemId: '150',
  };
  await load(600, { width: 1000, parts: { timeline: { nodes: [node], more: false } } });
  await page.getByText('An early step').click();
  await item(150).waitFor();
  await panel.settle();
  const { y, height } = await log.boundingBox();
  expect(await topOf(item(150))).toBeGreaterThan(y);
  expect(await topOf(item(150))).toBeLessThan(y + height);
});
