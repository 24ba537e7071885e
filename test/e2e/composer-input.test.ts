// Typing, pasting and dropping, in a browser with a scripted host.
import { imageSize } from 'image-size';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { openPanel, panelState, SAMPLE_ASKS, SAMPLE_STATUS } from '../support/panel/index.ts';

let panel, page, composer;

beforeAll(async () => {
  panel = await openPanel();
  ({ page, composer } = panel);
});
afterEach(() => expect(panel.problems).toEqual([]));
afterAll(() => panel?.close());

const load = (answers = {}, status = {}) => panel.load({ answers, state: panelState({ status }) });
const sent = () => expect.poll(() => panel.calls('send'));
const typed = () => expect.poll(() => composer.inputValue());
const draft = (text, ...attachments) => ({ text, attachments });
const file = (label) => ({ kind: 'file', label, path: `/project/${label}` });

describe('sending', () => {
  test('Enter and Escape belong to an input method while it composes; the next Enter sends once', async () => {
    await load({}, { activity: 'working' });
    await composer.focus();
    const devtools = await page.context().newCDPSession(page);
    await devtools.send('Input.imeSetComposition', { text: 'nihao', selectionStart: 5, selectionEnd: 5 });
    for (const key of ['Enter', 'Escape'])
      await devtools.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key });
    await devtools.send('Input.insertText', { text: '你好' });
    for (const key of ['Enter', 'Escape']) {
      await devtools.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key, windowsVirtualKeyCode: 229 });
    }
    await panel.settle();
    expect([...panel.calls('send'), ...panel.calls('stop')]).toEqual([]);
    await composer.press('Enter');
    await typed().toBe('');
    expect(panel.calls('send')).toEqual([draft('你好')]);
  });

  test('Shift+Enter starts a line, and a blank draft is not sent', async () => {
    await load();
    await composer.pressSequentially(' \na');
    await composer.press('Shift+Enter');
    await composer.pressSequentially('b\n');
    await sent().toEqual([draft('a\nb')]);
  });

  test('a draft that the host refuses is kept, with the reason', async () => {
    await load({ send: () => Promise.reject(new Error('Set an API key first.')) });
    await composer.pressSequentially('Fix it\n');
    await page.getByRole('alert').getByText('Set an API key first.').waitFor();
    await typed().toBe('Fix it');
    await page.getByRole('button', { name: 'Dismiss' }).click();
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('a slow host gets each message once, and what was typed meanwhile is kept', async () => {
    const accepted = Promise.withResolvers();
    await load({ send: () => accepted.promise });
    await composer.pressSequentially('first\n\n');
    accepted.resolve();
    await typed().toBe('');
    expect(panel.calls('send')).toEqual([draft('first')]);

    const later = Promise.withResolvers();
    await load({ send: () => later.promise });
    await composer.pressSequentially('first\nsecond');
    later.resolve();
    await typed().toBe('second');
  });

  test('a prompt that is handed back before its sending is confirmed is not lost', async () => {
    const accepted = Promise.withResolvers();
    await load({ send: () => accepted.promise });
    await composer.pressSequentially('Fix it\n');
    await panel.update({ type: 'compose', draft: draft('Fix it') });
    accepted.resolve();
    await panel.settle();
    await typed().toBe('Fix it');
  });

  test('text from the host joins what was typed, and all of it survives a reload', async () => {
    await load();
    await composer.fill('Mine');
    await panel.update({ type: 'compose', draft: draft('Earlier prompt', file('a.ts')) });
    await panel.reload();
    await composer.press('Enter');
    await sent().toEqual([draft('Mine\n\nEarlier prompt', file('a.ts'))]);
  });

  test('Escape stops a running turn, and a second one opens the timeline', async () => {
    await load({}, { activity: 'working' });
    await composer.evaluate((field) => {
      for (let press = 0; press < 2; press++) {
        field.dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape', bubbles: true, composed: true }));
      }
    });
    await page.getByRole('tab', { name: 'Timeline', selected: true }).waitFor();
    await expect.poll(() => panel.calls('stop')).toHaveLength(1);
  });

  test('a queued message comes back for editing', async () => {
    await load({ unqueue: () => draft('Then the changelog') }, SAMPLE_STATUS);
    await page.getByRole('button', { name: 'Edit', exact: true }).click();
    await typed().toBe('Then the changelog');
  });
});

test('from an empty box the arrow keys go through earlier prompts, and they never replace a draft', async () => {
  await load({ promptHistory: () => ['newest', 'two\nlines'] });
  await composer.fill('draft');
  for (const key of ['ArrowUp', 'ArrowUp']) await composer.press(key);
  await panel.settle();
  expect(await composer.inputValue()).toBe('draft');
  await composer.fill('');
  const steps = [
    ['ArrowUp', 'newest'],
    ['ArrowUp', 'two\nlines'],
    ['ArrowUp', 'two\nlines'],
    ['ArrowDown', 'newest'],
    ['ArrowDown', ''],
  ];
  for (const [key, text] of steps) {
    await composer.press(key);
    await typed().toBe(text);
  }
});

test('an Enter that is still held from answering a request does not send the draft', async () => {
  await load({}, { activity: 'waiting', ask: { id: 'ask', ask: SAMPLE_ASKS.confirm } });
  await composer.fill('Half a thought');
  await page.getByRole('button', { name: 'Go on' }).focus();
  await page.keyboard.down('Enter');
  await expect.poll(() => composer.evaluate((field) => field.matches(':focus'))).toBe(true);
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');
  await panel.settle();
  expect(panel.calls('send')).toEqual([]);
  expect(await composer.inputValue()).toBe('Half a thought');
});

describe('completion', () => {
  const slashCommands = () =>
    ['compact', 'commit', 'cost', 'pr', 'prune'].map((name) => ({ name, hint: '', description: '' }));

  test('Enter completes a command, and sends one that is typed in full', async () => {
    await load({ slashCommands });
    await composer.fill('/com');
    await expect.poll(() => page.getByRole('option').count()).toBe(2);
    await composer.press('ArrowDown');
    await composer.press('Enter');
    await typed().toBe('/commit ');
    await composer.fill('/pr');
    await composer.press('Enter');
    await sent().toEqual([draft('/pr')]);
  });

  test('Escape closes the list without stopping the turn', async () => {
    await load({ slashCommands }, { activity: 'working' });
    await composer.fill('/');
    await page.getByRole('listbox').waitFor();
    await composer.press('Escape');
    await page.getByRole('listbox').waitFor({ state: 'detached' });
    expect(panel.calls('stop')).toEqual([]);
  });

  test('a mention attaches its file, and a late answer to an earlier keystroke is dropped', async () => {
    const late = Promise.withResolvers();
    await load({ suggestMentions: ({ query }) => (query === 'ca' ? [file('src/cart.ts')] : late.promise) });
    await composer.pressSequentially('Read @ca');
    await page.getByRole('option', { name: /cart/ }).waitFor();
    late.resolve([file('other.ts')]);
    await panel.settle();
    await composer.press('Tab');
    await composer.pressSequentially('for me@example.com\n');
    await sent().toEqual([draft('Read @src/cart.ts for me@example.com', file('src/cart.ts'))]);
  });
});

describe('attachments', () => {
  const selection = { kind: 'editor', label: 'a.ts', path: '/project/a.ts' };

  test('the active file goes with each message until its chip is removed', async () => {
    await load();
    await panel.update({ type: 'activeEditor', attachment: selection });
    await composer.pressSequentially('one\n');
    await typed().toBe('');
    await page.getByRole('button', { name: 'Remove a.ts' }).click();
    await composer.pressSequentially('two\n');
    await sent().toEqual([draft('one', selection), draft('two')]);
  });

  test('a large pasted image is scaled to fit, whatever its name claims, and survives a reload', async () => {
    await load();
    await composer.evaluate(async (field) => {
      const canvas = new OffscreenCanvas(4000, 1000);
      canvas.getContext('2d').fillRect(0, 0, 100, 100);
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([await canvas.convertToBlob()], 'shot.jpg', { type: 'image/jpeg' }));
      field.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
    });
    await page.getByRole('button', { name: 'Remove shot.jpg' }).waitFor();
    await expect.poll(() => page.evaluate(() => sessionStorage.state)).toContain('shot.jpg');
    await panel.reload();
    await composer.press('Enter');
    await sent().toHaveLength(1);
    const [{ mediaType, data }] = panel.calls('send')[0].attachments;
    expect(mediaType).toBe('image/png');
    expect(imageSize(Buffer.from(data, 'base64'))).toMatchObject({ type: 'png', width: 2000, height: 500 });
  });

  test('files dropped from the explorer are attached, and a file that is no image is named', async () => {
    await load({ attachUris: ({ uris }) => uris.map((uri) => file(uri.split('/').at(-1))) });
    await composer.evaluate((field) => {
      const [explorer, desktop] = [new DataTransfer(), new DataTransfer()];
      explorer.setData('text/uri-list', 'file:///project/a.ts\r\nfile:///project/b.ts');
      desktop.items.add(new File(['text'], 'notes.png', { type: 'image/png' }));
      for (const dataTransfer of [explorer, desktop]) {
        field.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, composed: true }));
      }
    });
    await page.getByRole('alert').getByText('notes.png cannot be read as an image').waitFor();
    await page.getByRole('button', { name: 'Remove b.ts' }).waitFor();
    await composer.press('Enter');
    await sent().toEqual([draft('', file('a.ts'), file('b.ts'))]);
  });
});

test('mode, model and effort are chosen by keyboard or by mouse', async () => {
  const models = [
    { id: 'claude-sonnet-5-6', name: 'Sonnet', efforts: ['low', 'high'] },
    { id: 'other', name: 'Other', efforts: [] },
  ];
  await load({ listModels: () => models });
  await page.getByRole('button', { name: 'Permission mode: Ask first' }).press('Enter');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await panel.update({ type: 'show', view: 'models' });
  await page.getByRole('menuitemradio', { name: 'High' }).click();
  await page.getByRole('button', { name: 'Model: Sonnet 5.6' }).click();
  await page.getByRole('menuitemradio', { name: 'Other' }).click();
  await expect
    .poll(() => panel.calls('configure'))
    .toEqual([{ mode: 'acceptEdits' }, { effort: 'high' }, { model: 'other' }]);
});
