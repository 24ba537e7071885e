// The workspace is opened through a link, as /tmp is on macOS, and saving would reformat a file.
import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { openEditor } from '../support/editor/index.ts';
import { call, say, startStandIn } from '../support/stand-in/index.ts';

const scratch = mkdtempSync(join(homedir(), 'files-'));
const root = join(scratch, 'real');
const LIST = Array.from({ length: 20 }, (_, index) => `line ${index + 1}\n`).join('');
const FILES = {
  'hidden.txt': 'one  \ntwo',
  'typing.txt': '',
  'config.json': '{ "old": , "a": 1 }\n',
  'list.txt': LIST,
  'both.txt': 'base\n',
  'wide.txt': Buffer.from('\uFEFF宽字符 before\r\n', 'utf16le'),
  'unwatched.txt': 'stale\n',
  'doomed.txt': 'still here\n',
};
let api, editor, page, panel;

beforeAll(async () => {
  mkdirSync(root);
  symlinkSync(root, join(scratch, 'link'));
  for (const [name, content] of Object.entries(FILES)) writeFileSync(join(root, name), content);
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], { cwd: root });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'Start');
  api = await startStandIn();
  editor = await openEditor({
    folders: [join(scratch, 'link')],
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
    settings: {
      'mulligan.permissionMode': 'bypassPermissions',
      'editor.formatOnSave': true,
      'files.trimTrailingWhitespace': true,
      'files.insertFinalNewline': true,
      'files.watcherExclude': { '**/unwatched.txt': true },
      'git.autorefresh': false,
      'git.openRepositoryInParentFolders': 'always',
    },
  });
  ({ page, panel } = editor);
});

afterEach(async ({ task }) => {
  if (task.result.state === 'fail') {
    await editor.screenshot(`failed-${task.name.slice(0, 40)}`);
    await page.keyboard.press('Escape');
  }
  expect(api.rejections).toEqual([]);
});

afterAll(() => Promise.all([editor?.close(), api?.close()]));

const disk = (name) => readFileSync(join(root, name), 'utf8');
const read = (name) => call('Read', { file_path: join(root, name) });
const edit = (name, old_string, new_string) =>
  call('Edit', { file_path: join(root, name), old_string, new_string });
const tab = (name) => page.locator('.tabs-container .tab', { hasText: name });
const shown = (text) => page.locator('.editor-instance .view-line', { hasText: text }).first();
const dialog = () => page.locator('.monaco-dialog-box');
const press = (name) => dialog().getByRole('button', { name, exact: true }).click();
const pick = (text) => editor.quickInput.locator('.monaco-list-row', { hasText: text }).first().click();

async function notified(text) {
  await editor.notifications.filter({ hasText: text }).waitFor();
  // VS Code shows only three toasts in 800 ms, and a test can be faster than that.
  await page.waitForTimeout(1000);
}

async function turn(prompt, ...steps) {
  const answer = `Finished: ${prompt}`;
  api.reply(...steps, say(answer));
  await editor.runCommand('Mulligan: Focus on the Message Box');
  await editor.send(prompt);
  await panel.getByText(answer).waitFor();
}

async function rewindTo(node, mode = 'Rewind code only') {
  await editor.runCommand('Mulligan: Rewind…');
  await pick(node);
  await pick(mode);
}

test('there is nothing to rewind in a new session', async () => {
  await editor.runCommand('Mulligan: Rewind…');
  await notified('no checkpoints yet');
});

test('an edit keeps unsaved text in a hidden editor, runs no formatter and leaves the keyboard alone', async () => {
  await editor.openFile('hidden.txt');
  await page.keyboard.type('typed ');
  await editor.openFile('typing.txt');
  const typing = Promise.withResolvers();
  const done = turn('Edit the hidden file', read('hidden.txt'), () =>
    typing.promise.then(() => edit('hidden.txt', 'two', 'TWO')),
  );
  await expect.poll(() => api.requests.length).toBe(2);
  await page.locator('.editor-instance .view-lines').click();
  await page.keyboard.type('before ');
  typing.resolve();
  await done;
  await page.keyboard.type('after');

  await shown('before after').waitFor();
  expect(disk('hidden.txt')).toBe('typed one  \nTWO');
  expect(disk('typing.txt')).toBe('');
  expect(await page.locator('.tab.dirty').allTextContents()).toEqual([expect.stringContaining('typing.txt')]);
  await editor.runCommand('File: Revert File');
  await tab('hidden.txt').click();
  await shown('TWO').waitFor();
});

test('unsaved text survives a rewind', async () => {
  await page.keyboard.press('Control+Home');
  await page.keyboard.type('unsaved\n');
  await rewindTo('Edit hidden.txt');
  await press('Apply');
  await expect.poll(() => disk('hidden.txt')).toBe('unsaved\ntyped one  \ntwo');
  await shown(/^two$/).waitFor();
  await expect.poll(() => page.locator('.tab.dirty').count()).toBe(0);
});

test("an edit shows in an open file that the editor's watcher skips", async () => {
  await editor.openFile('unwatched.txt');
  await turn('Refresh it', read('unwatched.txt'), edit('unwatched.txt', 'stale', 'fresh'));
  await shown('fresh').waitFor();
});

test('the model hears of the problem that its edit made, and not of an old one', async () => {
  await editor.openFile('config.json');
  await page.locator('.squiggly-error').waitFor();
  await turn('Break it', read('config.json'), edit('config.json', '"a": 1', '"a": 1, "a": 2'));
  expect(api.requests.at(-1).lastText).toContain('Duplicate object key');
  expect(api.requests.at(-1).lastText).not.toContain('Value expected');
});

test('unreviewed hunks are marked in the editor, and each can be kept or undone', async () => {
  await editor.openFile('list.txt');
  await turn(
    'Change the list',
    read('list.txt'),
    edit('list.txt', 'line 2\n', 'second\n'),
    edit('list.txt', 'line 9\n', ''),
    edit('list.txt', 'line 18\n', 'eighteenth\n'),
  );
  const lens = (name) => page.locator('.codelens-decoration a', { hasText: name });
  await expect.poll(() => lens('Keep').count()).toBe(3);
  await shown('second').hover({ position: { x: 20, y: 8 } });
  await page.locator('.monaco-hover', { hasText: 'line 2' }).waitFor();
  await editor.screenshot('editor-review-marks');

  await shown('second').click();
  await editor.runCommand('Mulligan: Keep the Change at the Cursor');
  await expect.poll(() => lens('Keep').count()).toBe(2);
  await page.locator('.codelens-decoration').first().locator('a', { hasText: 'Undo' }).click();
  await expect.poll(() => lens('Keep').count()).toBe(1);
  expect(disk('list.txt')).toBe(LIST.replace('line 2\n', 'second\n').replace('line 18', 'eighteenth'));
});

test('a line names its step and prompt, and leads to the timeline', async () => {
  await shown('eighteenth').click();
  await editor.runCommand('Mulligan: Show Which Step Wrote This Line');
  await editor.quickInput.getByPlaceholder('For the prompt: Change the list').waitFor();
  await editor.screenshot('editor-blame');
  await pick('Show in Timeline');
  await panel.getByRole('tab', { name: 'Timeline', selected: true }).waitFor();

  await shown(/^line\s1$/).click();
  await editor.runCommand('Mulligan: Show Which Step Wrote This Line');
  await notified('Line 1 is older');
});

test("a file's history shows each change, and one hunk can be restored from its diff", async () => {
  await editor.runCommand('Mulligan: Show Checkpoints of This File');
  const rows = editor.quickInput.locator('.monaco-list-row');
  await editor.quickInput.getByText('History of list.txt').waitFor();
  await expect.poll(() => rows.count()).toBe(4);
  for (let step = 0; step < 3; step++) await page.keyboard.press('ArrowDown');
  const changed = page.locator('.monaco-diff-editor .editor.modified .view-line', { hasText: 'second' });
  await page.locator('.monaco-diff-editor .view-line', { hasText: /^line\s2$/ }).waitFor();
  await editor.screenshot('editor-file-history');
  await page.keyboard.press('Escape');

  await changed.click();
  await page.getByRole('button', { name: 'Restore the Change at the Cursor' }).click();
  await press('Apply');
  await expect.poll(() => disk('list.txt')).toBe(LIST.replace('line 18', 'eighteenth'));
});

test('a stored UTF-16 file reads as text in the diff of all changes', async () => {
  await turn('Edit the wide file', read('wide.txt'), edit('wide.txt', 'before', 'after'));
  await editor.runCommand('Mulligan: Show All Changes in This Session');
  await shown(/宽字符\sbefore/).waitFor();
  await editor.screenshot('editor-all-changes');
  await editor.runCommand('View: Close All Editors');
});

test("a conflict is the user's choice, and Cancel writes nothing", async () => {
  await turn(
    'Change both',
    call('Bash', { command: 'echo agent > both.txt', description: 'Rewrite both.txt' }),
  );
  writeFileSync(join(root, 'both.txt'), 'user\n');
  await rewindTo('both.txt');
  await dialog().getByText('conflict').waitFor();
  await editor.screenshot('editor-conflict-dialog');
  await press("Take the Checkpoint's Version");
  await dialog().getByText('both.txt: change').waitFor();
  await press('Cancel');
  await tab('Rewind').waitFor({ state: 'detached' });
  expect(disk('both.txt')).toBe('user\n');
});

test('bisect names the step that broke a command', async () => {
  await editor.runCommand('Mulligan: New Session');
  await turn(
    'Clean up',
    call('Bash', { command: 'touch a.tmp' }),
    call('Bash', { command: 'rm doomed.txt' }),
    call('Bash', { command: 'touch b.tmp' }),
  );
  await editor.runCommand('Mulligan: Bisect: Find the Step That Broke a Command…');
  await editor.quickInput.getByPlaceholder('npm test').fill('test -f doomed.txt');
  await page.keyboard.press('Enter');
  await press('Apply');
  await panel.getByText(/first fails at .*rm doomed\.txt/).waitFor({ state: 'attached' });
  expect(existsSync(join(root, 'b.tmp'))).toBe(true);
});

test('a session goes out to a file and comes back in', async () => {
  const file = join(scratch, 'moved.mulligan');
  const answerDialog = async (title) => {
    await editor.quickInput.locator('.quick-input-title', { hasText: title }).waitFor();
    await editor.quickInput.locator('.monaco-list-row').first().waitFor();
    await editor.quickInput.locator('input[type=text]').fill(file);
    await editor.quickInput.locator('.monaco-list-row', { hasText: 'real' }).waitFor();
    await page.keyboard.press('Enter');
  };
  await editor.runCommand('Mulligan: Export Session…');
  await answerDialog('Export Session');
  await notified('has been exported');
  await editor.runCommand('Mulligan: New Session');
  await panel.getByText('Finished: Clean up').waitFor({ state: 'detached' });
  await editor.runCommand('Mulligan: Import Session…');
  await answerDialog('Import Session');
  await panel.getByText('Finished: Clean up').waitFor();
});

test('with no panel, the palette takes a checkpoint, rewinds and undoes, and Source Control follows', async () => {
  await editor.runCommand('Mulligan: New Session');
  await turn('Remove it', call('Bash', { command: 'rm typing.txt' }));
  await page.getByRole('tab', { name: /^Source Control/ }).click();
  await Promise.all([page.waitForEvent('load'), editor.runCommand('Developer: Reload Window')]);
  await editor.ready();
  const deleted = page.locator('.scm-view .monaco-list-row', { hasText: 'typing.txt' });
  await deleted.waitFor();

  await editor.runCommand('Mulligan: Take a Checkpoint…');
  await editor.quickInput.getByText('A name is optional').waitFor();
  await page.keyboard.type('Before the rescue\n');
  await notified('has been taken');
  await editor.runCommand('Mulligan: Rewind…');
  await editor.quickInput.getByText('Before the rescue').waitFor();
  await editor.screenshot('editor-rewind-pick');
  await pick('rm typing.txt');
  await pick('Rewind code and conversation');
  for (const outcome of ['No file changes', 'typing.txt: create']) {
    await press('Review Files…');
    await pick('typing.txt');
    await editor.quickInput.getByRole('button', { name: 'OK' }).click();
    await dialog().getByText(outcome).waitFor();
  }
  await editor.screenshot('editor-rewind-dialog');
  await press('Apply');
  await notified('Rewound to');
  await deleted.waitFor({ state: 'detached' });
  expect(disk('typing.txt')).toBe('');

  await editor.runCommand('Mulligan: Undo Rewind');
  await press('Apply');
  await notified('Undid rewind');
  await deleted.waitFor();
  expect(existsSync(join(root, 'typing.txt'))).toBe(false);
  expect(await page.locator('iframe.webview').count()).toBe(0);
});

test("a project's storage can be inspected, verified, pruned and cleared", async () => {
  const before = disk('both.txt');
  await editor.runCommand('Mulligan: Show Checkpoint Storage');
  await editor.quickInput.getByText(/checkpoints: [1-9]/).waitFor();
  await editor.screenshot('editor-storage');
  await pick('real');
  await pick('Verify');
  await notified('No damage found');

  await editor.runCommand('Mulligan: Prune Checkpoints…');
  await pick('real');
  await notified('Checkpoints pruned: 0');

  await editor.runCommand('Mulligan: Clear Checkpoints…');
  await pick('real');
  await press('Delete');
  await editor.notifications.getByText(/^Space freed/).waitFor();
  await editor.runCommand('Mulligan: Show Checkpoint Storage');
  await editor.quickInput.getByText('checkpoints: 0').waitFor();
  await page.keyboard.press('Escape');
  expect(disk('both.txt')).toBe(before);
});

test('the history of a folder that has moved is offered, and used only when accepted', async () => {
  const moved = join(scratch, 'moved');
  renameSync(root, moved);
  await page.goto(new URL(`/?folder=${moved}`, page.url()).href);
  await editor.ready();
  await editor.showPanel();
  await notified('Is this the same project?');
  await editor.screenshot('editor-adoption');
  expect(await panel.getByText('Remove it').count()).toBe(0);
  await page.getByRole('button', { name: 'Use That History' }).click();
  await panel.getByText('Finished: Remove it').waitFor();
});
