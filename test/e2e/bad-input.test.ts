// Each mistake gets a message with the next step, and what the user typed is kept.
import { spawnSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { openEditor, type TestEditor } from '../support/editor/index.ts';
import { say, startStandIn } from '../support/stand-in/index.ts';

const PROMPT = 'Rename the café module';

async function standIn(options?) {
  const api = await startStandIn(options);
  onTestFinished(() => api.close());
  return api;
}

const message = (editor: TestEditor, text: string | RegExp) =>
  editor.panel.locator('.notice', { hasText: text }).first();

async function expectKept(editor: TestEditor, text: string) {
  await expect.poll(() => editor.composer.inputValue()).toBe(text);
}

async function enterKey(editor: TestEditor, key: string) {
  await editor.panel.getByRole('button', { name: 'Set API key' }).last().click();
  await editor.quickInput.locator('input[type=password]').fill(key);
  await editor.page.keyboard.press('Enter');
  await editor.quickInput.waitFor({ state: 'hidden' });
}

test('with no folder open, the panel offers to open one', async () => {
  await using editor = await openEditor({ folders: [] });
  await editor.panel.getByRole('heading', { name: 'Open a folder to begin' }).waitFor();
  await editor.send(PROMPT);
  await message(editor, /No folder is open. Open one/).waitFor();
  await expectKept(editor, PROMPT);
  await editor.screenshot('bad-input-no-folder');

  await editor.panel.getByRole('button', { name: 'Open folder' }).first().click();
  await editor.quickInput.getByText('Open Folder').first().waitFor();
});

test('with no key, the prompt waits for one, which outlives a reload and is in no file', async () => {
  const api = await standIn();
  await using editor = await openEditor({ env: { ANTHROPIC_BASE_URL: api.url } });
  await editor.send(PROMPT);
  await message(editor, /API key/).waitFor();
  await expectKept(editor, PROMPT);
  await editor.screenshot('bad-input-no-key');
  expect(api.requests).toEqual([]);

  await enterKey(editor, `  ${api.apiKey} `);
  await editor.panel.getByRole('heading', { name: 'What shall we work on?' }).waitFor();
  api.reply(say('First answer.'), say('Second answer.'));
  await editor.composer.press('Enter');
  await editor.panel.getByText('First answer.').first().waitFor();
  expect(api.requests[0].lastText).toContain(PROMPT);

  await editor.reload();
  await editor.send('And again');
  await editor.panel.getByText('Second answer.').first().waitFor();
  const search = spawnSync('grep', ['-rlF', api.apiKey, editor.profile, editor.home, editor.folder], {
    encoding: 'utf8',
  });
  expect(search.stdout).toBe('');
});

test('a wrong key is named as the cause, and the right one then works', async () => {
  const api = await standIn();
  await using editor = await openEditor({
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: 'sk-ant-wrong' },
  });
  await editor.send(PROMPT);
  await message(editor, /did not accept the API key/).waitFor();
  await expectKept(editor, PROMPT);
  await editor.screenshot('bad-input-wrong-key');

  await enterKey(editor, api.apiKey);
  api.reply(say('Now it works.'));
  await editor.composer.press('Enter');
  await editor.panel.getByText('Now it works.').first().waitFor();
  expect(api.requests[0].text.split(PROMPT)).toHaveLength(2);
  expect(api.rejections.filter((text) => !/key/i.test(text))).toEqual([]);
});

test('an unreachable server is named, and the prompt goes through once it is back', async () => {
  const gone = await startStandIn();
  await gone.close();
  await using editor = await openEditor({
    env: { ANTHROPIC_BASE_URL: gone.url, ANTHROPIC_API_KEY: gone.apiKey },
  });
  await editor.send(PROMPT);
  await message(editor, /Could not reach 127\.0\.0\.1.*Check the network/).waitFor();
  await expectKept(editor, PROMPT);
  await editor.screenshot('bad-input-unreachable');

  const api = await standIn({ port: Number(new URL(gone.url).port) });
  api.reply(say('Back again.'));
  await editor.composer.press('Enter');
  await editor.panel.getByText('Back again.').first().waitFor();
  expect(api.requests[0].text.split(PROMPT)).toHaveLength(2);
});

test('an unknown checkpoint number gets the numbers to choose from, in each form of /rollback', async () => {
  const api = await standIn();
  await using editor = await openEditor({
    files: { 'a.txt': 'one\n' },
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
  });
  await editor.send(PROMPT);
  await editor.panel.getByText('Done.').first().waitFor();

  for (const [typed, answer] of [
    ['/rollback 97', /no checkpoint 97\. Choose one from 1/],
    ['/rollback diff 98', /no checkpoint 98\. Choose one from 1/],
    ['/rollback 99 a.txt', /no checkpoint 99\. Choose one from 1/],
    ['/rollback last', /where N is a checkpoint number/],
    ['/rollback 1 missing.txt', /missing\.txt/],
  ]) {
    await editor.send(typed);
    await message(editor, answer).waitFor();
    await expectKept(editor, typed);
  }
  await editor.screenshot('bad-input-checkpoint');
  expect(api.requests).toHaveLength(1);
});
