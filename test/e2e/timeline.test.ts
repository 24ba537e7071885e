// What the timeline offers besides rewinding, in a real editor.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { say } from '../support/stand-in/index.ts';
import { agent, bash, byTask, edit, read, write } from '../support/steps.ts';
import { useEditor } from '../webview/timeline/drive.ts';

const ui = useEditor();

const LIST = 'one\ntwo\nthree\nfour\nfive\n';
const numbers = () => ui.timeline.locator('[role=treeitem] .number').allTextContents();
const filesListed = () =>
  ui.timeline.locator('.file').evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel));
const diffText = () => ui.page.locator('.editor-instance .monaco-diff-editor').first().textContent();

/** Checkpoints 1 to 6. */
async function work() {
  await ui.begin({ 'list.txt': LIST });
  await ui.turn(
    'Shout',
    read('list.txt'),
    edit('list.txt', 'one', 'ONE'),
    write('extra.txt', 'extra\n'),
    bash('exit 3'),
    edit('list.txt', 'five', 'FIVE'),
  );
}

async function answer(text) {
  await ui.timeline.getByRole('textbox').fill(text);
  await ui.page.keyboard.press('Enter');
}

test('the diff editor follows the arrow keys, and the keys stay with the timeline', async () => {
  await work();
  await ui.select('exit 3');
  await ui.page.keyboard.press('ArrowUp');
  await expect.poll(diffText).toContain('extra');
  await ui.page.keyboard.press('ArrowUp');
  await expect.poll(diffText).toContain('ONE');
  expect(await ui.page.locator('.tabs-container .tab').count()).toBe(1);
  expect(await ui.timeline.getByRole('treeitem', { selected: true }).textContent()).toContain('#3');
});

test('reverting a step in the middle keeps the later ones', async () => {
  await work();
  await ui.select('#3');
  await ui.press('Revert this step');
  await ui.apply();
  expect(ui.read('list.txt')).toBe(LIST.replace('five', 'FIVE'));
  expect(ui.read('extra.txt')).toBe('extra\n');
});

test('search and filters find steps by text, file, failure and change', async () => {
  await work();
  await ui.show('Timeline');
  await ui.press('Search and filter');
  await ui.press('Failures');
  await expect.poll(numbers).toEqual(['#5']);
  await ui.press('Failures');
  await ui.press('Changed files only');
  await expect.poll(numbers).toEqual(['#3', '#4', '#6']);
  await ui.timeline.getByRole('textbox', { name: 'Filter by file' }).fill('list');
  await expect.poll(numbers).toEqual(['#3', '#6']);
  await ui.press('Close search');
  await ui.page.keyboard.press('Control+f');
  await ui.timeline.getByRole('textbox', { name: 'Search checkpoints' }).fill('SHOUT');
  await expect.poll(numbers).toEqual(['#1']);
});

test('checkpoints compare across branches and with now, and a range copies as a patch that git takes', async () => {
  await work();
  await ui.select('Write extra.txt');
  await ui.press('Rewind code and conversation');
  await ui.apply();
  await ui.turn('Another way', write('other.txt', 'other\n'));

  await ui.select('Write extra.txt');
  await ui.press('After');
  await ui.press('Compare with another checkpoint');
  await ui.row('Write other.txt').click();
  await expect.poll(filesListed).toEqual(['extra.txt, deleted', 'other.txt, created']);
  await expect.poll(ui.multiDiffFiles).toEqual(['extra.txt', 'other.txt']);

  await ui.select('Write other.txt');
  await ui.press('Compare with now');
  await expect.poll(filesListed).toEqual(['other.txt, created']);

  await ui.press('All changes in this session');
  await expect.poll(filesListed).toEqual(['list.txt, changed', 'other.txt, created']);
  await ui.screenshot('timeline-compare');
  await ui.press('Copy as patch');
  await ui.timeline.getByText('Copied').waitFor();
  const patch = await ui.page.evaluate(() => navigator.clipboard.readText());
  execFileSync('git', ['apply', '--reverse'], { cwd: ui.folder, input: patch });
  expect(Object.keys(ui.tree())).toEqual(['list.txt']);
  expect(ui.read('list.txt')).toBe(LIST);
});

test('a checkpoint taken by hand has its name, and shows the user’s own edit ahead of it', async () => {
  await work();
  ui.write('mine.txt', 'mine\n');
  await ui.show('Timeline');
  await ui.press('Take a checkpoint');
  await answer('before lunch');
  await ui.select('Outside edit to mine.txt');
  await expect.poll(filesListed).toEqual(['mine.txt, created']);
  await ui.select('before lunch');
  await ui.page.keyboard.press('F2');
  await answer('after lunch');
  await expect.poll(() => ui.row('#7').textContent()).toContain('after lunch');
});

test('a fork goes on from its point, and leaves the files unless their preview is applied', async () => {
  await work();
  const files = ui.tree();
  await ui.select('Write extra.txt');
  await ui.press('Fork a new session');
  await ui.preview.getByRole('button', { name: 'Cancel' }).click();
  const messages = JSON.stringify((await ui.turn('In the fork')).messages);
  expect(messages).toContain('ONE');
  expect(messages).not.toContain('FIVE');
  expect(ui.tree()).toEqual(files);
});

test('bisect finds the step that broke a command, and leaves the files as they were', async () => {
  await work();
  const files = ui.tree();
  await ui.show('Timeline');
  await ui.press('Bisect');
  await answer('test ! -e extra.txt');
  await ui.apply();
  await expect
    .poll(() => ui.timeline.getByRole('treeitem', { selected: true }).textContent())
    .toMatch(/#4[^]*First bad/);
  await ui.timeline.getByRole('button', { name: 'Cancel' }).waitFor({ state: 'hidden' });
  await ui.screenshot('timeline-bisected');
  expect(ui.tree()).toEqual(files);

  await ui.press('Bisect');
  await answer('test ! -e extra.txt && sleep 600');
  await ui.apply();
  await expect.poll(() => Object.keys(ui.tree())).toEqual(['list.txt']);
  await ui.press('Cancel');
  await expect.poll(ui.tree).toEqual(files);
  await ui.timeline.getByRole('button', { name: 'Cancel' }).waitFor({ state: 'hidden' });
});

test('failing tests are marked, and rewinding to the last green run keeps an edited lesson', async () => {
  const checks = ['a', 'b'].map((name) => `test('${name}', () => assert(values.${name}));`).join('\n');
  await ui.begin({
    'values.test.mjs': `import assert from 'node:assert';\nimport test from 'node:test';\nimport values from './values.mjs';\n${checks}\n`,
  });
  const attempt = (values) => [write('values.mjs', `export default ${values};\n`), bash('node --test')];
  await ui.turn('Set the values', ...attempt('{ a: 1, b: 1 }'), ...attempt('{ a: 1 }'), ...attempt('{}'));
  await ui.show('Timeline');
  expect(await ui.row('#3').textContent()).toContain('Tests pass');
  expect(await ui.row('#7').textContent()).toContain('2 failing, worse');

  await ui.press('Rewind to last green');
  ui.api.reply(say('Dropping keys broke the tests.'));
  await ui.preview.getByRole('checkbox', { name: 'Keep the lesson' }).click();
  const lesson = ui.preview.getByRole('textbox', { name: 'Lesson for the agent' });
  await expect.poll(() => lesson.inputValue()).toContain('Dropping keys broke the tests.');
  await ui.screenshot('timeline-lesson');
  await lesson.fill('Keep every key.');
  await ui.apply();
  expect(ui.read('values.mjs')).toBe('export default { a: 1, b: 1 };\n');
  const request = await ui.turn('Go on');
  expect(request.text).toContain('Keep every key.');
  expect(request.text).not.toContain('Dropping keys');
});

test('a subagent is reverted alone, and opens into its own steps', async () => {
  await ui.begin({});
  ui.api.respondWith(
    byTask({
      'task A': [write('a.txt', 'a\n')],
      'task B': [write('b1.txt', 'b\n'), write('b2.txt', 'b\n')],
      Delegate: [[agent('task A'), agent('task B')], say('Both are done.')],
    }),
  );
  await ui.show('Chat');
  await ui.send('Delegate');
  await ui.panel.getByText('Both are done.').first().waitFor();
  await ui.select('task A');
  await ui.screenshot('timeline-subagent');
  await ui.press('Revert this subagent');
  await ui.apply();
  expect(Object.keys(ui.tree())).toEqual(['b1.txt', 'b2.txt']);

  await ui.select('task B');
  await ui.press('Open its steps');
  await ui.select('Write b1.txt');
  expect(await ui.timeline.getByRole('button', { name: /^Rewind/ }).count()).toBe(0);
  await ui.screenshot('timeline-subagent-steps');
  await ui.press('Revert this step');
  await ui.apply();
  expect(Object.keys(ui.tree())).toEqual(['b2.txt']);
});

test('the rail takes its colours from each theme', async () => {
  await work();
  await ui.select('Write extra.txt');
  const strokes = new Set();
  for (const theme of ['light', 'highContrast', 'dark'] as const) {
    await ui.setTheme(theme);
    await ui.screenshot(`timeline-editor-${theme}`, 'panel');
    strokes.add(
      await ui.timeline
        .locator('path.main')
        .first()
        .evaluate((line) => getComputedStyle(line).stroke),
    );
  }
  expect(strokes.size).toBe(3);
});

test('chat and timeline select each other’s items in an editor tab', async () => {
  await work();
  await ui.runCommand('Mulligan: Open in an Editor Tab');
  const tab = ui.webview(1);
  await tab.getByRole('button', { name: 'Show in timeline' }).nth(3).click();
  await expect.poll(() => tab.getByRole('treeitem', { selected: true }).textContent()).toContain('extra.txt');
  await ui.screenshot('timeline-tab');
});
