// npm run bench -- panel [open | preview]
// The panel in a real editor, with sessions of 100, 1,000 and 10,000 steps.
// Each size has its own editor. They take turns, so that a busy machine slows all of them alike.
import { setTimeout as sleep } from 'node:timers/promises';
import { openEditor } from '../support/editor/index.ts';
import { homeVariables } from '../support/home.ts';
import { writeLongSession } from '../support/long-session.ts';
import setUpRun from '../support/run-folder.ts';
import { say, startStandIn } from '../support/stand-in/index.ts';
import { write } from '../support/steps.ts';
import { printTable } from './support/table.ts';
import { median } from './support/timing.ts';

const SIZES = [100, 1000, 10_000];
const ROUNDS = 9;
const RELOADS = 3;
const STEPS_PER_ROUND = 3;
const SCROLL = { frames: 34, pixels: 100 };
const SETTLE_MS = 300;

const now = () => performance.timeOrigin + performance.now();

/** Runs in the panel's page, so that no figure includes the driver's own delays. */
function installProbe() {
  const clock = () => performance.timeOrigin + performance.now();
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const find = (...hops) =>
    hops.reduce((host, hop) => (host?.shadowRoot ?? host)?.querySelector(hop), document);
  const probe = {
    largestUpdate: 0,
    row: (number) => find('mulligan-shell', 'mulligan-timeline', 'mulligan-timeline-list', `#node-${number}`),
    preview: () => find('mulligan-shell', 'mulligan-preview', 'mulligan-preview-files', '.file'),
    clock,
    painted,
    async whenPainted(isThere) {
      const deadline = clock() + 60_000;
      while (!isThere()) {
        if (clock() > deadline) throw new Error('It was never drawn.');
        await new Promise((resolve) => setTimeout(resolve, 1));
      }
      await painted();
      return clock();
    },
  };
  addEventListener('message', ({ data }) => {
    for (const update of data.m === 'update' ? data.a[0] : []) {
      probe.largestUpdate = Math.max(probe.largestUpdate, JSON.stringify(update).length);
    }
  });
  globalThis.probe = probe;
}

async function openSubject(steps) {
  const api = await startStandIn();
  const editor = await openEditor({
    showPanel: false,
    env: { ...home, ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
    settings: { 'mulligan.permissionMode': 'bypassPermissions' },
  });
  const { panel, page } = editor;
  const body = panel.locator('body');
  const button = (name) => panel.getByRole('button', { name, exact: true });
  const show = (view) => panel.getByRole('tab', { name: view }).click();
  const devtools = await page.context().newCDPSession(page);
  let newest = steps;
  let heapWithoutPanel;

  async function heap() {
    await devtools.send('HeapProfiler.collectGarbage');
    return (await devtools.send('Runtime.getHeapUsage')).usedSize / 2 ** 20;
  }

  async function scroll(view, role) {
    await show(view);
    await sleep(SETTLE_MS);
    return panel.getByRole(role).evaluate(async (list, { frames, pixels }) => {
      const start = probe.clock();
      for (let frame = 0; frame < frames; frame++) {
        list.scrollBy(0, -pixels);
        await probe.painted();
      }
      const perFrame = (probe.clock() - start) / frames;
      if (list.scrollHeight - list.scrollTop < list.clientHeight + pixels)
        throw new Error('It did not scroll.');
      return perFrame;
    }, SCROLL);
  }

  return {
    async prepare() {
      await writeLongSession({ root: editor.folder, steps });
      heapWithoutPanel = await heap();
      await editor.showPanel();
      await body.evaluate(installProbe);
    },

    /** The session is closed first, so its log is read afresh. */
    async open() {
      await button('New session').click();
      await panel.locator('mulligan-chat:focus-within').waitFor();
      await button('Sessions').click();
      const entry = panel.getByRole('button', { name: `A session of ${steps} steps` });
      await entry.waitFor();
      await sleep(SETTLE_MS);
      return entry.evaluate(async (element, number) => {
        const start = probe.clock();
        element.click();
        return (await probe.whenPainted(() => probe.row(number))) - start;
      }, newest);
    },

    scrollChat: () => scroll('Chat', 'log'),
    scrollTimeline: () => scroll('Timeline', 'tree'),

    /** From the model's reply, through the write and its checkpoint, to the row on screen. */
    async append() {
      const times = [];
      const done = Promise.withResolvers();
      const drawn = [];
      newest++;
      for (let step = 0; step < STEPS_PER_ROUND; step++) {
        const number = ++newest;
        api.reply(async () => {
          await Promise.all(drawn);
          const painted = body.evaluate((_, wanted) => probe.whenPainted(() => probe.row(wanted)), number);
          await sleep(SETTLE_MS);
          const start = now();
          drawn.push(painted.then((end) => times.push(end - start)));
          return write(`step-${number}.txt`, `Step ${number}\n`);
        });
      }
      api.reply(() => (done.resolve(undefined), say('Done.')));
      await body.evaluate(() => (probe.largestUpdate = 0));
      await editor.send('Write some files.');
      await show('Timeline');
      await done.promise;
      await Promise.all(drawn);
      await sleep(SETTLE_MS);
      if (api.rejections.length > 0) throw new Error(api.rejections.join('\n'));
      return median(times);
    },

    largestUpdate: () => body.evaluate(() => probe.largestUpdate),
    memory: async () => (await heap()) - heapWithoutPanel,

    async preview() {
      await show('Timeline');
      await panel.getByRole('tree').evaluate((list) => list.scrollTo(0, list.scrollHeight));
      await panel.locator(`#node-${newest}`).click();
      await button(`step-${newest}.txt, created`).waitFor();
      await sleep(SETTLE_MS);
      const time = await button('Rewind code only').evaluate(async (element) => {
        const start = probe.clock();
        element.click();
        return (await probe.whenPainted(probe.preview)) - start;
      });
      await page.locator('.multiDiffEntry').first().waitFor();
      await button('Cancel').click();
      await page.locator('.multiDiffEditor').waitFor({ state: 'hidden' });
      return time;
    },

    /** A new page and a new extension host, to the newest row. */
    async reload() {
      await editor.reload();
      await panel.locator(`#node-${newest}`).waitFor({ state: 'attached' });
      return page.evaluate(() => performance.now());
    },

    async close() {
      await editor.close();
      await api.close();
    },
  };
}

const MEASURES = {
  open: { name: 'Open the session (ms)', target: 3 },
  reload: { name: 'Reload the window (ms)', target: 3 },
  append: { name: 'Append a step (ms)', target: 1.5 },
  scrollTimeline: { name: 'Scroll the timeline (ms a frame)', target: 1.5 },
  scrollChat: { name: 'Scroll the chat (ms a frame)', target: 1.5 },
  preview: { name: 'Show a preview (ms)', target: 1.5 },
  memory: { name: 'Panel memory (MB)', target: 1.5 },
  largestUpdate: { name: 'Largest update in a turn (bytes)', target: 1.5 },
};

const cleanUp = await setUpRun();
// Shared with the editors, so that they find the stores that this process writes.
const home = homeVariables(process.env.MULLIGAN_TEST_RUN);
Object.assign(process.env, home);
const subjects = [];
const samples = Object.fromEntries(Object.keys(MEASURES).map((key) => [key, SIZES.map(() => [])]));

async function measure(rounds, ...keys) {
  for (let round = 0; round < rounds; round++) {
    for (const [index, subject] of subjects.entries()) {
      for (const key of keys) samples[key][index].push(await subject[key]());
    }
  }
}

async function everything() {
  await measure(ROUNDS, 'open', 'append', 'largestUpdate', 'scrollTimeline', 'scrollChat');
  // Before any diff editor is loaded into the same heap.
  await measure(1, 'memory');
  await measure(ROUNDS, 'preview');
  await measure(RELOADS, 'reload');
}

const PARTS = {
  open: () => measure(ROUNDS, 'open'),
  preview: () => measure(1, 'open', 'append').then(() => measure(ROUNDS, 'preview')),
};

try {
  for (const steps of SIZES) {
    subjects.push(await openSubject(steps));
    await subjects.at(-1).prepare();
  }
  await (PARTS[process.argv[2]] ?? everything)();
} finally {
  await Promise.all(subjects.map((subject) => subject.close()));
  await cleanUp();
}

printTable([
  ['Median', ...SIZES.map((steps) => `${steps.toLocaleString('en-US')} steps`), 'Ratio', 'Target'],
  ...Object.entries(MEASURES).flatMap(([key, { name, target }]) => {
    if (samples[key][0].length === 0) return [];
    const medians = samples[key].map(median);
    const ratio = medians.at(-1) / medians[0];
    return [[name, ...medians, ratio, `${target} (${ratio <= target ? 'met' : 'missed'})`]];
  }),
]);
