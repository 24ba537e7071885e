// From a first start with no key to several sessions at once, in a real editor.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openEditor } from '../support/editor/index.ts';
import { call, pauseAt, say, startStandIn } from '../support/stand-in/index.ts';

const TITLES = { 'Say hello': 'A greeting', 'Take your time': 'A long job', 'Make a file': 'A new file' };
let api, editor, panel, rows;

beforeAll(async () => {
  api = await startStandIn();
  api.respondToSmallWith(({ text }) =>
    say(Object.entries(TITLES).find(([prompt]) => text.includes(prompt))[1]),
  );
  editor = await openEditor({ files: { 'a.txt': 'a\n' }, env: { ANTHROPIC_BASE_URL: api.url } });
  panel = editor.panel;
  rows = panel.getByRole('list', { name: 'Sessions' }).getByRole('listitem');
});
afterAll(() => Promise.all([editor?.close(), api?.close()]));

const button = (name, scope = panel) => scope.getByRole('button', { name, exact: true });
const row = (title) => rows.filter({ hasText: title });
const titles = () =>
  expect.poll(async () => (await rows.allInnerTexts()).map((text) => text.trim().split('\n')[0]));

async function startSession(prompt) {
  await button('New session').click();
  await panel.getByText('What shall we work on?').waitFor();
  await editor.send(prompt);
  await panel.getByRole('heading', { name: prompt }).waitFor();
}

test('without a key the prompt is kept, and it can be sent once the key is set', async () => {
  await button('Try the demo').waitFor();
  await editor.screenshot('sessions-no-key', 'panel');
  await editor.send('Say hello');
  await panel.getByRole('alert').getByText(/key/).waitFor();
  await editor.screenshot('sessions-refused', 'panel');
  expect(await editor.composer.inputValue()).toBe('Say hello');

  await button('Set API key').click();
  await editor.quickInput.locator('input[type=password]').fill(api.apiKey);
  await editor.page.keyboard.press('Enter');
  await panel.getByText('What shall we work on?').waitFor();
  expect(await panel.getByRole('alert').count()).toBe(0);
  api.reply(say('Hello there.'));
  await editor.composer.press('Enter');
  await panel.getByRole('log').getByText('Hello there.').waitFor();
  await panel.getByRole('heading', { name: 'A greeting' }).waitFor();
});

test('sessions run side by side, and each shows whether it works, waits or is done', async () => {
  const gate = pauseAt('message_delta');
  api.reply([say('Slowly does it.'), gate]);
  await startSession('Take your time');
  await gate.reached;
  api.reply(call('Bash', { command: 'touch b.txt' }));
  await startSession('Make a file');
  await button('Allow once').waitFor();

  await button('Sessions').click();
  await row('A greeting').getByText('Done').waitFor();
  await row('Take your time').getByText('Working').waitFor();
  await row('Make a file').getByText('Waiting for you').waitFor();
  await editor.screenshot('sessions-list', 'panel');
  gate.release();
  await row('A long job').getByText('Done').waitFor();

  await panel.getByRole('button', { name: /^A long job/ }).click();
  await panel.getByRole('log').getByText('Slowly does it.').waitFor();
  expect(await button('Allow once').count()).toBe(0);
  await button('Sessions').click();
  await panel.getByRole('button', { name: /^Make a file/ }).click();
  await button('Deny').click();
  await panel.getByRole('heading', { name: 'A new file' }).waitFor();
});

test('the search finds a session by a word of its prompt', async () => {
  await editor.runCommand('Mulligan: Show Sessions');
  const search = panel.getByRole('textbox', { name: 'Search sessions' });
  await search.fill('your time');
  await titles().toEqual(['A long job']);
  await search.fill('no such words');
  await panel.getByText('No session matches.').waitFor();
  await search.fill('');
  await titles().toHaveLength(3);
});

test('a session is renamed, and deleted only after a confirmation; both last', async () => {
  await button('Rename', row('A greeting')).click();
  await editor.page.keyboard.type('Hello, world\n');
  await row('Hello, world').waitFor();

  await button('Delete', row('A long job')).click();
  await editor.screenshot('sessions-delete', 'panel');
  await editor.page.keyboard.press('Enter');
  await panel.getByRole('button', { name: /^A long job/ }).waitFor();
  await button('Delete', row('A long job')).click();
  await button('Cancel').waitFor();
  await button('Delete', row('A long job')).click();
  await titles().toHaveLength(2);

  await editor.reload();
  await button('Sessions').click();
  await titles().toEqual(expect.arrayContaining(['Hello, world', 'A new file']));
  expect(await rows.count()).toBe(2);
  expect(api.rejections).toEqual([]);
});
