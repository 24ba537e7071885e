// The timeline in a browser, with the test as its host.
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { openPanel, panelState, type TestPanel, THEMES, toolItem } from '../support/panel/index.ts';
import { changed, node } from '../webview/timeline/nodes.ts';
import { file, SAMPLE_NODES } from '../webview/timeline/samples.ts';

let panel: TestPanel;
beforeAll(async () => void (panel = await openPanel()));
afterAll(() => panel.close());
afterEach(() => expect(panel.problems).toEqual([]));

const PAGE = 100;
const timeline = () => panel.page.locator('mulligan-timeline');
const tree = () => timeline().getByRole('tree');
const row = (number) => timeline().locator(`#node-${number}`);
const button = (name) => timeline().getByRole('button', { name, exact: true });
const selected = () => tree().getAttribute('aria-activedescendant');
const ids = (selector = '') =>
  timeline()
    .locator(`[role=treeitem]${selector}`)
    .evaluateAll((rows) => rows.map(({ id }) => id));
const steps = (count) => Array.from({ length: count }, (_, index) => node(index + 1));
const append = (added) => [
  { type: 'node', node: added } as const,
  { type: 'status', status: { head: added.number } } as const,
];

async function press(...keys) {
  for (const key of keys) {
    await panel.page.keyboard.press(key);
    await panel.settle();
  }
}

async function show({ nodes = SAMPLE_NODES, status = {}, answers = {}, items = [], ...options } = {}) {
  const findNodes = ({ before = Infinity, filter = {} }) => {
    const found = nodes.filter(
      ({ number, label, failure }) =>
        number < before && label.includes(filter.text ?? '') && (failure || !filter.failures),
    );
    return { nodes: found.slice(-PAGE), more: found.length > PAGE };
  };
  await panel.load({
    state: panelState({
      timeline: findNodes({}),
      items,
      status: { head: nodes.at(-1)?.number ?? null, ...status },
    }),
    answers: { findNodes, changedFiles: () => [file('src/cart.ts')], ...answers },
    height: 800,
    ...options,
  });
  await panel.update({ type: 'show', view: 'timeline' });
}

describe('a row', () => {
  test('keeps the name of a file in sight when its path is too long', async () => {
    const label = 'packages/checkout/src/components/summary/total.ts';
    await show({ nodes: [node(1, { tool: 'Edit', label, changes: changed(label, 2) })], width: 260 });
    const [path, room] = [
      await row(1).locator('bdi').boundingBox(),
      await row(1).locator('.path').boundingBox(),
    ];
    expect(path.width).toBeGreaterThan(room.width);
    expect(path.x + path.width).toBeCloseTo(room.x + room.width, 0);
  });

  test('says which files a command changed, even with no lines to count', async () => {
    const removed = (...paths) => ({
      tool: 'Bash',
      changes: { files: paths.length, added: 0, removed: 0, paths },
    });
    await show({ nodes: [node(1, removed('img/logo.png')), node(2, removed('a.png', 'b.png'))] });
    expect(await timeline().locator('.mark').allInnerTexts()).toEqual(['logo.png', '2 files']);
  });

  test('repeats no time', async () => {
    const noon = new Date().setHours(12, 0, 0, 0);
    const times = [0, 1000, 60_000];
    await show({ nodes: times.map((time, index) => node(index + 1, { time: noon + time })) });
    expect((await timeline().locator('time').allTextContents()).map(Boolean)).toEqual([true, false, true]);
  });
});

describe('a selected step', () => {
  test('on another branch offers no summary', async () => {
    await show();
    await row(7).click();
    expect(await button('Summarize from here').isDisabled()).toBe(true);
  });

  test('goes back to just before it, or with the switch to just after, and the rail marks what goes', async () => {
    await show();
    await row(11).click();
    expect(await ids('.takenBack')).toEqual(['node-11', 'node-12', 'node-13']);
    await button('Rewind code and conversation').click();
    await button('After').click();
    expect(await ids('.takenBack')).toEqual(['node-12', 'node-13']);
    await button('Rewind code only').click();
    await expect
      .poll(() => panel.calls('rewind'))
      .toEqual([
        { kind: 'rewind', to: { number: 11, before: true }, mode: 'both' },
        { kind: 'rewind', to: { number: 11 }, mode: 'code' },
      ]);
  });

  test('on another branch marks what would come back', async () => {
    await show();
    await row(8).click();
    expect(await ids('.broughtBack')).toEqual(['node-7']);
    expect(await row(10).textContent()).toContain('Would be taken back');
  });

  test('whose files are pruned says why, and offers only the conversation', async () => {
    await show();
    await row(2).click();
    await timeline().getByText('Older than 30 days.').waitFor();
    expect(await button('Rewind code and conversation').isDisabled()).toBe(true);
    expect(await button('Rewind code only').isDisabled()).toBe(true);
    expect(await button('Rewind conversation only').isEnabled()).toBe(true);
    expect(panel.calls('changedFiles')).toEqual([]);
  });

  test('shows why its files cannot be listed', async () => {
    await show({ answers: { changedFiles: () => Promise.reject(new Error('The store is damaged.')) } });
    await row(3).click();
    await expect.poll(() => timeline().getByText('The store is damaged.').isVisible()).toBe(true);
  });

  test('never shows the files of a step that was selected before it', async () => {
    const slow = Promise.withResolvers();
    await show({
      answers: { changedFiles: ({ number }) => (number === 3 ? slow.promise : [file('new.ts')]) },
    });
    await row(3).click();
    await row(10).click();
    slow.resolve([file('old.ts')]);
    await button('new.ts, changed').waitFor();
    expect(await button('old.ts, changed').count()).toBe(0);
  });

  test('is marked in the chat', async () => {
    await show({ items: [toolItem('edit', { label: 'Round the total', checkpoint: 3 })] });
    await row(3).click();
    await button('More actions').click();
    await button('Show in chat').click();
    await expect
      .poll(() => panel.page.locator('mulligan-chat').getByText('Round the total').isVisible())
      .toBe(true);
  });
});

describe('the keyboard', () => {
  test('steps through checkpoints while the diff follows, and reaches the actions', async () => {
    await show();
    await press('ArrowUp', 'ArrowUp', 'ArrowUp');
    expect(await selected()).toBe('node-11');
    await expect
      .poll(() => panel.calls('openDiff').at(-1))
      .toEqual({ range: { kind: 'step', number: 11 }, path: '/project/src/cart.ts' });
    await press('Enter');
    expect(panel.calls('rewind')).toEqual([]);
    await press('Enter');
    await expect
      .poll(() => panel.calls('rewind'))
      .toEqual([{ kind: 'rewind', to: { number: 11, before: true }, mode: 'both' }]);
    await press('Escape');
    expect(await selected()).toBeNull();
  });

  test('folds and unfolds a turn', async () => {
    await show();
    await row(3).click();
    await press('ArrowLeft', 'ArrowLeft');
    expect((await ids()).slice(0, 2)).toEqual(['node-1', 'node-5']);
    expect(await row(1).textContent()).toContain('3 steps');
    await press('ArrowRight');
    expect(await ids()).toContain('node-3');
  });

  test('picks a checkpoint on another branch to compare with', async () => {
    await show();
    await row(10).click();
    await button('After').click();
    await button('More actions').click();
    await button('Compare with another checkpoint').click();
    await panel.settle();
    await press('ArrowUp', 'ArrowUp', 'Enter');
    await expect
      .poll(() => panel.calls('openDiff'))
      .toEqual([{ range: { kind: 'between', from: { number: 8 }, to: { number: 10 } } }]);
  });

  test('leaves Enter and Escape to an input method', async () => {
    await show();
    await row(3).click();
    await press('F2');
    const field = timeline().getByRole('textbox', { name: 'Checkpoint name' });
    await field.fill('可以');
    for (const key of ['Enter', 'Escape']) {
      await field.dispatchEvent('keydown', { key, isComposing: true });
      await field.dispatchEvent('keydown', { key, keyCode: 229 });
    }
    expect(panel.calls('nameCheckpoint')).toEqual([]);
    await press('Enter');
    expect(panel.calls('nameCheckpoint')).toEqual([{ number: 3, name: '可以' }]);
    expect(panel.calls('rewind')).toEqual([]);
  });
});

describe('search', () => {
  test('asks the host, takes in new matches, and keeps the chosen one when it closes', async () => {
    const nodes = steps(500).with(19, node(20, { failure: 'Exit code 1' }));
    await show({ nodes });
    await button('Search and filter').click();
    await button('Failures').click();
    await expect.poll(ids).toEqual(['node-20']);
    nodes.push(node(501, { failure: 'Exit code 2' }));
    await panel.update(...append(nodes[500]));
    await expect.poll(ids).toEqual(['node-20', 'node-501']);
    await row(20).click();
    await button('Close search').click();
    await expect.poll(ids).toContain('node-21');
    expect(await selected()).toBe('node-20');
  });

  test('says when nothing matches', async () => {
    await show();
    await press('Control+f');
    await panel.page.keyboard.type('no such step');
    await timeline().getByText('No checkpoint matches.').waitFor();
    await press('Escape');
    expect(await ids()).toContain('now');
  });
});

describe('a long session', () => {
  test('draws only the rows in view, and follows new steps only at the end', async () => {
    await show({ nodes: steps(10_000) });
    await panel.update(...append(node(10_001)));
    expect((await ids()).slice(-2)).toEqual(['node-10001', 'now']);
    expect((await ids()).length).toBeLessThan(40);
    expect(panel.calls('findNodes')).toEqual([]);

    await tree().evaluate((list) => list.scrollBy(0, -500));
    await panel.settle();
    const place = await row(9980).boundingBox();
    await panel.update(...append(node(10_002)));
    expect(await row(9980).boundingBox()).toEqual(place);
  });

  test('keeps the row being read in place when an earlier page arrives', async () => {
    const page = Promise.withResolvers();
    const nodes = steps(300);
    await show({ nodes, answers: { findNodes: () => page.promise } });
    await tree().evaluate((list) => list.scrollTo(0, 100));
    await panel.settle();
    const place = await row(205).boundingBox();
    page.resolve({ nodes: nodes.slice(100, 200), more: true });
    await row(200).waitFor({ state: 'attached' });
    expect(await row(205).boundingBox()).toEqual(place);
  });

  test('pages back and unfolds to show a checkpoint that is asked for', async () => {
    await show({ nodes: steps(1000).with(0, node(1, { kind: 'prompt' })) });
    await button('Fold all turns').click();
    await panel.update({ type: 'show', view: 'timeline', number: 7 });
    await expect.poll(selected).toBe('node-7');
  });

  test('lets go of old rows during a long run, and fetches them again', async () => {
    const nodes = steps(50);
    await show({ nodes });
    for (let number = 51; number <= 900; number++) nodes.push(node(number));
    await panel.update(...nodes.slice(50).flatMap(append));
    expect(
      await tree().evaluate((list) => list.scrollHeight / list.querySelector('.row').offsetHeight),
    ).toBeLessThan(650);
    await panel.update({ type: 'show', view: 'timeline', number: 2 });
    await expect.poll(selected).toBe('node-2');
  });
});

test('a bisect shows its progress, can be cancelled, and ends on the first bad step', async () => {
  await show();
  await button('Bisect').click();
  await button('Start').click();
  await timeline().getByRole('textbox').fill('npm test');
  await press('Enter');
  expect(panel.calls('bisect')).toEqual([{ command: 'npm test' }]);
  await panel.update({ type: 'status', status: { progress: { label: 'Trying #10', fraction: 0.5 } } });
  await panel.screenshot('timeline-bisect');
  await button('Cancel').click();
  await expect.poll(() => panel.calls('stop')).toHaveLength(1);
  await panel.update(
    { type: 'node', node: { ...SAMPLE_NODES[10], bisect: 'firstBad' } },
    { type: 'show', view: 'timeline', number: 11 },
  );
  expect(await selected()).toBe('node-11');
  expect(await row(11).textContent()).toContain('First bad');
});

test.each(['dark', 'light'])('subagents have lanes, and a running one can be stopped (%s)', async (theme) => {
  const agent = (number, label, more = {}) =>
    node(number, { tool: 'Agent', label, agent: { id: label, name: 'explore' }, ...more });
  const nodes = [
    node(1, { kind: 'prompt' }),
    agent(2, 'Survey', { cost: 0.02 }),
    node(3),
    agent(4, 'Client', { cost: 0.02 }),
    agent(5, 'Server'),
    agent(6, 'Docs'),
    node(7),
  ];
  const agents = ['Test', 'Review'].map((label) => ({ id: label, name: 'general-purpose', label, steps: 3 }));
  await show({ nodes, status: { agents, activity: 'working' }, theme, width: 280 });
  await timeline().locator('#agent-Review').click();
  await panel.screenshot(`timeline-subagents-${theme}`);
  expect(await panel.violations()).toEqual([]);
  await press('Enter', 'Tab', 'Enter');
  await expect.poll(() => panel.calls('stopAgent')).toEqual([{ id: 'Review' }]);
  await panel.update({ type: 'status', status: { agents: [] } });
  expect((await ids()).slice(-2)).toEqual(['node-7', 'now']);
});

test('labels are shown as text', async () => {
  const label = '<img src=x onerror=alert(1)>';
  await show({ nodes: [node(1, { label, name: label, failure: label })] });
  await row(1).click();
  expect(await timeline().getByRole('heading', { level: 2 }).textContent()).toBe(label);
  expect(await timeline().locator('img').count()).toBe(0);
});

test('with no checkpoint it explains itself and can take one', async () => {
  await show({ nodes: [], width: 260 });
  await panel.screenshot('timeline-empty');
  expect(await panel.violations()).toEqual([]);
  await button('Take a checkpoint').click();
  await button('Save').click();
  await expect.poll(() => panel.calls('takeCheckpoint')).toEqual([{}]);
});

test.each([...THEMES.map((theme) => [theme, 260]), ['dark', 340], ['light', 800], ['dark', 1400]])(
  'is accessible and fits in the %s theme at %i px',
  async (theme, width) => {
    await show({ theme, width, status: { canUndo: true, lastGreen: 4 } });
    await panel.screenshot(`timeline-${theme}-${width}`);
    expect(await panel.violations()).toEqual([]);
    await row(11).click();
    await button('src/cart.ts, changed').waitFor();
    await panel.screenshot(`timeline-${theme}-${width}-selected`);
    expect(await panel.violations()).toEqual([]);
    await button('Search and filter').click();
    await button('Bisect').click();
    await panel.screenshot(`timeline-${theme}-${width}-forms`);
    expect(await panel.violations()).toEqual([]);
    expect(await timeline().evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);
  },
);
