import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openEditor } from '../support/editor/index.ts';
import { call, say, startStandIn } from '../support/stand-in/index.ts';

/** Makes the editor accept zh-cn. It translates nothing, so the editor's own words stay English. */
function registerLanguagePack(profile) {
  const vscode = join(profile, 'empty.i18n.json');
  writeFileSync(vscode, JSON.stringify({ contents: {} }));
  const extensions = [{ extensionIdentifier: { id: 'test.language-pack' }, version: '1.0.0' }];
  const pack = { hash: 'empty', extensions, translations: { vscode } };
  writeFileSync(join(profile, 'languagepacks.json'), JSON.stringify({ 'zh-cn': pack }));
}

test('the panel, the commands and the messages are in Simplified Chinese', async ({ onTestFinished }) => {
  const api = await startStandIn();
  onTestFinished(() => api.close());
  const editor = await openEditor({
    files: { '说明.txt': '你好\n' },
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
    locale: 'zh-cn',
    showPanel: false,
  });
  onTestFinished(() => editor.close());
  const { page, panel } = editor;
  registerLanguagePack(editor.profile);
  await page.reload();
  await editor.ready();
  await editor.runCommand('Mulligan: 聚焦消息输入框');
  expect(await panel.locator('html').getAttribute('lang')).toBe('zh-cn');

  api.reply(call('Bash', { command: 'rm 说明.txt' }), say('删掉了。'));
  await panel.getByLabel('消息', { exact: true }).fill('删除说明文件');
  await page.keyboard.press('Enter');
  await page.getByText('Mulligan 等待你的回答').waitFor();
  await editor.screenshot('editor-chinese-approval');
  await panel.getByRole('button', { name: '允许一次' }).click();
  await panel.getByText('删掉了。').waitFor();

  await editor.runCommand('Mulligan: 显示时间线');
  await editor.runCommand('Mulligan: 回退…');
  await editor.quickInput.getByText('rm 说明.txt').click();
  await editor.quickInput.getByText('回退代码和对话').click();
  await page.locator('.monaco-dialog-box').getByText('将代码和对话回退到步骤 2 之前').waitFor();
  await editor.screenshot('editor-chinese-preview');
});
