// A repository that comes with settings, hooks, MCP servers and skills, and the slash commands, in a real editor.
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { PDFDocument } from 'pdf-lib';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { openEditor } from '../support/editor/index.ts';
import { everythingServer, filesystemServer } from '../support/mcp/entries.ts';
import { call, say, startStandIn, webSearch } from '../support/stand-in/index.ts';
import { bash, edit, read, write } from '../support/steps.ts';
import { writeTree } from '../support/tree.ts';

const ICON = readFileSync(new URL('../../media/icon.png', import.meta.url));
const hook = (matcher, command) => [{ matcher, hooks: [{ type: 'command', command }] }];
const settings = (afterWrite) =>
  JSON.stringify({
    permissions: { allow: ['Write'], deny: ['Bash(git push *)'] },
    hooks: {
      PostToolUse: hook('Write', afterWrite),
      PreToolUse: hook('Glob', 'echo Use the index instead >&2; exit 2'),
    },
  });
let api, editor, panel, log;
let turns = 0;

beforeAll(async () => {
  api = await startStandIn();
  editor = await openEditor({
    files: {
      '.claude/settings.json': settings('touch formatted'),
      '.claude/skills/release/SKILL.md': '---\ndescription: Makes a release.\n---\nTag version $ARGUMENTS.\n',
      '.mcp.json': JSON.stringify({ mcpServers: { files: filesystemServer(), all: everythingServer() } }),
      'AGENTS.md': 'Prices are in cents.\n',
      'prices.txt': 'tea 300\n',
      'icon.png': ICON,
    },
    settings: { 'terminal.integrated.gpuAcceleration': 'off' },
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
  });
  ({ panel } = editor);
  log = panel.getByRole('log');
});
afterEach(async ({ task }) => {
  if (task.result.state === 'fail')
    await editor.screenshot(`customize/failed ${task.name.replaceAll(/\W+/g, '-')}`);
  api.clear();
  expect(api.rejections.splice(0)).toEqual([]);
});
afterAll(() => Promise.all([editor?.close(), api?.close()]));

const button = (name, scope = panel) => scope.getByRole('button', { name, exact: true });
const region = (name) => panel.getByRole('region', { name, exact: true });
const row = (name) => log.getByRole('row', { name }).last();
const inFolder = (path) => join(editor.folder, path);
const contents = (path) => readFileSync(inFolder(path), 'utf8');

/** The composer empties once the host has taken the last message, and takes no other before that. */
const composerReady = () => expect.poll(() => editor.composer.inputValue()).toBe('');

async function send(text) {
  await composerReady();
  await editor.send(text);
}

/** Scripts a turn, and gives the function that waits for its end and returns its last request. */
function script(...steps) {
  const end = `End of turn ${++turns}.`;
  api.reply(...steps, say(end));
  return async () => {
    await log.getByText(end).waitFor();
    await button('Stop').waitFor({ state: 'detached' });
    return api.requests.at(-1);
  };
}

async function turn(prompt, ...steps) {
  const ended = script(...steps);
  await send(prompt);
  return ended();
}

async function complete(typed, option) {
  await composerReady();
  await editor.composer.fill(typed);
  await panel.getByRole('option', { name: option }).first().click();
}

/** Asks anew, since a report tells how things stood when it was made. */
async function serverStates(...names) {
  await send('/mcp');
  await composerReady();
  const entry = (name) =>
    log
      .getByText(new RegExp(`^${name}: [a-z]`))
      .and(log.locator('p'))
      .last()
      .innerText();
  return Promise.all(names.map(async (name) => /: (.*)/.exec(await entry(name))[1]));
}

async function chooseMode(name) {
  await panel.getByRole('button', { name: /^Permission mode/ }).click();
  await panel.getByRole('menuitemradio', { name }).click();
  await button(`Permission mode: ${name}`).waitFor();
}

async function rewindLastPrompt(text) {
  const prompt = log.getByRole('group', { name: 'Your prompt' }).filter({ hasText: text });
  await prompt.hover();
  await button('Rewind to here', prompt).click();
  await region('Rewind preview')
    .getByRole('button', { name: /^Apply/ })
    .click();
  await region('Rewind preview').waitFor({ state: 'hidden' });
  await expect.poll(() => editor.composer.inputValue()).toBe(text);
  await editor.composer.clear();
}

test('nothing from the repository applies until it is allowed, which /mcp offers again', async () => {
  const ended = script(write('early.txt', 'one\n'));
  await send('Write too early');
  await region('Confirmation').getByText('touch formatted').waitFor();
  await editor.screenshot('customize/settings');
  expect(api.requests).toEqual([]);
  await button('Not now').click();
  await button('Allow once').click();
  await ended();
  expect(existsSync(inFolder('formatted'))).toBe(false);

  await send('/mcp');
  await region('Confirmation').getByText('server-filesystem').waitFor();
  await button('Allow').click();
  await log.getByText(/^files: /).waitFor();
});

test('a hook’s run shows in the chat, and what it wrote is rewound with its step', async () => {
  await turn('Write the first file', write('first.txt', 'one\n'));
  await log.getByText('PostToolUse hook: touch formatted').waitFor();
  expect(existsSync(inFolder('formatted'))).toBe(true);
  await rewindLastPrompt('Write the first file');
  expect(['first.txt', 'formatted'].filter((name) => existsSync(inFolder(name)))).toEqual([]);
});

test('a hook that objects stops the call, and both the user and the model read why', async () => {
  const request = await turn('Find the prices', call('Glob', { pattern: '*.txt' }));
  await log.getByText(/objected: Use the index instead/).waitFor();
  expect(request.lastText).toContain('Use the index instead');
  expect(request.lastText).not.toContain('prices.txt');
});

test('a changed hook asks again, and its failure shows', async () => {
  writeFileSync(inFolder('.claude/settings.json'), settings('echo No formatter >&2; exit 1'));
  const ended = script(write('second.txt', 'two\n'));
  await send('Write the second file');
  await region('Confirmation').getByText('echo No formatter').waitFor();
  await button('Allow').click();
  await ended();
  await log.getByText(/failed: .*No formatter/).waitFor();
});

test('/mcp lists the servers', async () => {
  await expect
    .poll(() => serverStates('files', 'all'), { timeout: 180_000 })
    .toEqual(['connected', 'connected']);
});

test('what an MCP server writes is approved first, and is rewound', async () => {
  const input = { path: inFolder('prices.txt'), content: 'tea 0\n' };
  const ended = script(call('mcp__files__write_file', input));
  await send('Make the tea free');
  await region('Approval').getByText('"content": "tea 0').waitFor();
  await editor.screenshot('customize/mcp-approval');
  await button('Allow once').click();
  await ended();
  expect(contents('prices.txt')).toBe('tea 0\n');
  await editor.screenshot('customize/mcp-call');
  await rewindLastPrompt('Make the tea free');
  expect(contents('prices.txt')).toBe('tea 300\n');
});

test('a server’s resource is mentioned, and its prompt is a command', async () => {
  const mentioned = script();
  await complete('@all:', /^all:/);
  await editor.composer.press('Enter');
  expect((await mentioned()).lastText).toContain('<attachment title="all:');

  const prompted = script();
  await complete('/simple', /^\/mcp__all__simple/);
  await editor.composer.press('Enter');
  expect((await prompted()).lastText).toMatch(/simple prompt/i);
});

test('a server’s request for input is put to the user', async () => {
  const ended = script(call('mcp__all__trigger-elicitation-request'));
  await send('Let the server ask');
  await button('Allow once').click();
  await region('Questions')
    .getByText(/^all asks: /)
    .first()
    .waitFor();
  await editor.screenshot('customize/elicitation');
  await button('Skip').click();
  expect((await ended()).lastText).toMatch(/decline|cancel/);
});

test('an installed plugin brings its skill, and its dead server holds nothing up', async () => {
  const installPath = join(editor.home, 'kit');
  writeTree(editor.home, {
    'kit/.claude-plugin/plugin.json': JSON.stringify({ name: 'kit' }),
    'kit/skills/lint/SKILL.md': 'Run the linter twice.',
    'kit/.mcp.json': JSON.stringify({ db: { command: join(installPath, 'missing') } }),
    '.claude/plugins/installed_plugins.json': JSON.stringify({
      version: 2,
      plugins: { 'kit@shop': [{ scope: 'user', installPath }] },
    }),
    '.claude/settings.json': JSON.stringify({ enabledPlugins: { 'kit@shop': true } }),
  });
  expect((await turn('/kit:lint now')).lastText).toContain('Run the linter twice.');
  await expect.poll(() => serverStates('plugin_kit_db')).toEqual(['failed']);
});

test('a skill is a command with arguments, and the model can load it too', async () => {
  const ended = script();
  await complete('/rele', /^\/release.*Makes a release/);
  await editor.composer.pressSequentially('2.0');
  await editor.composer.press('Enter');
  expect((await ended()).lastText).toContain('Tag version 2.0.');

  const request = await turn('And the next', call('Skill', { skill: 'release', args: '2.1' }));
  expect(request.lastText).toContain('Tag version 2.1.');
});

test('/memory adds a line that the model then reads, and opens the instructions', async () => {
  await send('/memory Use tabs');
  await log.getByText(/^Added to/).waitFor();
  expect(contents('AGENTS.md')).toBe('Prices are in cents.\n- Use tabs\n');
  expect((await turn('Remember that?')).lastText).toContain('Use tabs');
  await send('/memory');
  await editor.page.locator('.editor-instance .view-lines').getByText('Use tabs').waitFor();
  await button('Remove AGENTS.md').click();
});

test('an image that the agent reads reaches the model as an image', async () => {
  const { messages } = await turn('Look at the icon', read('icon.png'));
  const result = messages.at(-1).content.find(({ type }) => type === 'tool_result');
  expect(result.content.find(({ type }) => type === 'image').source).toMatchObject({
    media_type: 'image/png',
    data: ICON.toString('base64'),
  });
});

test('a PDF reaches the model as a document, and a notebook’s cell is edited once that is allowed', async () => {
  const pdf = await PDFDocument.create();
  pdf.addPage();
  const cells = [{ id: 'sum', cell_type: 'code', source: ['1 + 1'], metadata: {}, outputs: [] }];
  writeTree(editor.folder, {
    'menu.pdf': await pdf.save(),
    'sums.ipynb': JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 5 }),
  });
  const change = call('NotebookEdit', { notebook_path: 'sums.ipynb', cell_id: 'sum', new_source: '2 + 2' });
  const ended = script(read('menu.pdf'), read('sums.ipynb'), change);
  await send('Add up the menu');
  await region('Approval').getByText('2 + 2').waitFor();
  await button('Allow once').click();
  expect(JSON.stringify((await ended()).messages)).toContain('"media_type":"application/pdf"');
  expect(JSON.parse(contents('sums.ipynb')).cells[0].source).toEqual(['2 + 2']);
});

test('an edit shows the words that change, and Recall then marks the earlier read as out of date', async () => {
  const ended = script(
    read('prices.txt'),
    edit('prices.txt', '300', '350'),
    call('Recall', { tool: 'Read', query: 'prices.txt' }),
  );
  await send('Raise the price');
  await expect.poll(() => region('Approval').locator('mark').allTextContents()).toEqual(['300', '350']);
  await button('Allow once').click();
  expect((await ended()).lastText).toMatch(/Out of date[^]*tea 300/);
});

test('a missing path comes with near matches, and the timeline marks the step', async () => {
  expect((await turn('Read them again', read('price.txt'))).lastText).toContain('prices.txt');
  await panel.getByRole('tab', { name: 'Timeline' }).click();
  await panel.getByRole('treeitem').filter({ hasText: 'price.txt' }).getByText('Missing context').waitFor();
  await panel.getByRole('tab', { name: 'Chat' }).click();
});

test('a search that the API ran shows in the chat', async () => {
  writeTree(editor.home, {
    '.claude/settings.json': JSON.stringify({ permissions: { allow: ['WebSearch'] } }),
  });
  api.reply([webSearch('tea futures'), say('Tea is up.')]);
  await send('Search for it');
  await log.getByRole('group', { name: 'Search the web tea futures' }).waitFor();
  await log.getByText('Tea is up.').waitFor();
  await button('Stop').waitFor({ state: 'detached' });
});

test('a page on this machine is fetched only once that is allowed, and arrives as Markdown', async ({
  onTestFinished,
}) => {
  let visits = 0;
  const site = createServer((_request, response) => {
    visits++;
    response.writeHead(200, { 'content-type': 'text/html', connection: 'close' }).end('<h1>Tea prices</h1>');
  });
  await once(site.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void site.close());
  const url = `http://127.0.0.1:${site.address().port}/`;
  const ended = script(call('WebFetch', { url }));
  await send('Read the price page');
  await region('Approval').getByText(url).first().waitFor();
  await editor.screenshot('customize/fetch-approval');
  expect(visits).toBe(0);
  await button('Allow once').click();
  expect((await ended()).lastText).toContain('# Tea prices');
});

test('“Always allow” saves a rule, which /permissions lists with the repository’s', async () => {
  const ended = script(bash('mkdir built'), bash('mkdir built/again'), bash('git push origin main'));
  await send('Build twice and push');
  await button('Always allow').click();
  await ended();
  await log
    .getByRole('group', { name: /^Run git push/ })
    .getByText('Denied')
    .first()
    .waitFor();
  const [rule] = JSON.parse(contents('.claude/settings.local.json')).permissions.allow;
  await send('/permissions');
  await row(`allow ${rule}`).waitFor();
  await row('deny Bash(git push *)').waitFor();
});

test('“Auto” asks only when the small model doubts, and “Don’t ask” denies', async () => {
  api.respondToSmallWith(({ text }) => say(text.includes('risky') ? 'VERDICT: ASK It is risky.' : 'ALLOW'));
  await chooseMode('Auto');
  const ended = script(bash('sh -c "date > fine"'), bash('sh risky.sh'));
  await send('Use your judgement');
  await region('Approval').getByText('It is risky.').waitFor();
  expect(existsSync(inFolder('fine'))).toBe(true);
  await button('Deny').click();
  await ended();

  await chooseMode('Don’t ask');
  await turn('Go on alone', bash('touch unasked'));
  expect(existsSync(inFolder('unasked'))).toBe(false);
  await chooseMode('Ask first');
});

test('settings that ask for a sandbox, or that are broken, are reported with their file', async () => {
  const save = (text) => writeTree(editor.home, { '.claude/settings.json': text });
  save(JSON.stringify({ sandbox: { enabled: true } }));
  await turn('Stay in the box');
  await panel
    .getByText(/settings\.json.*Mulligan has no sandbox/)
    .first()
    .waitFor();
  save('{\n  "permissions": }\n');
  await turn('And now');
  await panel
    .getByText(/settings\.json:2/)
    .first()
    .waitFor();
  await editor.screenshot('customize/broken-settings');
  save('{}');
});

test('“Open in terminal” types the command, and leaves Enter to the user', async () => {
  const ended = script(bash('touch by-hand'));
  await send('Sign in');
  await button('Deny').click();
  await ended();
  const card = log.getByRole('group', { name: 'Run touch by-hand' });
  await card.hover();
  await button('Open in terminal', card).click();
  const terminal = editor.page.locator('.terminal-wrapper.active .xterm');
  await terminal.getByText('by-hand').last().waitFor();
  expect(existsSync(inFolder('by-hand'))).toBe(false);
  await terminal.locator('textarea').press('Enter');
  await expect.poll(() => existsSync(inFolder('by-hand'))).toBe(true);
  await editor.runCommand('Terminal: Kill All Terminals');
});

test('/context, /cost and /export answer without the model', async () => {
  const requests = api.requests.length;
  await send('/context');
  await row(/^Conversation [1-9]/).waitFor();
  await send('/cost');
  await row(/^Cost \$\d/).waitFor();
  await send('/export saved.mulligan');
  await log.getByText(/^Exported to/).waitFor();
  expect(readFileSync(inFolder('saved.mulligan')).length).toBeGreaterThan(0);
  expect(api.requests).toHaveLength(requests);
});

test.each([
  ['init', 'Write the instructions file'],
  ['commit', 'Commit the current work'],
  ['pr', 'Open a pull request'],
  ['review', 'Review a change'],
])('/%s sends its prompt, with the user’s notes', async (name, prompt) => {
  const { lastText } = await turn(`/${name} briefly`);
  expect(lastText).toContain(prompt);
  expect(lastText).toContain('briefly');
});

test('/plan switches the mode, /clear starts afresh, and /resume leads back', async () => {
  expect((await turn('/plan Add coffee')).lastText).toContain('Add coffee');
  await button('Permission mode: Plan').waitFor();
  await send('/clear');
  await log.getByText('/plan Add coffee').waitFor({ state: 'detached' });
  await send('/resume');
  await panel.locator('mulligan-sessions').getByText('A short answer').click();
  await log.getByText('/plan Add coffee').waitFor();
});
