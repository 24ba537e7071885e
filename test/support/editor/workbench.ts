// What a person does in the editor's window.
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { root } from '../../../scripts/lib/places.mjs';

const THEMES = {
  dark: { label: 'Dark Modern', kind: 'vscode-dark' },
  light: { label: 'Light Modern', kind: 'vscode-light' },
  highContrast: { label: 'Dark High Contrast', kind: 'vscode-high-contrast' },
  highContrastLight: { label: 'Light High Contrast', kind: 'vscode-high-contrast-light' },
};

export function workbench(page: Page) {
  const webview = (index: number) =>
    page.locator('iframe.webview').nth(index).contentFrame().frameLocator('#active-frame');
  const panel = webview(0);
  const composer = panel
    .getByRole('textbox', { name: 'Message', exact: true })
    .or(panel.getByRole('combobox', { name: 'Message', exact: true }));
  const sideBar = page.locator('.part.sidebar');
  const activityIcon = page.locator('.part.activitybar').getByRole('tab', { name: /^Mulligan/ });
  const quickInput = page.locator('.quick-input-widget');

  const ready = () => activityIcon.waitFor({ timeout: 120_000 });

  async function showPanel() {
    if ((await activityIcon.getAttribute('aria-selected')) !== 'true') await activityIcon.click();
    await composer.waitFor({ timeout: 120_000 });
  }

  /** Types into the quick input and chooses the row. Commands and files are listed late, so it tries again. */
  async function quickPick(query: string, label: string) {
    const row = quickInput.locator('.monaco-list-row .label-name').filter({ hasText: label });
    const exact = row.and(page.getByText(label, { exact: true }));
    for (let attempt = 1; ; attempt++) {
      try {
        await page.locator('.command-center-center').click({ timeout: 10_000 });
        await quickInput.locator('input[type=text]').fill(query, { timeout: 10_000 });
        await row.first().waitFor({ timeout: 10_000 });
        await ((await exact.count()) > 0 ? exact : row).first().click({ timeout: 10_000 });
        return;
      } catch (error) {
        if (attempt === 4) throw new Error(`The editor does not offer "${label}".`, { cause: error });
        await page.keyboard.press('Escape');
      }
    }
  }

  return {
    /** The Mulligan view's document. */
    panel,
    /** The nth webview, in the order they were opened, such as the panel in an editor tab. */
    webview,
    composer,
    quickInput,
    notifications: page.locator('.notification-list-item'),
    ready,
    showPanel,

    /** Runs a command by its title in the palette, such as `Mulligan: New Session`. */
    runCommand: (title: string) => quickPick(`>${title}`, title),

    async openFile(name: string) {
      await quickPick(name, name.split('/').at(-1));
      await page.locator('.editor-instance .monaco-editor').first().waitFor();
    },

    async send(text: string) {
      await composer.fill(text);
      await composer.press('Enter');
    },

    /** Reloads the window, which restarts the extension host, and shows the panel again. */
    async reload() {
      await Promise.all([
        page.waitForEvent('load'),
        quickPick('>Developer: Reload Window', 'Developer: Reload Window'),
      ]);
      await ready();
      await showPanel();
    },

    async setTheme(theme: keyof typeof THEMES) {
      const { label, kind } = THEMES[theme];
      await quickPick('>Preferences: Color Theme', 'Preferences: Color Theme');
      await quickInput.getByPlaceholder(/Select Color Theme/).fill(label);
      await quickInput.locator('.label-name').getByText(label, { exact: true }).first().click();
      await panel.locator(`body[data-vscode-theme-kind="${kind}"]`).waitFor({ state: 'attached' });
    },

    async setPanelWidth(width: number) {
      const box = await sideBar.boundingBox();
      const y = box.y + 10;
      await page.mouse.move(box.x + box.width, y);
      await page.mouse.down();
      await page.mouse.move(box.x + width, y, { steps: 2 });
      await page.mouse.up();
      await page.mouse.move(0, 0);
    },

    /** Writes test-results/<name>.png, of the window or of the side bar alone, and returns its path. */
    async screenshot(name: string, part: 'window' | 'panel' = 'window') {
      const path = join(root, 'test-results', `${name}.png`);
      await page.screenshot({ path, clip: part === 'panel' ? await sideBar.boundingBox() : undefined });
      return path;
    },
  };
}
