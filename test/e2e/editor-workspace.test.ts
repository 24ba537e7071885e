// Several folders, opened in Restricted Mode.
import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { openEditor } from '../support/editor/index.ts';
import { call, pauseAt, say, startStandIn } from '../support/stand-in/index.ts';

const scratch = mkdtempSync(join(homedir(), 'workspace-'));
const [web, server, extra] = ['web', 'server', 'extra'].map((name) => join(scratch, name));
let api, editor, page, panel;

beforeAll(async () => {
  for (const folder of [web, server, extra]) {
    mkdirSync(join(folder, '.claude'), { recursive: true });
    writeFileSync(join(folder, 'settings.json'), '{ "a": }\n');
  }
  writeFileSync(
    join(web, '.claude/settings.json'),
    JSON.stringify({ permissions: { allow: ['Bash(touch *)'] } }),
  );
  api = await startStandIn();
  editor = await openEditor({
    folders: [web, server, extra],
    trusted: false,
    settings: { 'workbench.trustedDomains.promptInTrustedWorkspace': true },
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
  });
  ({ page, panel } = editor);
});

afterEach(async ({ task }) => {
  if (task.result.state === 'fail') await editor.screenshot(`failed-${task.name.slice(0, 40)}`);
  expect(api.rejections).toEqual([]);
});

afterAll(() => Promise.all([editor?.close(), api?.close()]));

const button = (name) => panel.getByRole('button', { name, exact: true });

test("in Restricted Mode the folder's allow rules count for nothing", async () => {
  api.reply(call('Bash', { command: 'touch one\ntouch two' }), say('Left it.'));
  await editor.send('Touch two files');
  await button('Allow once').waitFor();
  await editor.screenshot('editor-restricted');
  await button('Deny').click();
  await panel
    .getByText(/Denied|Left it/)
    .first()
    .waitFor();
  expect(existsSync(join(web, 'one'))).toBe(false);
});

test('once the folder is trusted, its settings are put to the user with no reload', async () => {
  await editor.runCommand('Workspaces: Manage Workspace Trust');
  await page
    .getByRole('button', { name: /^Trust($|[ ,])/ })
    .first()
    .click();
  await page.getByText(/^You trust this/).waitFor();
  await page.getByText(/^You trust this/).click();
  await page.keyboard.press('Escape');
  api.clear();
  api.reply(call('Bash', { command: 'touch three' }), say('Touched it.'));
  await editor.send('Touch one file');
  await panel.getByText('Bash(touch *)').first().waitFor();
  await button('Allow').click();
  await panel.getByText('Touched it.').waitFor();
  expect(existsSync(join(web, 'three'))).toBe(true);
});

test('a command of several lines is handed to a terminal without any of it running', async () => {
  await panel.getByText('touch two').first().hover();
  await button('Open in terminal').first().click();
  await editor.notifications.getByText('on the clipboard').waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe('touch one\ntouch two');
  await editor.runCommand('Terminal: Kill All Terminals');
  expect(existsSync(join(web, 'one'))).toBe(false);
});

test("a path led by its folder's name opens that file, whose problems can be mentioned", async () => {
  api.reply(say('Look at `server/settings.json`.'), say('I see.'));
  await editor.send('Where?');
  await panel.getByText('server/settings.json').click();
  await page.locator('.squiggly-error').waitFor();
  await editor.composer.pressSequentially('@prob');
  await panel.getByRole('option', { name: 'Problems' }).click();
  await editor.composer.press('Enter');
  await panel.getByText('I see.').waitFor();
  expect(api.requests.at(-1).lastText).toContain('server/settings.json:1: error: Value expected');
});

test('a link opens in the browser exactly as it was written', async () => {
  const url = 'https://docs.test/search?q=c%2B%2B%26more&page=2';
  await page.context().route('https://docs.test/**', (route) => route.fulfill({ body: 'Found' }));
  api.reply(say(`Read [the manual](${url}).`));
  await editor.send('Any manual?');
  const requested = page
    .context()
    .waitForEvent('request', (request) => request.url().startsWith('https://docs.test'));
  await panel.getByRole('link', { name: 'the manual' }).click();
  await page.locator('.monaco-dialog-box').getByRole('button', { name: 'Open', exact: true }).click();
  expect((await requested).url()).toBe(url);
  await page.bringToFront();
});

test('Stop works from the palette', async () => {
  const gate = pauseAt();
  api.reply([say('This never ends'), gate]);
  await editor.send('Go on for ever');
  await gate.reached;
  await editor.runCommand('Mulligan: Stop');
  await panel.getByText('Stopped.').waitFor();
  gate.release();
});

test('a folder that is taken out of the workspace can no longer be mentioned or read unasked', async () => {
  const gate = pauseAt();
  api.reply([say('Still going'), gate]);
  await editor.send('Go on again');
  await gate.reached;
  await editor.runCommand('Workspaces: Remove Folder from Workspace...');
  await editor.quickInput.locator('.label-name').getByText('extra', { exact: true }).click();
  await editor.notifications.getByText('because the workspace folders changed').waitFor();
  gate.release();
  await panel.getByText('Go on for ever').first().waitFor({ state: 'detached' });
  await editor.composer.pressSequentially('@settings');
  await panel
    .getByRole('option', { name: /server/ })
    .first()
    .waitFor();
  expect(await panel.getByRole('option', { name: /extra/ }).count()).toBe(0);

  api.reply(call('Read', { file_path: join(extra, 'settings.json') }));
  await editor.send('Read the other one');
  await panel.getByText('is outside the workspace').waitFor();
  await editor.runCommand('Mulligan: Stop');
});

test('the editor tab comes back after a reload', async () => {
  await editor.runCommand('View: Show Explorer');
  await editor.runCommand('Mulligan: Open in an Editor Tab');
  await editor.webview(1).getByText('Read the other one').first().waitFor();
  await Promise.all([page.waitForEvent('load'), editor.runCommand('Developer: Reload Window')]);
  await editor.webview(0).getByText('Read the other one').first().waitFor();
});

test('a tab that comes back late takes the place of one opened meanwhile', async () => {
  const tabs = page.getByRole('tab', { name: /^Mulligan/ }).and(page.locator('.tab'));
  await editor.openFile('server/settings.json');
  await editor.runCommand('View: Join All Editor Groups');
  await page.locator('.tab', { hasText: 'settings.json' }).dblclick();
  await tabs.and(page.locator('[aria-selected=false]')).waitFor();
  await Promise.all([page.waitForEvent('load'), editor.runCommand('Developer: Reload Window')]);
  await tabs.waitFor();
  await editor.runCommand('Mulligan: Open in an Editor Tab');
  await expect.poll(() => tabs.count()).toBe(2);
  await tabs.first().click();
  await expect.poll(() => tabs.count()).toBe(1);
  await editor.webview(-1).getByText('Read the other one').first().waitFor();
});

test('closing the tab leaves no locked group behind', async () => {
  const locked = page.locator('.editor-group-container.locked');
  await editor.runCommand('View: Close All Editors');
  await editor.runCommand('Mulligan: Open in an Editor Tab');
  await locked.waitFor();
  await editor.runCommand('View: Close Editor');
  await locked.waitFor({ state: 'detached' });
});

test('the walkthrough opens', async () => {
  await editor.runCommand('Welcome: Open Walkthrough...');
  await editor.quickInput.getByText('Get Started with Mulligan').click();
  await page.getByRole('heading', { name: 'Rewind to any step' }).click();
  await page.getByRole('button', { name: 'Show Timeline' }).waitFor();
  await editor.webview(-1).locator('svg[viewBox="0 0 480 300"]').waitFor();
  await editor.screenshot('editor-walkthrough');
});
