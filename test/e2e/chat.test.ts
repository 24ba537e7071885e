// The chat in a real editor, from the model's reply to the files on disk.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { openEditor } from '../support/editor/index.ts';
import { call, httpError, pauseAt, say, startStandIn, think } from '../support/stand-in/index.ts';
import { agent } from '../support/steps.ts';

const CART = 'export function total(items) {\n  return sum(items);\n}\n';
let api, editor, panel, log;

beforeAll(async () => {
  api = await startStandIn();
  editor = await openEditor({
    files: { 'src/cart.js': CART, 'notes.md': '' },
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
  });
  panel = editor.panel;
  log = panel.getByRole('log');
});
afterEach(() => expect(api.rejections).toEqual([]));
afterAll(() => Promise.all([editor?.close(), api?.close()]));

const button = (name, scope = panel) => scope.getByRole('button', { name, exact: true });
const inFolder = (path) => join(editor.folder, path);
const read = (path) => readFileSync(inFolder(path), 'utf8');

async function answered(text) {
  await log.getByText(text).waitFor();
  await button('Stop').waitFor({ state: 'detached' });
}

test('an edit is shown before it is made, and its approval survives a reload of the webview', async () => {
  const file_path = inFolder('src/cart.js');
  api.reply(
    [think('The sum is probably never rounded.'), say('Let me look.'), call('Read', { file_path })],
    call('Edit', { file_path, old_string: 'sum(items)', new_string: 'round(sum(items))' }),
    say('The total in src/cart.js:2 is **rounded** now.\n\n```js\nconst cents = total(items);\n```'),
  );
  await editor.send('The total is off by a cent');
  const approval = panel.getByRole('region', { name: 'Approval' });
  await approval.getByText('return round(sum(items));').waitFor();
  await editor.screenshot('chat-approval', 'panel');

  await panel.locator('body').evaluate((body) => (body.dataset.old = ''));
  await editor.runCommand('Developer: Reload Webviews');
  await panel.locator('body:not([data-old])').waitFor();
  await approval.waitFor();
  expect(read('src/cart.js')).toBe(CART);
  await button('Allow once').click();

  await answered('rounded now');
  expect(read('src/cart.js')).toContain('round(sum(items))');
  await log.getByRole('group', { name: 'Edit src/cart.js' }).getByText('return round(sum(items));').waitFor();
  await log.getByRole('button', { name: 'Thinking: The sum is probably never rounded.' }).waitFor();
  await editor.screenshot('chat-answer', 'panel');
});

test('a path opens the editor at its line, and code is copied and inserted', async () => {
  await log.getByRole('link', { name: 'src/cart.js:2' }).click();
  await editor.page.getByText('Ln 2, Col 1').waitFor();
  await button('Copy').click();
  await expect
    .poll(() => editor.page.evaluate(() => navigator.clipboard.readText()))
    .toBe('const cents = total(items);');

  await editor.openFile('notes.md');
  await button('Remove notes.md').waitFor();
  await button('Insert at cursor').click();
  await editor.runCommand('File: Save');
  await expect.poll(() => read('notes.md')).toBe('const cents = total(items);');
});

test('the review bar undoes the agent’s change through the preview, and that can be taken back and kept', async () => {
  const review = panel.getByRole('region', { name: 'Changes to review' });
  await review.getByText('1 file').click();
  await button('Undo src/cart.js').click();
  await panel.getByRole('button', { name: /^Apply/ }).click();
  await expect.poll(() => read('src/cart.js')).toBe(CART);
  await review.waitFor({ state: 'detached' });

  await button('Undo rewind').click();
  await panel.getByRole('button', { name: /^Apply/ }).click();
  await button('Keep all').click();
  await review.waitFor({ state: 'detached' });
  expect(read('src/cart.js')).toContain('round(sum(items))');
});

test('a command that is denied with a reason does not run, and the model reads the reason', async () => {
  api.reply(call('Bash', { command: 'touch marker && git push' }), say('Not pushing, then.'));
  await editor.send('Publish it');
  await panel.getByText('A rewind cannot take this back').waitFor();
  await editor.screenshot('chat-irreversible', 'panel');
  await button('Deny with a reason…').click();
  await editor.page.keyboard.type('Open a pull request instead\n');
  await answered('Not pushing, then.');
  expect(api.requests.at(-1).lastText).toContain('Open a pull request instead');
  expect(existsSync(inFolder('marker'))).toBe(false);
});

test('a command’s output shows while it runs, and Escape stops it', async () => {
  api.reply(call('Bash', { command: 'seq 41 43; sleep 600; touch late' }));
  await editor.send('Count');
  await button('Allow once').click();
  const card = log.getByRole('group', { name: /^Run seq/ });
  await card.getByRole('group', { name: 'Output' }).getByText('42').waitFor();
  await editor.screenshot('chat-running', 'panel');
  await editor.composer.press('Escape');
  await card.getByRole('button', { name: /Stopped/ }).waitFor();
  await button('Stop').waitFor({ state: 'detached' });
});

test('a background command is stopped from its card', async () => {
  api.reply(call('Bash', { command: 'touch started; sleep 600', run_in_background: true }), say('It is up.'));
  await editor.send('Serve');
  await button('Allow once').click();
  await answered('It is up.');
  await button('Stop command').click();
  await button('Stop command').waitFor({ state: 'detached' });
  expect(existsSync(inFolder('started'))).toBe(true);
});

test('the task list, a question and a plan reach the user, and the answers the model', async () => {
  const options = [
    { label: 'Up', description: 'As a till does' },
    { label: 'To even', description: 'As a bank does' },
  ];
  api.reply(
    call('TodoWrite', {
      todos: [{ content: 'Choose a rule', activeForm: 'Choosing a rule', status: 'in_progress' }],
    }),
    call('AskUserQuestion', { questions: [{ question: 'How do halves round?', header: 'Rule', options }] }),
    call('ExitPlanMode', { plan: '# Round to even\n\n1. Change `src/cart.js`.\n2. Add a test.' }),
    say('On it.'),
  );
  await panel.getByRole('button', { name: /^Permission mode/ }).click();
  await panel.getByRole('menuitemradio', { name: /^Plan/ }).click();
  await button('Permission mode: Plan').waitFor();
  await editor.send('Plan the rounding');
  await panel.getByRole('region', { name: 'Tasks' }).getByText('Choose a rule').waitFor();
  await panel.getByRole('radio', { name: /^To even/ }).check();
  await button('Submit').click();
  await panel.getByRole('region', { name: 'Plan' }).getByText('Add a test.').waitFor();
  expect(api.requests.at(-1).lastText).toContain('To even');
  await editor.screenshot('chat-plan', 'panel');
  await button('Approve and accept edits').click();
  await answered('On it.');
  await button('Permission mode: Accept edits').waitFor();
});

test('a subagent’s approval is labelled, and its transcript opens and leads back', async () => {
  api.reply(
    agent('Make a marker'),
    call('Bash', { command: 'node -p 1 > made' }),
    say('I made it.'),
    say('Delegated.'),
  );
  await editor.send('Hand it on');
  await panel
    .getByRole('region', { name: 'Approval' })
    .getByText(/^Subagent .*Make a marker/)
    .waitFor();
  await editor.screenshot('chat-subagent', 'panel');
  await button('Allow once').click();
  await answered('Delegated.');
  expect(existsSync(inFolder('made'))).toBe(true);

  await button('Open transcript').click();
  await panel.getByRole('navigation', { name: 'Subagent' }).getByText('Make a marker').waitFor();
  await log.getByText('I made it.').waitFor();
  await editor.screenshot('chat-subagent-transcript', 'panel');
  expect(await button('Rewind to here').count()).toBe(0);
  await button('Back to the session').click();
  await log.getByText('Delegated.').waitFor();
});

test('a running subagent is stopped alone, and the session goes on', async () => {
  const gate = pauseAt('message_delta');
  api.reply(agent('Think for ever'), [say('Hmm.'), gate], say('Doing it myself.'));
  await editor.send('Hand this on too');
  await gate.reached;
  await button('Stop Think for ever').click();
  await answered('Doing it myself.');
  expect(await panel.getByRole('region', { name: 'Running subagents' }).count()).toBe(0);
});

test('a retry counts down and can be stopped', async () => {
  api.reply(httpError(529, { headers: { 'retry-after': '50' } }));
  await editor.send('Anyone there?');
  await panel.getByRole('timer').waitFor();
  expect(await panel.getByRole('timer').innerText()).toMatch(/Retry \d in \d+ s/);
  await editor.screenshot('chat-retry', 'panel');
  await button('Stop').click();
  await panel.getByRole('timer').waitFor({ state: 'detached' });
  await button('Stop').waitFor({ state: 'detached' });
});

test('Stop keeps what has streamed, and the next prompt works', async () => {
  api.reply([say('Half of an answer'), pauseAt('message_delta')], say('A whole answer'));
  await editor.send('Explain');
  await log.getByText('Half of an answer').waitFor();
  await button('Stop').click();
  await answered('Half of an answer');
  await editor.send('Go on');
  await answered('A whole answer');
  expect(await log.getByText('Half of an answer').count()).toBe(1);
});

test('nothing overflows at 260 px, in any theme', async () => {
  await editor.setPanelWidth(260);
  for (const theme of ['light', 'highContrast', 'highContrastLight', 'dark']) {
    await editor.setTheme(theme);
    await editor.screenshot(`chat-${theme}`, 'panel');
    for (const box of [log, panel.locator('body')]) {
      expect(await box.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
    }
  }
});
