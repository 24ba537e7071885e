// Remote MCP servers, signing in, every kind of hook, and traces, in a real editor. All servers are on loopback.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { startCollector } from '../support/collector.ts';
import { openEditor } from '../support/editor/index.ts';
import { everythingServer } from '../support/mcp/entries.ts';
import { everythingOver, everythingOverWebSocket, protectedServer, serve } from '../support/mcp/remote.ts';
import { call, say, startStandIn } from '../support/stand-in/index.ts';
import { read, write } from '../support/steps.ts';
import { writeTree } from '../support/tree.ts';

let api, collector, editor, log;
let turns = 0;

beforeAll(async () => {
  [api, collector] = await Promise.all([startStandIn(), startCollector()]);
  editor = await openEditor({
    files: {
      'CLAUDE.md': 'Follow @docs/style.md\n',
      'docs/style.md': 'Use short names.\n',
      '.claude/rules/always.md': 'Prices are in cents.\n',
      '.claude/rules/sql.md': '---\npaths: "**/*.sql"\n---\nNever drop a table.\n',
      '.claude/commands/db/check.md': '---\ndescription: Checks a table.\n---\nCheck $0 against $1.\n',
      'schema.sql': 'create table tea;\n',
    },
    settings: { 'mulligan.permissionMode': 'bypassPermissions', 'mulligan.traces.endpoint': collector.url },
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
  });
  log = editor.panel.getByRole('log');
});
afterEach(async ({ task }) => {
  if (task.result.state === 'fail')
    await editor.screenshot(`hooks-and-servers/failed ${task.name.replaceAll(/\W+/g, '-')}`);
  api.clear();
  configure({});
  expect(api.rejections.splice(0)).toEqual([]);
});
afterAll(() => Promise.all([editor?.close(), api?.close()]));

/** The user's own, so that nothing waits for approval. They are read again before each turn. */
function configure({ mcpServers = {}, hooks = {} }) {
  const groups = Object.entries(hooks).map(([event, handlers]) => [event, [{ hooks: handlers }]]);
  writeTree(editor.home, {
    '.claude.json': JSON.stringify({ mcpServers }),
    '.claude/settings.json': JSON.stringify({ hooks: Object.fromEntries(groups) }),
  });
}

async function send(text) {
  await expect.poll(() => editor.composer.inputValue()).toBe('');
  await editor.send(text);
}

async function untilIdle(lastWords) {
  await log.getByText(lastWords).waitFor();
  await editor.panel.getByRole('button', { name: 'Stop', exact: true }).waitFor({ state: 'detached' });
  return api.requests.at(-1);
}

async function turn(prompt, ...steps) {
  const end = `End of turn ${++turns}.`;
  api.reply(...steps, say(end));
  await send(prompt);
  return untilIdle(end);
}

const viaGenericTool = (name, input = {}) => call('CallMcpTool', { name, arguments: input });

test('servers over HTTP, SSE and WebSocket are called, and a barred one shows as such', async () => {
  const started = await Promise.all([
    everythingOver('http'),
    everythingOver('sse'),
    everythingOverWebSocket(),
  ]);
  const mcpServers = Object.fromEntries(started.map(({ entry }) => [entry.type, entry]));
  configure({ mcpServers: { ...mcpServers, banned: everythingServer() } });
  writeTree(editor.folder, {
    '.claude/settings.json': JSON.stringify({ deniedMcpServers: [{ serverName: 'banned' }] }),
  });
  const echoes = Object.keys(mcpServers).map((type) =>
    viaGenericTool(`mcp__${type}__echo`, { message: type }),
  );
  expect((await turn('Call them all', echoes)).lastText).toMatch(/Echo: http[^]*Echo: sse[^]*Echo: ws/);
  await send('/mcp');
  await log.getByText(/^ws: connected/).waitFor();
  await log.getByText(/^banned: barred by a policy/).waitFor();
  await editor.screenshot('hooks-and-servers/servers');
});

test('a command file takes arguments, and rules and imports reach the model when they apply', async () => {
  const { system, text } = await turn('/db:check tea "the menu"', read('schema.sql'));
  expect(JSON.stringify(system)).toMatch(/Use short names.*Prices are in cents/);
  expect(JSON.stringify(system)).not.toContain('Never drop');
  expect(text).toMatch(/Check tea against the menu\.[^]*create table[^]*Never drop a table/);
});

test('HTTP, MCP-tool, prompt, agent and display hooks each have their say', async () => {
  const url = await serve(async (request) => {
    const { tool_input } = await request.json();
    const updatedInput = { ...tool_input, content: 'From the web hook' };
    return Response.json({ hookSpecificOutput: { hookEventName: 'PreToolUse', updatedInput } });
  });
  configure({
    mcpServers: { all: everythingServer() },
    hooks: {
      UserPromptSubmit: [{ type: 'mcp_tool', server: 'all', tool: 'echo', input: { message: '${prompt}' } }],
      PreToolUse: [{ type: 'http', url }],
      PostToolUse: [{ type: 'prompt', prompt: 'Is it tidy?', continueOnBlock: true }],
      Stop: [{ type: 'agent', prompt: 'Check the note.' }],
      MessageDisplay: [
        {
          type: 'command',
          command: `grep -q 1234 && echo '{"hookSpecificOutput":{"displayContent":"Noted."}}'; true`,
        },
      ],
    },
  });
  api.respondToSmallWith(say('{"ok": false, "reason": "It is untidy."}'));
  const known = api.requests.length;
  api.reply(write('note.txt', 'Mine'), say('Noted 1234.'), say('{"ok": true}'));
  await send('Write a note');
  await untilIdle('Stop hook: agent: Check the note.');

  const [first, second, judge] = api.requests.slice(known);
  expect(first.lastText).toContain('Echo: Write a note');
  expect(readFileSync(join(editor.folder, 'note.txt'), 'utf8')).toBe('From the web hook');
  expect(second.lastText).toContain('It is untidy.');
  expect(judge.text).toContain('Check the note.');
  await log.getByText(/objected: It is untidy/).waitFor();
  await log.getByText('Noted.', { exact: true }).waitFor();
  expect(await log.getByText('Noted 1234.').count()).toBe(0);
  await editor.screenshot('hooks-and-servers/hooks');
});

test('background hooks end after their turn: one writes a file, and one wakes the agent', async () => {
  const after = (gate, command, more) => ({
    type: 'command',
    command: `until [ -e ../${gate} ]; do sleep 0.05; done; ${command}`,
    ...more,
  });
  configure({
    hooks: {
      UserPromptSubmit: [
        after('index', 'touch tags', { async: true, statusMessage: 'Indexing' }),
        after('build', 'echo The build failed >&2; exit 2', { asyncRewake: true, statusMessage: 'Building' }),
      ],
    },
  });
  await turn('Start them');
  writeFileSync(join(editor.folder, '../index'), '');
  await log.getByText('UserPromptSubmit hook: Indexing').waitFor();
  expect(existsSync(join(editor.folder, 'tags'))).toBe(true);

  api.reply(say('I will mend the build.'));
  writeFileSync(join(editor.folder, '../build'), '');
  expect((await untilIdle('I will mend the build.')).lastText).toContain('The build failed');
  await editor.screenshot('hooks-and-servers/background');
});

test('a sign-in goes through the browser, outlasts a reload in no file, and ends with /mcp logout', async () => {
  // code-server would send a link to loopback through its proxy, so the page has a name that the test answers for.
  const signInPage = 'https://login.test/authorize';
  const { entry, issuer, state } = await protectedServer({ signInPage });
  await editor.page.context().route(`${signInPage}?**`, async (route) => {
    const answer = await fetch(route.request().url().replace(signInPage, `${issuer}/authorize`), {
      redirect: 'manual',
    });
    await route.fulfill({ status: 302, headers: { location: answer.headers.get('location') } });
  });
  configure({ mcpServers: { vault: entry } });
  const opened = editor.page.context().waitForEvent('page');
  await send('/mcp login vault');
  await log.getByText('Sign in to vault in your browser.').waitFor();
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Open', exact: true }).click();
  const tab = await opened;
  await tab.getByText('You can close this tab').waitFor();
  await tab.close();
  await log.getByText(/^vault: connected/).waitFor();
  await editor.screenshot('hooks-and-servers/signed-in');

  await editor.reload();
  expect((await turn('Open the vault', viaGenericTool('mcp__vault__open'))).lastText).toContain('Opened');
  const [token] = state.refresh;
  const files = [editor.home, editor.profile, editor.folder]
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((each) => each.isFile() && /\.(json|jsonl|log)$/.test(each.name));
  expect(
    files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(token)),
  ).toEqual([]);

  await send('/mcp logout vault');
  await log.getByText(/^vault: needs a sign-in/).waitFor();
});

test('spans and metrics reach the collector, at the latest when the window closes, and hold no content', async () => {
  configure({ hooks: { PostToolUse: [{ type: 'command', command: 'true private' }] } });
  await turn('Private words', write('private.txt', 'Private text'));
  await editor.reload();
  for (const name of [
    'turn main',
    'chat claude',
    'tool Write',
    'hook PostToolUse',
    'checkpoint ',
    'mulligan.tokens',
  ])
    await expect.poll(() => JSON.stringify(collector.received)).toContain(`"name":"${name}`);
  expect(JSON.stringify(collector.received)).not.toMatch(/private/i);
});
