// Going back from the keyboard: /rewind, Esc Esc and the four forms of /rollback.
import { beforeEach, expect, test } from 'vitest';
import { bash, write } from '../support/steps.ts';
import { useEditor } from '../webview/timeline/drive.ts';

const ui = useEditor();

// Checkpoints: 1 the prompt, 2 the Write, 3 the rm, 4 the second Write.
beforeEach(async () => {
  await ui.begin({ 'old notes.txt': 'kept for years\n', 'spare.txt': 'spare\n' });
  await ui.turn(
    'Tidy up',
    write('first.txt', 'one\n'),
    bash('rm "old notes.txt" spare.txt'),
    write('second.txt', 'two\n'),
  );
});

const timelineIsShown = () => ui.panel.getByRole('tab', { name: 'Timeline' }).getAttribute('aria-selected');
const names = () => Object.keys(ui.tree());

test('/rewind opens the timeline', async () => {
  await ui.send('/rewind');
  await expect.poll(timelineIsShown).toBe('true');
  expect(await ui.row('second.txt').isVisible()).toBe(true);
});

test('Esc Esc opens the timeline and keeps the draft', async () => {
  await ui.composer.fill('half a thought');
  await ui.page.keyboard.press('Escape');
  await ui.page.keyboard.press('Escape');
  await expect.poll(timelineIsShown).toBe('true');
  await ui.show('Chat');
  expect(await ui.composer.inputValue()).toBe('half a thought');
});

test('/rollback lists the checkpoints without asking the model', async () => {
  const requests = ui.api.requests.length;
  await ui.send('/rollback');
  await expect
    .poll(() => ui.panel.getByRole('row').allInnerTexts())
    .toEqual(
      [/#/, /^1\s+Tidy up/, /^2\s.*first\.txt\s+\+1/, /^3\s.*rm .*−2/, /^4\s.*second\.txt/].map((row) =>
        expect.stringMatching(row),
      ),
    );
  await ui.screenshot('rollback-list', 'panel');
  expect(ui.api.requests).toHaveLength(requests);
});

test('/rollback N previews, then rewinds code and conversation', async () => {
  await ui.send('/rollback 2');
  expect(await ui.listed('Will be created')).toEqual(['old notes.txt', 'spare.txt']);
  expect(names()).toEqual(['first.txt', 'second.txt']);
  await ui.apply();
  expect(names()).toEqual(['first.txt', 'old notes.txt', 'spare.txt']);
  expect(JSON.stringify((await ui.turn('Go on')).messages)).not.toContain('second.txt');
});

test('/rollback diff N shows what has changed since, and changes nothing', async () => {
  await ui.send('/rollback diff 2');
  await expect.poll(ui.multiDiffFiles).toEqual(['old notes.txt', 'second.txt', 'spare.txt']);
  expect(names()).toEqual(['first.txt', 'second.txt']);
});

test('/rollback N <file> restores that file alone', async () => {
  await ui.send('/rollback 2 old notes.txt');
  expect(await ui.listed('Will be created')).toEqual(['old notes.txt']);
  await ui.apply();
  expect(names()).toEqual(['first.txt', 'old notes.txt', 'second.txt']);
  expect(ui.read('old notes.txt')).toBe('kept for years\n');
});
