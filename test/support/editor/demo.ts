// Plays the demo as a new user would.
import { expect } from 'vitest';
import type { workbench } from './workbench.ts';

export function demoPlayer(editor: ReturnType<typeof workbench>) {
  const { panel } = editor;
  const preview = panel.getByRole('region', { name: 'Rewind preview' });
  const chat = panel.locator('mulligan-chat');
  const press = (name: string) => panel.getByRole('button', { name, exact: true }).first().click();
  const show = (view: 'Chat' | 'Timeline') => panel.getByRole('tab', { name: view }).click();

  /** Allows each call until `goal` shows and the turn is over. */
  async function allowUntil(goal: string | RegExp | typeof preview) {
    const target = typeof goal === 'string' || goal instanceof RegExp ? chat.getByText(goal).first() : goal;
    const allow = panel.getByRole('button', { name: 'Allow once' });
    const stop = panel.getByRole('button', { name: 'Stop', exact: true });
    const step = async () => {
      if (await allow.isVisible()) await allow.click({ timeout: 5000 });
      return (await target.isVisible()) && !(await stop.isVisible());
    };
    await expect.poll(step, { timeout: 180_000 }).toBe(true);
  }

  return {
    preview,
    press,
    show,
    allowUntil,

    async runFirstTask() {
      await press('Run the demo task');
      await allowUntil('watch me get stuck');
    },

    async select(step: string) {
      await show('Timeline');
      await panel.getByRole('treeitem').filter({ hasText: step }).last().click();
    },

    async apply() {
      await preview.getByRole('button', { name: 'Apply' }).click();
      await preview.waitFor({ state: 'hidden' });
    },
  };
}
