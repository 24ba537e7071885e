// What the chat's controls ask of the host, and how they look to a screen reader.
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import {
  openPanel,
  panelState,
  SAMPLE_ASKS,
  SAMPLE_ITEMS,
  SAMPLE_STATUS,
  textItem,
  THEMES,
} from '../support/panel/index.ts';

let panel, page;

beforeAll(async () => {
  panel = await openPanel();
  page = panel.page;
});
afterEach(() => expect(panel.problems).toEqual([]));
afterAll(() => panel?.close());

const button = (name, scope = page) => scope.getByRole('button', { name, exact: true });
const asked = (name) => expect.poll(() => panel.calls(name));
const load = (status = {}, items = [], options = {}) =>
  panel.load({ state: panelState({ status, items }), ...options });
const loadAsk = (ask) => load({ activity: 'waiting', ask: { id: 'ask', ask } });
const replies = () => expect.poll(() => panel.calls('answer').map(({ reply }) => reply));

describe('the transcript', () => {
  test('links open files and pages, and code can be copied or inserted', async () => {
    const text =
      'See src/a.ts:12, [b](src/b%20c.ts#L3) and <https://example.com/>.\n\n```js\nif (a < b) go("&");\n```';
    await load({}, [textItem('text', text)]);
    for (const link of await page.getByRole('link').all()) await link.click();
    await button('Copy').click();
    await button('Insert at cursor').click();
    await asked('insertCode').toEqual([{ text: 'if (a < b) go("&");' }]);
    expect(panel.calls('copyText')).toEqual(panel.calls('insertCode'));
    expect(panel.calls('openFile')).toEqual([
      { path: 'src/a.ts', line: 12 },
      { path: 'src/b c.ts', line: 3 },
    ]);
    expect(panel.calls('openLink')).toEqual([{ url: 'https://example.com/' }]);
  });

  test('a card hands its command to a terminal, stops it, and leads to its node', async () => {
    await load({}, SAMPLE_ITEMS);
    await button('Stop command').click();
    const card = page.getByRole('group', { name: 'Run npm test' });
    await card.hover();
    await button('Open in terminal', card).click();
    await button('Show in timeline', card).click();
    await page.getByRole('tab', { name: 'Timeline', selected: true }).waitFor();
    await asked('openInTerminal').toEqual([{ command: 'npm test' }]);
    expect(panel.calls('stopCommand')).toEqual([{ id: 'serve' }]);
  });

  test('a notice offers its action only while that applies', async () => {
    const notice = (id, action) => ({ kind: 'notice', id, level: 'info', text: id, action });
    await load({ canUndo: true }, [
      notice('a', 'undoRewind'),
      notice('b', 'undoRewind'),
      notice('c', 'retry'),
    ]);
    await button('Undo rewind').click();
    await button('Retry').click();
    await asked('retry').toHaveLength(1);
    expect(panel.calls('rewind')).toEqual([{ kind: 'undo' }]);
    await panel.update(
      { type: 'status', status: { canUndo: false } },
      { type: 'addItem', item: textItem('d', 'Hi') },
    );
    expect(await page.getByRole('log').getByRole('button').count()).toBe(0);
  });

  test('a screen reader hears an answer once it is whole, and that a request waits', async () => {
    await load();
    await page.evaluate(() => {
      globalThis.heard = [];
      document.ariaNotify = (text) => globalThis.heard.push(text);
    });
    await panel.update(
      { type: 'addItem', item: textItem('a', 'Hel', true) },
      { type: 'appendText', id: 'a', text: 'lo' },
      { type: 'changeItem', item: textItem('a', 'Hello') },
      { type: 'status', status: { ask: { id: 'ask', ask: SAMPLE_ASKS.edit } } },
    );
    expect(await page.evaluate(() => globalThis.heard)).toEqual([
      'Hello',
      'Mulligan is waiting for your answer.',
    ]);
  });
});

describe('requests from the agent', () => {
  test.each([
    ['command', 'Allow once', { kind: 'yes' }],
    ['command', 'Always allow', { kind: 'yes', always: true }],
    ['command', 'Deny', { kind: 'no' }],
    ['plan', 'Approve and accept edits', { kind: 'yes', always: true }],
    ['confirm', 'Pause', { kind: 'no' }],
  ])('%s: %s', async (ask, name, reply) => {
    await loadAsk(SAMPLE_ASKS[ask]);
    await button(name).click();
    await replies().toEqual([reply]);
  });

  test('a request does not take the focus, so Enter meant for the composer approves nothing', async () => {
    await load();
    await panel.composer.fill('and also');
    await panel.update({ type: 'status', status: { ask: { id: 'ask', ask: SAMPLE_ASKS.command } } });
    await page.keyboard.press('Enter');
    await asked('send').toHaveLength(1);
    expect(panel.calls('answer')).toEqual([]);
  });

  test('a character that would reorder a command is spelled out', async () => {
    await loadAsk({ ...SAMPLE_ASKS.command, command: 'echo \u202Eone\rtwo' });
    expect(await page.getByRole('region', { name: 'Approval' }).innerText()).toContain(
      'echo ‹U+202E›one‹U+000D›two',
    );
  });

  test('a double click does not also approve the next request', async () => {
    await loadAsk(SAMPLE_ASKS.command);
    await button('Allow once').click();
    await panel.update({ type: 'status', status: { ask: { id: 'next', ask: SAMPLE_ASKS.command } } });
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await panel.settle();
    expect(panel.calls('answer').map(({ id }) => id)).toEqual(['ask']);
  });

  test('the reason for a denial can be typed with an input method', async () => {
    await loadAsk(SAMPLE_ASKS.command);
    await button('Deny with a reason…').click();
    const field = page.getByRole('textbox', { name: 'What should it do instead?' });
    await page.keyboard.insertText('不要推送');
    for (const key of ['Enter', 'Escape']) await field.dispatchEvent('keydown', { key, isComposing: true });
    await field.press('Enter');
    await replies().toEqual([{ kind: 'no', reason: '不要推送' }]);
    expect(panel.calls('stop')).toEqual([]);
  });

  test('questions take one answer, several, or the user’s own words', async () => {
    await loadAsk(SAMPLE_ASKS.questions);
    const own = page.getByRole('textbox', { name: 'Something else' });
    await page.getByRole('radio', { name: /^Up/ }).check();
    await own.first().fill('Down');
    expect(await button('Submit').isDisabled()).toBe(true);
    await page.getByRole('checkbox', { name: 'Cart' }).check();
    await own.last().fill('Refunds');
    await button('Submit').click();
    await replies().toEqual([{ kind: 'answers', answers: [['Down'], ['Cart', 'Refunds']] }]);
  });

  test('a long request keeps its warning and its buttons in view in a short panel', async () => {
    const agents = Array.from({ length: 8 }, (_, index) => ({ ...SAMPLE_STATUS.agents[0], id: `${index}` }));
    const ask = { ...SAMPLE_ASKS.command, command: 'echo line\n'.repeat(200) };
    await load({ ...SAMPLE_STATUS, agents, activity: 'waiting', ask: { id: 'ask', ask } }, SAMPLE_ITEMS, {
      width: 260,
      height: 520,
    });
    for (const part of [page.getByText('It pushes to a remote.'), button('Deny'), panel.composer]) {
      const shown = await part.evaluate(
        (element) =>
          new Promise((resolve) =>
            new IntersectionObserver(([entry]) => resolve(entry.intersectionRatio)).observe(element),
          ),
      );
      expect(shown).toBeGreaterThan(0.99);
    }
  });
});

test('the review bar keeps and undoes one file or all', async () => {
  await load(SAMPLE_STATUS);
  await page.getByText('2 files').click();
  for (const name of ['Keep src/cart.ts', 'Undo test/cart.test.ts', 'Keep all', 'Undo all'])
    await button(name).click();
  await asked('rewind').toEqual([
    { kind: 'unreviewed', paths: ['/project/test/cart.test.ts'] },
    { kind: 'unreviewed' },
  ]);
  expect(panel.calls('keep')).toEqual([{ paths: ['/project/src/cart.ts'] }, {}]);
});

test('a retry counts down', async () => {
  await load({ activity: 'working', retry: { attempt: 2, at: Date.now() + 600_000, reason: 'Overloaded.' } });
  const first = await page.getByRole('timer').innerText();
  expect(first).toMatch(/Retry 2 in \d+ s · Overloaded\./);
  await expect.poll(() => page.getByRole('timer').innerText()).not.toBe(first);
});

test('the demo says that its model is scripted, and starts with one click', async () => {
  await load({ demo: true });
  await page.getByText('Demo: scripted model').waitFor();
  await button('Run the demo task').click();
  await asked('send').toEqual([{ text: 'Run the demo task', attachments: [] }]);
});

test('the arrow keys move between the tabs, and the toolkit’s buttons show their focus', async () => {
  await load({ needs: 'apiKey' });
  await page.getByRole('tab', { name: 'Chat' }).press('ArrowRight');
  await page.getByRole('tab', { name: 'Timeline', selected: true }).waitFor();
  await page.keyboard.press('ArrowLeft');
  await button('Set API key').press('Tab');
  expect(await button('Try the demo').evaluate((element) => getComputedStyle(element).outlineStyle)).toBe(
    'solid',
  );
});

test.each(THEMES)(
  'in the %s theme at 260 px, axe finds nothing serious and nothing overflows',
  async (theme) => {
    const check = async () => {
      expect(await panel.violations()).toEqual([]);
      const overflows = (box) => box.scrollWidth > box.clientWidth;
      expect(await page.getByRole('log').evaluate(overflows)).toBe(false);
      expect(await page.locator('body').evaluate(overflows)).toBe(false);
    };
    const answers = {
      listModels: () => [{ id: 'claude-sonnet-5-6', name: 'Sonnet', efforts: ['low', 'high'] }],
      listSessions: () => [{ id: 'session', title: 'Fix the cart', updated: 0, activity: 'waiting' }],
      slashCommands: () => [{ name: 'compact', hint: '[focus]', description: 'Summarize' }],
    };
    await load(SAMPLE_STATUS, SAMPLE_ITEMS, { theme, width: 260, height: 1800, answers });
    await page.getByText('2 files').click();
    for (const [id, ask] of Object.entries(SAMPLE_ASKS)) {
      await panel.update({
        type: 'status',
        status: {
          ask: { id, ask, from: 'Explore' },
          viewing: id === 'confirm' ? SAMPLE_STATUS.agents[0] : null,
        },
      });
      await check();
    }
    await panel.update({ type: 'reset', state: panelState({ status: { needs: 'apiKey' } }) });
    await panel.composer.fill('/c');
    await page.getByRole('option').waitFor();
    await check();
    for (const name of [/^Permission mode/, /^Model/, /^Usage/]) {
      await page.getByRole('button', { name }).press('Enter');
      await page.getByRole('button', { name, expanded: true }).waitFor();
      await check();
    }
    await button('Sessions').click();
    await button('Delete').click();
    expect(await panel.violations()).toEqual([]);
  },
);

test('an edit to approve spells out the characters that reorder its name or its lines', async () => {
  const diff = { hunks: [{ oldStart: 1, newStart: 1, lines: ['+if (admin) /*\u202E*/ 👩‍💻'] }], omitted: 0 };
  await loadAsk({ ...SAMPLE_ASKS.edit, label: 'src/\u202Etxt.sh', diff });
  const text = await page.getByRole('region', { name: 'Approval' }).innerText();
  expect(text).toContain('src/‹U+202E›txt.sh');
  expect(text).toContain('/*‹U+202E›*/ 👩‍💻');
});

test('a team can be stopped while its coordinator is idle', async () => {
  await load({ agents: SAMPLE_STATUS.agents });
  await button('Stop').click();
  await asked('stop').toHaveLength(1);
  expect(await button('Send').isVisible()).toBe(true);
});

test('a slow start says so', async () => {
  const state = Promise.withResolvers();
  const loaded = panel.load({ answers: { getState: () => state.promise } });
  await page.getByRole('status').getByText('Opening the session…').waitFor();
  state.resolve(panelState());
  await loaded;
  expect(await page.getByText('Opening the session…').count()).toBe(0);
});
