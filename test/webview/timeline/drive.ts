// Works the timeline and the preview in a real editor, with a scripted model behind it.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { openEditor } from '../../support/editor/index.ts';
import { say, startStandIn } from '../../support/stand-in/index.ts';
import { walkTree } from '../../support/walk.ts';

/** One editor for all tests of the file. A test fails if the API would have refused one of its requests. */
export function useEditor() {
  const ui = {} as Awaited<ReturnType<typeof openDriver>>;
  beforeAll(async () => void Object.assign(ui, await openDriver()));
  afterAll(() => ui.close?.());
  afterEach(async ({ task }) => {
    if (task.result.state === 'fail') await ui.screenshot(`failed ${task.name}`);
    expect(ui.api.rejections.splice(0)).toEqual([]);
  });
  return ui;
}

async function openDriver() {
  const api = await startStandIn();
  const editor = await openEditor({
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
    settings: { 'mulligan.permissionMode': 'bypassPermissions' },
  });
  const { panel, page, folder } = editor;
  const timeline = panel.locator('mulligan-timeline');
  const preview = panel.getByRole('region', { name: 'Rewind preview' });
  const at = (name: string) => path.join(folder, name);
  const show = (view: 'Chat' | 'Timeline') => panel.getByRole('tab', { name: view }).click();
  /** The newest row with this text. */
  const row = (text: string | RegExp) => timeline.getByRole('treeitem').filter({ hasText: text }).last();
  let turns = 0;

  function write(name: string, contents: string | Uint8Array) {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), contents);
  }

  async function select(text: string | RegExp) {
    await show('Timeline');
    await row(text).click();
  }

  async function press(name: string) {
    const button = timeline.getByRole('button', { name, exact: true });
    if ((await button.count()) === 0) await timeline.getByRole('button', { name: 'More actions' }).click();
    await button.click();
  }

  return {
    ...editor,
    api,
    timeline,
    preview,
    show,
    row,
    select,
    press,
    write,
    read: (name: string) => fs.readFileSync(at(name), 'utf8'),
    tree: () => walkTree(folder),
    multiDiffFiles: async () =>
      (
        await page
          .locator(' .multiDiffEntry')
          .locator('.title.modified .label-name')
          .filter({ visible: true })
          .allTextContents()
      ).toSorted(),

    /** A new session in a folder that holds only these files. */
    async begin(files: Record<string, string | Uint8Array>) {
      api.clear();
      if (await preview.isVisible()) await preview.getByRole('button', { name: 'Cancel' }).click();
      if (await page.locator('.tabs-container .tab').count())
        await editor.runCommand('View: Close All Editors');
      await panel.getByRole('button', { name: 'New session', exact: true }).click();
      for (const name of fs.readdirSync(folder)) fs.rmSync(at(name), { recursive: true });
      for (const [name, contents] of Object.entries(files)) write(name, contents);
    },

    /** Sends a prompt, lets the model take these steps, and gives the request that the prompt made. */
    async turn(prompt: string, ...steps) {
      const first = api.requests.length;
      const end = `End of turn ${++turns}.`;
      api.reply(...steps, say(end));
      await show('Chat');
      await editor.send(prompt);
      await panel.locator('mulligan-chat').getByText(end).first().waitFor({ state: 'attached' });
      await expect.poll(() => timeline.locator('#now').textContent()).not.toContain('Working');
      return api.requests[first];
    },

    async apply() {
      await preview.getByRole('button', { name: 'Apply' }).click();
      await preview.waitFor({ state: 'hidden' });
    },

    /** The names that the preview lists under this heading. */
    async listed(group: string) {
      await preview.waitFor();
      const files = preview.getByRole('region', { name: group }).locator('.file');
      return (await files.evaluateAll((all) => all.map(({ title }) => title.split('\n')[0]))).toSorted();
    },

    async close() {
      await editor.close();
      await api.close();
    },
  };
}
