// The preview in a real editor, where the user's own work meets a rewind.
import { expect, test } from 'vitest';
import { bash } from '../support/steps.ts';
import { useEditor } from '../webview/timeline/drive.ts';

const ui = useEditor();

const ORIGINAL = 'one\ntwo\nthree\nfour\nfive\n';
const button = (name) => ui.preview.getByRole('button', { name, exact: true });

/** The agent changes the first line of each file. */
async function agentEdits(...names) {
  await ui.begin(Object.fromEntries([...names, 'mine.txt'].map((name) => [name, ORIGINAL])));
  await ui.turn(
    'Edit them',
    bash(`for f in ${names.join(' ')}; do sed 's/one/agent/' $f > tmp && mv tmp $f; done`),
  );
}

async function previewRewind() {
  await ui.select('Run for f');
  await ui.press('Rewind code only');
  await ui.preview.waitFor();
}

async function undo() {
  await ui.show('Timeline');
  await ui.press('Undo rewind');
  await ui.apply();
}

test('the user’s edits are merged and kept, and an unticked file is left', async () => {
  await agentEdits('both.txt', 'agent.txt', 'left.txt');
  ui.write('both.txt', 'agent\ntwo\nthree\nfour\nmine\n');
  ui.write('mine.txt', 'mine\n');
  await previewRewind();
  expect(await ui.listed('Will be changed')).toEqual(['agent.txt', 'both.txt', 'left.txt']);
  expect(await ui.preview.getByRole('listitem').filter({ hasText: 'both.txt' }).textContent()).toContain(
    'Merged',
  );
  await ui.preview.getByRole('checkbox', { name: 'left.txt' }).click();
  await ui.preview.getByText('2 to change').waitFor();
  await ui.screenshot('preview-merged');
  await ui.apply();
  expect(ui.read('both.txt')).toBe('one\ntwo\nthree\nfour\nmine\n');
  expect(ui.read('agent.txt')).toBe(ORIGINAL);
  expect(ui.read('left.txt')).toContain('agent');
  expect(ui.read('mine.txt')).toBe('mine\n');
});

test('conflicts are kept, taken, or settled in the diff editor, and undo takes all of it back', async () => {
  await agentEdits('keep.txt', 'take.txt', 'edit.txt');
  for (const name of ['keep.txt', 'take.txt', 'edit.txt']) ui.write(name, ORIGINAL.replace('one', 'mine'));
  const before = ui.tree();
  await previewRewind();
  const choose = (name, choice) =>
    ui.preview.getByRole('group', { name }).getByRole('button', { name: choice }).click();
  await choose('keep.txt', 'Keep as it is');
  await choose('take.txt', 'Take the checkpoint’s version');
  await choose('edit.txt', 'Edit');
  const editable = ui.page
    .locator('.editor-instance .editor.modified .view-lines')
    .filter({ hasText: '<<<<<<<' });
  await editable.click();
  await ui.screenshot('preview-conflict');
  expect(await button('Apply').isDisabled()).toBe(true);
  await ui.page.keyboard.press('Control+a');
  await ui.page.keyboard.insertText('settle');
  await ui.page.keyboard.press('Control+s');
  await ui.preview.getByText('Your edited version will be written.').waitFor();
  await ui.page.keyboard.insertText('d');
  await ui.page.locator('.tab.dirty').waitFor();
  await ui.page.keyboard.press('Control+s');
  await ui.page.locator('.tab.dirty').waitFor({ state: 'detached' });
  expect(ui.tree()).toEqual(before);

  await ui.apply();
  expect(['keep.txt', 'take.txt', 'edit.txt'].map(ui.read)).toEqual([
    ORIGINAL.replace('one', 'mine'),
    ORIGINAL,
    'settled',
  ]);
  await undo();
  expect(ui.tree()).toEqual(before);
});

test('unsaved typing is kept by a rewind, and comes back after an exact one is undone', async () => {
  await agentEdits('open.txt');
  await ui.openFile('open.txt');
  const shown = () => ui.page.locator('.editor-instance .view-lines').first().innerText();
  await ui.page.locator('.editor-instance .view-lines').first().click();
  await ui.page.keyboard.press('Control+End');
  await ui.page.keyboard.insertText('typed');
  await previewRewind();
  await ui.apply();
  expect(ui.read('open.txt')).toBe(`${ORIGINAL}typed`);
  await expect.poll(shown).toMatch(/^one[^]*typed/);

  await ui.page.locator('.editor-instance .view-lines').first().click();
  await ui.page.keyboard.press('Control+End');
  await ui.page.keyboard.insertText('-more');
  ui.write('mine.txt', 'mine\n');
  await previewRewind();
  await ui.preview.getByRole('checkbox', { name: /^Exact/ }).click();
  await expect.poll(() => ui.listed('Will be changed')).toEqual(['mine.txt', 'open.txt']);
  await ui.apply();
  expect(['open.txt', 'mine.txt'].map(ui.read)).toEqual([ORIGINAL, ORIGINAL]);
  await expect.poll(shown).not.toContain('typed');

  await undo();
  expect(['open.txt', 'mine.txt'].map(ui.read)).toEqual([`${ORIGINAL}typed-more`, 'mine\n']);
  await expect.poll(shown).toContain('typed-more');
});

test('a file that changes under the preview is planned again, not overwritten', async () => {
  await agentEdits('a.txt');
  await previewRewind();
  ui.write('a.txt', 'agent\ntwo\nthree\nfour\nlate\n');
  await button('Apply').click();
  await ui.preview.getByText(/^Merged/).waitFor();
  expect(ui.read('a.txt')).toBe('agent\ntwo\nthree\nfour\nlate\n');
  await ui.apply();
  expect(ui.read('a.txt')).toBe('one\ntwo\nthree\nfour\nlate\n');
});

test('a step that wrote 2,500 files is previewed and taken back', async () => {
  await ui.begin({ 'mine.txt': ORIGINAL });
  const start = ui.tree();
  await ui.turn('Generate', bash('for f in $(seq 2500); do echo $f > $f.txt; done'));
  await previewRewind();
  expect(await ui.preview.getByRole('heading', { level: 3 }).allTextContents()).toEqual([
    'Will be deleted (2,500)',
  ]);
  await ui.screenshot('preview-thousands');

  await ui.page.getByRole('button', { name: 'Show Other Files…' }).click();
  await ui.quickInput.getByRole('textbox').fill('2401');
  await ui.quickInput.getByText('2401–2500 of 2500').click();
  await ui.page.getByRole('tab', { name: /2401–2500 of 2500/ }).waitFor();
  await expect.poll(ui.multiDiffFiles).toContain('909.txt');
  await ui.apply();
  expect(ui.tree()).toEqual(start);
  await expect.poll(ui.multiDiffFiles).toEqual([]);
});
