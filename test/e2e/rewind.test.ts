// The main job in a real editor: each way of going back, checked on disk and in the next request.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { pauseAt, say } from '../support/stand-in/index.ts';
import { bash, edit, read, write } from '../support/steps.ts';
import { useEditor } from '../webview/timeline/drive.ts';

const ui = useEditor();

/** A good edit, then a turn that deletes the data and makes a wrong edit. Gives the tree after each turn. */
async function goWrong() {
  await ui.begin({
    'cart.js': 'const total = sum(items);\r\nexport default total;\r\n',
    'data/prices.csv': '\uFEFFname,price\ncafé,3\n',
    'data/logo.png': Buffer.from('89504e470d0a1a0a0000000d4948445200000001000000010806000000', 'hex'),
    'data/load.sh': '#!/bin/sh\n',
  });
  fs.chmodSync(path.join(ui.folder, 'data/load.sh'), 0o755);
  const start = ui.tree();
  await ui.turn('Round the total', read('cart.js'), edit('cart.js', 'sum(items)', 'round(sum(items))'));
  const good = ui.tree();
  await ui.turn(
    'Tidy up',
    bash('rm -r data'),
    edit('cart.js', 'round', 'wrongTurn'),
    write('notes.md', 'Tidied.\n'),
  );
  const bad = ui.tree();
  expect(Object.keys(bad)).toEqual(['cart.js', 'notes.md']);
  return { start, good, bad };
}

test('rewinding code and conversation to the rm step brings the files back, and undo takes that back after a reload', async () => {
  const { good, bad } = await goWrong();
  await ui.select('rm -r data');
  await ui.timeline.getByRole('button', { name: 'data/prices.csv, deleted' }).click();
  await expect.poll(() => ui.page.locator('.monaco-diff-editor').first().textContent()).toContain('café,3');
  await ui.screenshot('rewind-selected');

  await ui.press('Rewind code and conversation');
  expect(await ui.listed('Will be created')).toEqual(
    expect.arrayContaining(['data/load.sh', 'data/logo.png', 'data/prices.csv']),
  );
  expect(await ui.listed('Will be changed')).toEqual(['cart.js']);
  expect(await ui.listed('Will be deleted')).toEqual(['notes.md']);
  await expect.poll(ui.multiDiffFiles).toEqual(expect.arrayContaining(['cart.js', 'prices.csv']));
  await ui.screenshot('rewind-preview');
  expect(ui.tree()).toEqual(bad);
  await ui.apply();
  expect(ui.tree()).toEqual(good);

  const request = await ui.turn('Try again');
  expect(request.text).toContain('Tidy up');
  expect(request.text).not.toContain('wrongTurn');
  expect(JSON.stringify(request.messages)).not.toContain('wrongTurn');

  await ui.reload();
  await ui.show('Timeline');
  expect(await ui.row('rm -r data').textContent()).toContain('On another branch');
  await ui.screenshot('rewind-branch');
  await ui.press('Undo rewind');
  await ui.apply();
  expect(ui.tree()).toEqual(bad);
  const undone = await ui.turn('Where are we?');
  expect(JSON.stringify(undone.messages)).toContain('wrongTurn');
  expect(undone.text).not.toContain('Try again');
});

test('the preview has the keyboard, and Cancel changes nothing and closes the diff', async () => {
  const { bad } = await goWrong();
  await ui.select('Round the total');
  await ui.press('Rewind code and conversation');
  await expect.poll(ui.multiDiffFiles).toContain('cart.js');
  const heading = ui.preview.getByRole('heading', { level: 2 });
  await expect.poll(() => heading.evaluate((it) => document.hasFocus() && it.matches(':focus'))).toBe(true);
  await ui.preview.getByRole('button', { name: 'Cancel' }).click();
  await expect.poll(ui.multiDiffFiles).toEqual([]);
  expect(ui.tree()).toEqual(bad);
  expect((await ui.turn('Go on')).text).toContain('Tidy up');
});

test('rewinding the conversation only keeps the files, tells the model so, and returns the prompt', async () => {
  const { bad } = await goWrong();
  await ui.select('Tidy up');
  await ui.press('Rewind conversation only');
  await expect.poll(() => ui.composer.inputValue()).toBe('Tidy up');
  expect(ui.tree()).toEqual(bad);
  const request = await ui.turn('Something else');
  expect(request.text).toContain('Round the total');
  expect(request.text).not.toContain('Tidy up');
  expect(request.lastText).toContain('notes.md');
});

test('rewinding the code only keeps the conversation, tells the model so, and shows in an open editor', async () => {
  const { good } = await goWrong();
  await ui.openFile('cart.js');
  await ui.select(/Edit cart.js[^]*#3/);
  await ui.press('After');
  await ui.press('Rewind code only');
  await ui.apply();
  expect(ui.tree()).toEqual(good);
  await expect
    .poll(() => ui.page.locator('.editor-instance .view-lines').first().textContent())
    .toContain('round(sum');
  const request = await ui.turn('Go on');
  expect(JSON.stringify(request.messages)).toContain('wrongTurn');
  expect(request.lastText).toMatch(/restored[^]*cart\.js/);
});

test('summarizing from a prompt replaces what came after it and keeps the files, until it is undone', async () => {
  const { bad } = await goWrong();
  ui.api.reply(say('In short: the data folder was removed.'));
  await ui.select('Tidy up');
  await ui.press('Summarize from here');
  await ui.row(/Summary\./).waitFor({ state: 'attached' });
  expect(ui.tree()).toEqual(bad);
  const request = await ui.turn('Go on');
  expect(request.text).toMatch(/Round the total[^]*In short: the data folder was removed/);
  expect(JSON.stringify(request.messages)).not.toContain('wrongTurn');

  await ui.show('Timeline');
  await ui.press('Undo rewind');
  await ui.apply();
  expect(JSON.stringify((await ui.turn('And now?')).messages)).toContain('wrongTurn');
});

test.each(['the timeline', 'the palette'])(
  'a summary from %s is cancelled with no error and no change',
  async (from) => {
    await goWrong();
    const gate = pauseAt();
    ui.api.reply([say('In short'), gate]);
    const pick = (text) => ui.quickInput.locator('.monaco-list-row', { hasText: text }).click();
    if (from === 'the palette') {
      await ui.show('Timeline');
      await ui.runCommand('Mulligan: Rewind…');
      for (const choice of ['Tidy up', 'Summarize from here']) await pick(choice);
    } else {
      await ui.select('Tidy up');
      await ui.press('Summarize from here');
    }
    await gate.reached;
    const cancel = (from === 'the palette' ? ui.notifications : ui.timeline).getByRole('button', {
      name: 'Cancel',
    });
    await cancel.waitFor();
    await ui.timeline.getByRole('button', { name: 'Cancel' }).waitFor();
    await ui.screenshot(`summary from ${from}`);
    await cancel.click();
    // A notification goes before the extension hears of the click, so the timeline tells when it has.
    await ui.timeline.getByRole('button', { name: 'Cancel' }).waitFor({ state: 'detached' });
    await cancel.waitFor({ state: 'detached' });
    gate.release();
    await ui.show('Chat');
    expect(await ui.panel.getByRole('alert').allInnerTexts()).toEqual([]);
    expect(JSON.stringify((await ui.turn('Go on')).messages)).toContain('wrongTurn');
    expect(await ui.notifications.allInnerTexts()).toEqual([]);
  },
);

test('summarizing up to a prompt replaces what came before it', async () => {
  await goWrong();
  ui.api.reply(say('In short: totals are rounded.'));
  await ui.select('Tidy up');
  await ui.press('Summarize up to here');
  await ui.row(/Summary\./).waitFor({ state: 'attached' });
  const request = await ui.turn('Go on');
  expect(request.text).toMatch(/In short: totals are rounded[^]*Tidy up/);
  expect(JSON.stringify(request.messages)).not.toContain('"new_string":"round(sum(items))"');
});

test('restoring one file leaves the others and the conversation', async () => {
  const { good, bad } = await goWrong();
  await ui.select('rm -r data');
  await ui.timeline
    .getByRole('listitem')
    .filter({ hasText: 'load.sh' })
    .getByRole('button', { name: 'Restore this file' })
    .click();
  expect(await ui.listed('Will be created')).toContain('data/load.sh');
  await ui.apply();
  expect(ui.tree()).toEqual({ ...bad, data: good.data, 'data/load.sh': good['data/load.sh'] });
  expect((await ui.turn('Go on')).lastText).toContain('data/load.sh');
});

test('rewinding to the first prompt gives the folder as it was, and the old tip can be gone back to', async () => {
  const { start, bad } = await goWrong();
  await ui.select('Round the total');
  await ui.press('Rewind code and conversation');
  await ui.apply();
  expect(ui.tree()).toEqual(start);
  await expect.poll(() => ui.composer.inputValue()).toBe('Round the total');
  await ui.turn('Start over', write('other.txt', 'Another way.\n'));

  await ui.select('Write notes.md');
  await ui.press('After');
  await ui.press('Rewind code and conversation');
  await ui.apply();
  expect(ui.tree()).toEqual(bad);
  expect((await ui.turn('Go on')).text).not.toContain('Start over');
});
