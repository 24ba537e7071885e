// The rewind preview in a browser, with the test as its host.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { openPanel, panelState, type TestPanel, THEMES } from '../support/panel/index.ts';
import { file, preview, SAMPLE_PREVIEW } from '../webview/timeline/samples.ts';

let panel: TestPanel;
beforeAll(async () => void (panel = await openPanel()));
afterAll(() => panel.close());
afterEach(() => expect(panel.problems).toEqual([]));

const view = () => panel.page.getByRole('region', { name: 'Rewind preview' });
const button = (name) => view().getByRole('button', { name, exact: true });
const tick = (name) => view().getByRole('checkbox', { name, exact: true });
const plan = (next) => panel.update({ type: 'preview', preview: next });

async function show(first, options = {}) {
  await panel.load({ state: panelState({ preview: first }), height: 800, ...options });
}

test('an unsettled conflict blocks Apply until a version is chosen', async () => {
  await show(SAMPLE_PREVIEW);
  expect(await button('Apply').isDisabled()).toBe(true);
  await button('Keep as it is').click();
  await expect
    .poll(() => panel.calls('chooseFiles'))
    .toEqual([{ paths: ['/project/src/tax.ts'], choice: 'keep' }]);
  await plan({
    ...SAMPLE_PREVIEW,
    files: SAMPLE_PREVIEW.files.with(0, { ...SAMPLE_PREVIEW.files[0], choice: 'keep' }),
  });
  expect(await view().getByRole('status').textContent()).toContain('2 to change · 1 to create · 1 to delete');
  await button('Apply').click();
  await expect.poll(() => panel.calls('applyPreview')).toEqual([{ id: 'plan' }]);
});

test('a worktree’s changes are not called a checkpoint’s', async () => {
  const files = [file('a', { status: 'merged', canTake: true, by: '' })];
  await show(preview({ title: 'Bring in the changes', request: undefined, incoming: true, files }));
  expect(await button('Take the worktree’s version').isVisible()).toBe(true);
  expect(await view().getByRole('listitem').innerText()).not.toMatch(/checkpoint|Changed by/);
});

test('a tick is sent to the host, and a tick that the host sets is not sent back', async () => {
  await show(preview({ files: [file('a'), file('b')] }));
  await tick('a').click();
  await plan(preview({ files: [file('a', { choice: 'keep' }), file('b')] }));
  await tick('All: Will be changed').press('Space');
  await plan(preview({ files: [file('a'), file('b')] }));
  await plan(preview({ files: [file('a', { choice: 'keep' }), file('b', { choice: 'keep' })] }));
  expect(panel.calls('chooseFiles')).toEqual([
    { paths: ['/project/a'], choice: 'keep' },
    { paths: ['/project/a'], choice: 'apply' },
  ]);
  expect(await tick('b').isChecked()).toBe(false);
});

test('thousands of files are drawn a page at a time, and can be filtered and unticked together', async () => {
  await show(preview({ files: Array.from({ length: 5000 }, (_, index) => file(`src/file-${index}.ts`)) }));
  expect(await view().getByRole('listitem').count()).toBe(100);
  await panel.screenshot('preview-many');
  await view()
    .getByRole('button', { name: /^Show more/ })
    .click();
  expect(await view().getByRole('listitem').count()).toBe(200);
  await view().getByRole('textbox', { name: 'Filter files' }).fill('FILE-499');
  expect(await view().getByRole('listitem').count()).toBe(11);
  await tick('All: Will be changed').click();
  await expect.poll(() => panel.calls('chooseFiles')[0]?.paths).toHaveLength(11);
});

test('the edited lesson outlasts a new plan and a stray Escape, and is what is applied', async () => {
  await show(preview());
  await tick('Keep the lesson').click();
  const request = { ...preview().request, lesson: true };
  await expect.poll(() => panel.calls('rewind')).toEqual([request]);
  await plan(preview({ id: 'second', request, lesson: 'A draft' }));
  const lesson = view().getByRole('textbox', { name: 'Lesson for the agent' });
  expect(await lesson.inputValue()).toBe('A draft');
  await lesson.fill('Leave tax.ts alone.');
  await lesson.press('Escape');
  await plan(preview({ id: 'third', request, lesson: 'Another draft' }));
  await button('Apply').click();
  await expect
    .poll(() => panel.calls('applyPreview'))
    .toEqual([{ id: 'third', lesson: 'Leave tax.ts alone.' }]);
  expect(panel.calls('cancelPreview')).toEqual([]);
});

test('Apply waits for a new plan, and a switch goes back if its plan fails', async () => {
  const planning = Promise.withResolvers();
  await show(preview(), { answers: { rewind: () => planning.promise } });
  await tick(/^Exact/).click();
  await expect.poll(() => button('Apply').isDisabled()).toBe(true);
  planning.reject(new Error('The scan failed.'));
  await expect.poll(() => tick(/^Exact/).isChecked()).toBe(false);
  expect(panel.calls('rewind')).toHaveLength(1);
});

test('a proposal that arrives while the user types is not applied by their keys', async () => {
  await show(null);
  await panel.composer.fill('wait');
  await plan(preview({ proposedBecause: 'The tests keep getting worse.' }));
  await view().getByText('The tests keep getting worse.').waitFor();
  for (const key of ['Space', 'Enter', 'Escape']) await panel.page.keyboard.press(key);
  await expect.poll(() => panel.calls('cancelPreview')).toHaveLength(1);
  expect(panel.calls('applyPreview')).toEqual([]);
});

test.each([...THEMES.map((theme) => [theme, 260]), ['dark', 1400]])(
  'is accessible in the %s theme at %i px',
  async (theme, width) => {
    await show(SAMPLE_PREVIEW, { theme, width });
    await panel.screenshot(`preview-${theme}-${width}`);
    expect(await panel.violations()).toEqual([]);
    await plan(
      preview({ lesson: 'Goal: add discount codes.', proposedBecause: 'The tests keep getting worse.' }),
    );
    await panel.screenshot(`preview-${theme}-${width}-lesson`);
    expect(await panel.violations()).toEqual([]);
  },
);

test('Escape in the filter clears it, and does not cancel the preview', async () => {
  await show(preview({ files: Array.from({ length: 30 }, (_, index) => file(`file${index}`)) }));
  const filter = view().getByRole('textbox', { name: 'Filter files' });
  await filter.fill('file29');
  await view().getByText('1 of 30 shown').waitFor();
  await filter.press('Escape');
  await expect.poll(() => view().getByRole('listitem').count()).toBe(30);
  expect(panel.calls('cancelPreview')).toEqual([]);
});

test('Escape does not throw away a conflict that was settled by hand', async () => {
  await show(preview({ files: [file('a', { status: 'conflict', choice: 'edited', canEdit: true })] }));
  await button('Edit').press('Escape');
  await panel.settle();
  expect(panel.calls('cancelPreview')).toEqual([]);
});
