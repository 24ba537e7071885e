// npm run bench -- activation [rounds]
// Activation, opening the view and a whole step in a real editor: with nothing configured, and with 20 hooks,
// 50 skills and 3 MCP servers. The two take turns, each in a new window with a new extension host.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openEditor } from '../support/editor/index.ts';
import { homeVariables } from '../support/home.ts';
import { awkwardServer, everythingServer, filesystemServer } from '../support/mcp/entries.ts';
import setUpRun from '../support/run-folder.ts';
import { say, startStandIn } from '../support/stand-in/index.ts';
import { edit, write } from '../support/steps.ts';
import { writeTree } from '../support/tree.ts';
import { HOOKS, range, SKILLS } from './support/customized.ts';
import { figure, printTable } from './support/table.ts';
import { median } from './support/timing.ts';

const ROUNDS = Number(process.argv[2] ?? 4);
/** Lets what came before finish, since the editor and the extension share the processor. */
const SETTLE_MS = 1000;
const FILES_PER_ROUND = 10;
const mcpServers = { all: everythingServer(), files: filesystemServer(), odd: awkwardServer() };
const SET_UPS = {
  'Nothing configured': {},
  Configured: {
    ...SKILLS,
    '.claude/settings.json': JSON.stringify({ hooks: HOOKS }),
    '.claude.json': JSON.stringify({ mcpServers }),
  },
};

/** Runs in every frame, so that the figure includes none of the driver's own delays. */
function installProbe() {
  const clock = () => performance.timeOrigin + performance.now();
  if (window === top) return addEventListener('pointerdown', () => (globalThis.clickedAt = clock()), true);
  const hasComposer = (root) =>
    [...root.querySelectorAll('*')].some(
      (element) =>
        element.localName === 'textarea' || (element.shadowRoot && hasComposer(element.shadowRoot)),
    );
  globalThis.usableAt = new Promise((resolve) => {
    const look = () =>
      hasComposer(document)
        ? requestAnimationFrame(() => setTimeout(() => resolve(clock())))
        : setTimeout(look, 4);
    look();
  });
}

/** The editor's own figure: loading the code and calling `activate`. */
async function activation({ page, runCommand }) {
  await page.locator('[id="mulligan.mulligan.status"]').waitFor();
  await runCommand('Developer: Show Running Extensions');
  const row = page.locator('.runtime-extensions-editor .extension').filter({ hasText: 'Mulligan' });
  const text = await row.getByText(/Activation: \d+ms/).innerText();
  await page.getByRole('tab', { name: /Running Extensions/ }).click({ button: 'middle' });
  return Number(/(\d+)ms/.exec(text)[1]);
}

async function opening({ page, panel, showPanel }) {
  await sleep(SETTLE_MS);
  await showPanel();
  return (await panel.locator('body').evaluate(() => usableAt)) - (await page.evaluate(() => clickedAt));
}

/** From each reply of the model to its next request: the call, its hooks, its checkpoint and its log entries. */
async function steps(editor, api, isConfigured) {
  const log = editor.panel.getByRole('log');
  // Servers that are still starting would take the processor from the steps.
  while (isConfigured && (await log.getByText(/: connected/).count()) < 3) {
    const reports = await log.getByText('connects again').count();
    await editor.send('/mcp');
    await log.getByText('connects again').nth(reports).waitFor();
  }
  const files = range(FILES_PER_ROUND).map(() => `${crypto.randomUUID()}.txt`);
  const replies = [
    ...files.flatMap((file) => [write(file, 'one\n'), edit(file, 'one', 'two')]),
    say('All done.'),
  ];
  const times = [];
  let repliedAt;
  api.reply(
    ...replies.map((reply) => ({ receivedAt }) => {
      if (repliedAt) times.push(receivedAt - repliedAt);
      repliedAt = performance.now();
      return reply;
    }),
  );
  await sleep(SETTLE_MS);
  await editor.send('Write and edit.');
  await log.getByText('All done.').waitFor();
  assert.equal((await log.getByText('PreToolUse hook').count()) > 0, isConfigured);
  assert.deepEqual(api.rejections, []);
  await editor.panel.getByRole('button', { name: 'New session', exact: true }).click();
  return [0, 1].map((kind) => times.filter((_, index) => index % 2 === kind));
}

async function round(editor, api, files) {
  for (const name of ['.claude', '.claude.json'])
    rmSync(join(editor.home, name), { recursive: true, force: true });
  writeTree(editor.home, files);
  await editor.page.getByRole('tab', { name: /^Search/ }).click();
  await Promise.all([editor.page.waitForEvent('load'), editor.runCommand('Developer: Reload Window')]);
  const activated = await activation(editor);
  const opened = await opening(editor);
  const [writes, edits] = await steps(editor, api, files === SET_UPS.Configured);
  return {
    Activation: [activated],
    'From a click on the icon to a usable panel': [opened],
    'A Write step, which no hook matches': writes,
    'An Edit step, which two hooks match': edits,
  };
}

const cleanUp = await setUpRun();
Object.assign(process.env, homeVariables(process.env.MULLIGAN_TEST_RUN));
const api = await startStandIn();
const results = Object.values(SET_UPS).map(() => []);
try {
  const editor = await openEditor({
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
    settings: { 'mulligan.permissionMode': 'bypassPermissions' },
  });
  try {
    await editor.page.context().addInitScript(installProbe);
    // The first reload fills the browser's caches, and does not count.
    await round(editor, api, {});
    for (let count = 0; count < ROUNDS; count++) {
      for (const [index, files] of Object.values(SET_UPS).entries())
        results[index].push(await round(editor, api, files));
    }
  } finally {
    await editor.close();
  }
} finally {
  await api.close();
  await cleanUp();
}

printTable([
  ['Median, and range (ms)', ...Object.keys(SET_UPS)],
  ...Object.keys(results[0][0]).map((name) => [
    name,
    ...results.map((rounds) => {
      const times = rounds.flatMap((figures) => figures[name]);
      return `${figure(median(times))} (${figure(Math.min(...times))} to ${figure(Math.max(...times))})`;
    }),
  ]),
]);
