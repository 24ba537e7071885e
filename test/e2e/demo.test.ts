import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { demoPlayer } from '../support/editor/demo.ts';
import { openEditor } from '../support/editor/index.ts';
import { workbench } from '../support/editor/workbench.ts';
import { tempFolder, walkTree } from '../support/tree.ts';

const SAMPLE = join(root, 'media/demo');

function copyOfSample() {
  const folder = join(tempFolder(), 'scorecard');
  cpSync(SAMPLE, folder, { recursive: true });
  return folder;
}

async function scratchFolderIn(page: Page) {
  await page.waitForURL(/folder=.*scorecard/);
  return new URL(page.url()).searchParams.get('folder');
}

const failingTests = (cwd: string) =>
  Number(/fail (\d+)/.exec(spawnSync('node', ['--test'], { cwd, encoding: 'utf8' }).stdout)[1]);

test('the demo goes wrong in a scratch folder, and goes on sensibly after each kind of rewind', async () => {
  await using editor = await openEditor({ folders: [] });
  const demo = demoPlayer(editor);
  await demo.press('Try the demo');
  const folder = await scratchFolderIn(editor.page);
  const card = () => readFileSync(join(folder, 'src/card.js'), 'utf8');
  const hasRounds = () => 'rounds/heath.json' in walkTree(folder);
  await editor.panel.getByText('Demo: scripted model').waitFor();
  await editor.screenshot('demo-welcome');

  await demo.runFirstTask();
  expect([hasRounds(), card().includes('<table>')]).toEqual([false, true]);
  await editor.screenshot('demo-gone-wrong');

  await demo.select('rm -r rounds');
  await demo.press('Rewind conversation only');
  await demo.show('Chat');
  await editor.send('Go on');
  await demo.allowUntil('is missing');

  await demo.select('Read src/card.js');
  await demo.press('Summarize from here');
  await demo.show('Chat');
  await editor.panel.getByText('Summary of what came after').click();
  await editor.panel.getByText('A scripted summary').waitFor();

  await editor.reload();
  await demo.select('rm -r rounds');
  await demo.press('Rewind code only');
  await demo.apply();
  expect([hasRounds(), card().includes('<table>')]).toEqual([true, false]);
  expect(card()).toContain('againstPar');
  await demo.show('Chat');
  await editor.send('And now?');
  await demo.allowUntil('That is as it should be');

  await demo.select('Run the demo task');
  await demo.press('Rewind code and conversation');
  await demo.apply();
  expect(Object.keys(walkTree(folder))).toEqual(Object.keys(walkTree(SAMPLE)));
  expect(card()).toBe(readFileSync(join(SAMPLE, 'src/card.js'), 'utf8'));
});

test("in `npm start`'s copy, the demo gets stuck, is stopped, keeps the lesson and finds the fix", async () => {
  const folder = copyOfSample();
  await using editor = await openEditor({ folders: [folder], env: { MULLIGAN_SAMPLE: folder } });
  const demo = demoPlayer(editor);
  await demo.press('Try the demo');
  await editor.panel.getByText('Demo: scripted model').waitFor();
  expect(failingTests(folder)).toBe(1);

  await editor.send('Fix the failing test');
  await demo.allowUntil(demo.preview);
  expect(failingTests(folder)).toBe(6);
  const lesson = demo.preview.getByRole('textbox', { name: 'Lesson for the agent' });
  await expect.poll(() => lesson.inputValue()).toContain('Leave those holes out');
  await editor.screenshot('demo-proposal');
  await demo.apply();
  expect(failingTests(folder)).toBe(1);

  await demo.show('Chat');
  await editor.send('Go on');
  await demo.allowUntil('one edit was enough');
  expect(failingTests(folder)).toBe(0);
  await editor.screenshot('demo-fixed');
});

test("the demo stays out of the user's folder, even one that looks like the sample", async () => {
  const folder = copyOfSample();
  const before = walkTree(folder);
  await using editor = await openEditor({ folders: [folder] });
  const [page] = await Promise.all([
    editor.page.context().waitForEvent('page'),
    editor.runCommand('Mulligan: Try the Demo'),
  ]);
  const scratch = await scratchFolderIn(page);
  await demoPlayer(workbench(page)).runFirstTask();

  expect(walkTree(scratch)).not.toHaveProperty(['rounds/heath.json']);
  expect(walkTree(folder)).toEqual(before);
  expect(await editor.panel.getByRole('heading', { name: 'Welcome to Mulligan' }).isVisible()).toBe(true);
});
