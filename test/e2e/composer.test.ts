// The composer in a real editor, from the keys to the request that the model gets.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { openEditor } from '../support/editor/index.ts';
import { call, pauseAt, say, startStandIn } from '../support/stand-in/index.ts';

let api, editor, panel, composer;

beforeAll(async () => {
  api = await startStandIn();
  editor = await openEditor({
    files: { 'src/cart.js': 'const vatRate = 0.19;\n', 'notes.md': 'first line\nsecond line\n' },
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
  });
  ({ panel, composer } = editor);
});
afterEach(() => expect(api.rejections).toEqual([]));
afterAll(() => Promise.all([editor?.close(), api?.close()]));

const button = (name, scope = panel) => scope.getByRole('button', { name, exact: true });
const typed = () => expect.poll(() => composer.inputValue());

async function answered(text) {
  await panel.getByRole('log').getByText(text).waitFor();
  await button('Stop').waitFor({ state: 'detached' });
  return api.requests.at(-1);
}

test('a draft with a mention survives a reload of the window, and the model gets the file', async () => {
  await composer.pressSequentially('Explain @cart');
  await panel.getByRole('option', { name: /cart\.js/ }).waitFor();
  await editor.screenshot('composer-mention', 'panel');
  await composer.press('Enter');
  await typed().toBe('Explain @src/cart.js ');

  await editor.reload();
  expect(await composer.inputValue()).toBe('Explain @src/cart.js ');
  api.reply(say('It holds the rate.'));
  await composer.press('Enter');
  expect((await answered('It holds the rate.')).lastText).toContain('const vatRate = 0.19;');
  await typed().toBe('');
});

test('a draft survives when the browser reloads the page right after the typing', async () => {
  await composer.fill('Just typed');
  await editor.page.reload();
  await editor.ready();
  await editor.showPanel();
  expect(await composer.inputValue()).toBe('Just typed');
  await composer.fill('');
});

test('the up arrow recalls the last prompt', async () => {
  await composer.press('ArrowUp');
  await typed().toBe('Explain @src/cart.js');
  await composer.press('ArrowDown');
  await typed().toBe('');
});

test('the selection goes with a message, unless its chip is removed', async () => {
  await editor.openFile('notes.md');
  await editor.page.locator('.editor-instance .view-line').first().click();
  await editor.page.keyboard.press('Shift+Home');
  await button('Remove notes.md:1').waitFor();
  api.reply(say('With it.'), say('Without it.'));
  await editor.send('What is this?');
  expect((await answered('With it.')).lastText).toContain('first line');
  await button('Remove notes.md:1').click();
  await editor.send('And now?');
  expect((await answered('Without it.')).lastText).not.toContain('notes.md');
});

test('an image pasted from the clipboard reaches the model', async () => {
  await editor.page.evaluate(async () => {
    const canvas = new OffscreenCanvas(2400, 60);
    canvas.getContext('2d').fillRect(0, 0, 30, 30);
    await navigator.clipboard.write([new ClipboardItem({ 'image/png': await canvas.convertToBlob() })]);
  });
  await composer.press('ControlOrMeta+V');
  await button('Remove image.png').waitFor();
  api.reply(say('A square.'));
  await editor.send('What do you see?');
  const { messages } = await answered('A square.');
  expect(messages.at(-1).content.filter(({ type }) => type === 'image')).toHaveLength(1);
});

test('a dropped image reaches the model', async () => {
  await composer.evaluate(async (field) => {
    const canvas = new OffscreenCanvas(40, 40);
    canvas.getContext('2d').fillRect(0, 0, 30, 30);
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([await canvas.convertToBlob()], 'dropped.png', { type: 'image/png' }));
    field.dispatchEvent(
      new DragEvent('drop', { dataTransfer, bubbles: true, composed: true, cancelable: true }),
    );
  });
  await button('Remove dropped.png').waitFor();
  api.reply(say('Another square.'));
  await editor.send('And this one?');
  const { messages } = await answered('Another square.');
  expect(messages.at(-1).content.filter(({ type }) => type === 'image')).toHaveLength(1);
});

test('a queued message can be edited, and reaches the model between tool calls', async () => {
  const gate = pauseAt('message_delta');
  api.reply([call('Glob', { pattern: '*.md' }), gate], say('Both done.'));
  await editor.send('Look around');
  await gate.reached;
  await editor.send('Also the tests');
  const queue = panel.getByRole('region', { name: 'Queued' });
  await button('Edit', queue).click();
  await typed().toBe('Also the tests');
  await editor.send('Also the docs');
  await queue.getByText('Also the docs').waitFor();
  await editor.screenshot('composer-queue', 'panel');
  gate.release();
  const { lastText } = await answered('Both done.');
  expect(lastText).toContain('Also the docs');
  expect(lastText).not.toContain('Also the tests');
});

test('a slash command is completed, and answered without the model', async () => {
  const requests = api.requests.length;
  await composer.pressSequentially('/he');
  await panel.getByRole('option', { name: /\/help/ }).waitFor();
  await composer.press('Tab');
  await composer.press('Enter');
  await panel.getByRole('log').getByText('/compact').first().waitFor();
  await editor.screenshot('composer-help', 'panel');
  expect(api.requests).toHaveLength(requests);
});

test('/model opens the picker, and the chosen effort is sent', async () => {
  await editor.send('/model');
  await panel.getByRole('menuitemradio', { name: 'Low' }).waitFor();
  await editor.screenshot('composer-models', 'panel');
  await panel.getByRole('menuitemradio', { name: 'Low' }).click();
  await panel.getByRole('button', { name: /^Model: .* Low$/ }).waitFor();
  api.reply(say('Quickly.'));
  await editor.send('Be quick');
  expect((await answered('Quickly.')).output_config.effort).toBe('low');
  expect(await panel.getByRole('button', { name: /^Usage/ }).innerText()).toMatch(/\d+% · <?\$\d/);
});

test('editing an earlier prompt goes through the preview, and brings its text back', async () => {
  const file_path = join(editor.folder, 'src/cart.js');
  api.reply(
    call('Read', { file_path }),
    call('Edit', { file_path, old_string: '0.19', new_string: '0.07' }),
    say('Lowered.'),
  );
  await editor.send('Lower the rate');
  await button('Allow once').click();
  await answered('Lowered.');

  const prompt = panel.getByRole('group', { name: 'Your prompt' }).last();
  await prompt.hover();
  await button('Edit and resend', prompt).click();
  const apply = panel.getByRole('button', { name: /^Apply/ });
  await apply.waitFor();
  expect(readFileSync(file_path, 'utf8')).toContain('0.07');
  await apply.click();
  await typed().toBe('Lower the rate');
  expect(readFileSync(file_path, 'utf8')).toContain('0.19');
  expect(await panel.getByRole('log').getByText('Lowered.').count()).toBe(0);
});

test('Esc Esc opens the timeline', async () => {
  await composer.focus();
  // On a busy machine two presses can come too far apart.
  await expect
    .poll(async () => {
      for (let press = 0; press < 2; press++) await editor.page.keyboard.press('Escape');
      return panel.getByRole('tab', { name: 'Timeline', selected: true }).isVisible();
    })
    .toBe(true);
  expect(await composer.isVisible()).toBe(false);
});
