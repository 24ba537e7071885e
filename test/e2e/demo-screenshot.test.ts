// The README's picture. scripts/screenshots.mjs copies it to docs/images.
import { expect, test } from 'vitest';
import { demoPlayer } from '../support/editor/demo.ts';
import { openEditor } from '../support/editor/index.ts';

test('the demo’s rm step shows the files that it deleted and the ways back', async () => {
  await using editor = await openEditor({
    folders: [],
    viewport: { width: 1360, height: 780 },
    scale: 1.5,
    settings: {
      'editor.minimap.enabled': false,
      'breadcrumbs.enabled': false,
      'editor.fontSize': 13,
      'editor.wordWrap': 'on',
    },
  });
  const demo = demoPlayer(editor);
  await demo.press('Try the demo');
  await editor.panel.getByText('Demo: scripted model').waitFor();
  await demo.runFirstTask();
  await editor.page.getByRole('heading', { name: 'Mulligan: Scorecard demo' }).waitFor();
  await demo.select('rm -r rounds');
  await editor.setPanelWidth(860);

  await editor.panel.getByRole('button', { name: 'rounds/heath.json, deleted' }).click();
  await expect
    .poll(() => editor.page.locator('.monaco-diff-editor').first().textContent())
    .toContain('strokes');
  await editor.panel.getByRole('button', { name: 'Rewind code and conversation' }).waitFor();
  await editor.panel.getByText('already works it out').evaluate((line) => line.scrollIntoView());
  await editor.page.mouse.move(0, 0);
  await editor.screenshot('readme-timeline');
});
