import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { callbackHook, Hooks } from '../../src/customize/hooks/hooks.ts';
import { isRefusedAddress } from '../../src/customize/hooks/http.ts';
import { project } from '../support/project.ts';

const CALL = { tool_name: 'Bash', tool_input: { command: 'ls $(touch marker)' } };
const sh = (command, more = {}) => ({ type: 'command', command, ...more });
const prints = (output, code = 0) => sh(`printf %s '${JSON.stringify(output)}'; exit ${code}`);
const decides = (permissionDecision, more = {}) =>
  prints({ hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision, ...more } });

async function setUp(event, handlers, { matcher, settings: more = {}, ...host } = {}) {
  const workspace = project({
    '~/.claude/settings.json': { hooks: { [event]: [{ matcher, hooks: handlers }] }, ...more },
  });
  const settings = await workspace.settings();
  const ended = [];
  const hooks = new Hooks({
    settings: () => settings,
    environment: async () => ({ PATH: process.env.PATH, TOKEN: 'listed', OTHER: 'unlisted' }),
    commonInput: () => ({ session_id: 's1', cwd: workspace.root }),
    runAgent: async () => 'I cannot tell.',
    onRun: (run) => run.status !== 'running' && ended.push(run),
    ...host,
  });
  onTestFinished(() => hooks.dispose());
  const run = (input = CALL, options?, signal = new AbortController().signal) =>
    hooks.run(event, input, signal, options);
  return { ...workspace, problems: settings.problems, hooks, ended, run };
}

describe('command hooks', () => {
  test('get the event as JSON and the project folder, and identical ones run once', async () => {
    const handler = sh('cat >> "$CLAUDE_PROJECT_DIR/input"');
    const { run, read, root, exists } = await setUp('PreToolUse', [handler, handler]);
    expect(await run()).toEqual({ context: [], messages: [] });
    expect(JSON.parse(read('input'))).toEqual({
      session_id: 's1',
      cwd: root,
      hook_event_name: 'PreToolUse',
      ...CALL,
    });
    expect(exists('marker')).toBe(false);
  });

  test('with args use no shell', async () => {
    const { run, root } = await setUp('SessionStart', [
      sh('echo', { args: ['$TOKEN; x', '${CLAUDE_PROJECT_DIR}'] }),
    ]);
    expect((await run({})).context).toEqual([`$TOKEN; x ${root}`]);
  });

  test('run at the same time', async () => {
    const meet = (mine, other) =>
      sh(`touch ${mine}; until [ -f ${other} ]; do sleep 0.02; done; echo ${mine}`);
    expect(
      (await (await setUp('UserPromptSubmit', [meet('a', 'b'), meet('b', 'a')])).run({})).context,
    ).toEqual(['a', 'b']);
  });

  test.each([
    ['PreToolUse', [sh('echo no >&2; exit 2')], { blocked: 'no' }],
    ['PreToolUse', [sh('echo plain')], { context: [], blocked: undefined }],
    ['PreToolUse', [decides('allow'), decides('ask')], { permission: { behavior: 'ask' } }],
    [
      'PreToolUse',
      [decides('allow'), decides('deny', { permissionDecisionReason: 'why' })],
      { blocked: 'why', permission: undefined },
    ],
    [
      'PreToolUse',
      [decides('allow', { updatedInput: { command: 'pwd' } })],
      { permission: { behavior: 'allow' }, updatedInput: { command: 'pwd' } },
    ],
    [
      'PreToolUse',
      [prints({ hookSpecificOutput: { permissionDecision: 'allow' } }, 2)],
      { blocked: expect.any(String), permission: undefined },
    ],
    ['PreToolUse', [sh('exit 1', { onFailure: 'block' })], { blocked: expect.stringMatching(/code 1/) }],
    [
      'PostToolUse',
      [prints({ hookSpecificOutput: { additionalContext: 'c', updatedToolOutput: 'o' } })],
      { context: ['c'], updatedOutput: 'o' },
    ],
    ['PermissionRequest', [sh('exit 2')], { blocked: undefined }],
    [
      'PermissionRequest',
      [prints({ hookSpecificOutput: { decision: { behavior: 'deny', message: 'm', interrupt: true } } })],
      { blocked: 'm', stop: 'm' },
    ],
    [
      'UserPromptSubmit',
      [prints({ continue: false, stopReason: 'r', systemMessage: 'm' }, 1)],
      { stop: 'r', messages: ['m'], context: [] },
    ],
    ['Stop', [sh('exit 1', { onFailure: 'block' })], { blocked: undefined }],
    ['PreRewind', [prints({ decision: 'block', reason: 'busy' })], { blocked: 'busy' }],
    [
      'Elicitation',
      [prints({ hookSpecificOutput: { action: 'accept', content: { a: 1 } } })],
      { elicitation: { action: 'accept', content: { a: 1 } } },
    ],
  ])('%s outcome %#', async (event, handlers, outcome) => {
    expect(await (await setUp(event, handlers)).run()).toMatchObject(outcome);
  });

  test.each([
    [sh('echo broken >&2; exit 1'), /broken/],
    [sh('missing-program', { args: [] }), /ENOENT/],
    [sh('sleep 60', { timeout: 0.1 }), /within 0.1 s/],
    [sh('echo "{oops}"'), /not valid/],
    [{ type: 'agent', prompt: 'p' }, /no verdict/],
  ])('a failure is reported and blocks nothing (%#)', async (handler, detail) => {
    const { run, ended } = await setUp('PreToolUse', [handler]);
    expect((await run({ ...CALL, large: 'x'.repeat(1e6) })).blocked).toBeUndefined();
    expect(ended).toMatchObject([{ status: 'failed', detail: expect.stringMatching(detail) }]);
  });

  test('Stop ends a hook with its children', async () => {
    const { run, exists, ended } = await setUp('PreToolUse', [
      sh(`sh -c 'trap "touch ended; exit" TERM; touch started; sleep 60 & wait' & wait`),
    ]);
    const stop = new AbortController();
    const running = run(CALL, {}, stop.signal);
    await vi.waitUntil(() => exists('started'), 10_000);
    stop.abort();
    await running;
    expect(ended).toMatchObject([{ status: 'stopped' }]);
    await vi.waitUntil(() => exists('ended'), 10_000);
  });

  test('long output is cut, and the whole is in a file', async () => {
    const [context] = (await (await setUp('SessionStart', [sh('seq 5000')])).run({})).context;
    const file = /are in (.*)\]$/.exec(context)[1];
    onTestFinished(() => rmSync(path.dirname(file), { recursive: true }));
    expect(context.length).toBeLessThan(10_200);
    expect(readFileSync(file, 'utf8')).toMatch(/^1\n[^]*5000$/);
  });

  test('a Stop hook can demand more work eight times running', async () => {
    const { run } = await setUp('Stop', [sh('exit 2')]);
    const blocks = [];
    for (let i = 0; i < 10; i++)
      blocks.push((await run({ stop_hook_active: i % 9 > 0 })).blocked !== undefined);
    expect(blocks).toEqual([...Array(8).fill(true), false, true]);
  });

  test.each([
    [{ async: true }, prints({ hookSpecificOutput: { additionalContext: 'news' } }, 2), false],
    [{ asyncRewake: true }, sh('echo news >&2; exit 2'), true],
  ])('a hook with %j decides nothing and reports later', async (kind, { command }, wake) => {
    const onBackground = vi.fn();
    const { run, write } = await setUp(
      'PreToolUse',
      [sh(`until [ -f go ]; do sleep 0.02; done; ${command}`, kind)],
      { onBackground },
    );
    expect((await run()).blocked).toBeUndefined();
    write({ go: '' });
    await vi.waitFor(
      () => expect(onBackground).toHaveBeenCalledWith({ context: ['news'], messages: [] }, wake),
      10_000,
    );
  });
});

describe('choosing hooks', () => {
  test.each([
    ['*', 'Bash', true],
    ['Edit|Write', 'Write', true],
    ['Edit, Write', 'NotebookEdit', false],
    ['mcp__db', 'mcp__db__query', false],
    ['mcp__db__.*', 'mcp__db__query', true],
    ['Task', 'Agent', true],
  ])('the matcher %s on %s', async (matcher, tool, expected) => {
    const { hooks } = await setUp('PreToolUse', [sh('true')], { matcher });
    expect([hooks.has('PreToolUse', tool), hooks.has('Stop')]).toEqual([expected, false]);
  });

  test('`if` is tested on the call, and never holds without one', async () => {
    const { run, policy, queries } = await setUp('PreToolUse', [sh('exit 2', { if: 'Bash(git push *)' })]);
    const made = await policy();
    const blocks = async (command) =>
      (await run(CALL, command && { matchesRule: (rule) => made.matches(rule, queries.bash(command)) }))
        .blocked !== undefined;
    expect([await blocks('ls; git push'), await blocks('git log'), await blocks(undefined)]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('a mistake names its line and costs one hook', async () => {
    const { problems, hooks } = await setUp('Stop', [{ type: 'command' }, sh('true')]);
    expect(problems).toEqual([expect.stringMatching(/settings\.json:6: hooks\.Stop\.0\.hooks\.0\.command/)]);
    expect(hooks.has('Stop')).toBe(true);
    expect((await setUp('PreToolUse', [sh('true')], { matcher: '(' })).problems).toEqual([
      expect.stringMatching(/:5: Invalid regular expression/),
    ]);
  });

  test('callbacks can be added and removed, and `once` runs once', async () => {
    const { hooks, run } = await setUp('PreToolUse', []);
    const hook = callbackHook('guard', 'PreToolUse', (input) => ({
      decision: 'block',
      reason: input.tool_name,
    }));
    const remove = hooks.add([hook]);
    expect((await run()).blocked).toBe('Bash');
    remove();
    expect(hooks.has('PreToolUse')).toBe(false);
    hooks.add([{ ...hook, handler: { ...hook.handler, once: true } }]);
    expect([(await run()).blocked, (await run()).blocked]).toEqual(['Bash', undefined]);
  });
});

describe('other handlers', () => {
  async function serve(status) {
    const requests = [];
    const server = createServer((request, response) => {
      void json(request).then((body) => {
        requests.push({ headers: request.headers, body });
        response.writeHead(status, { location: '/elsewhere' }).end('{"decision":"block","reason":"no"}');
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return { requests, url: `http://127.0.0.1:${server.address().port}/hook` };
  }

  test('an HTTP hook posts the event, with only the listed variables in its headers', async () => {
    const { url, requests } = await serve(200);
    const handler = {
      type: 'http',
      url,
      headers: { authorization: '$TOKEN,${OTHER}' },
      allowedEnvVars: ['TOKEN'],
    };
    const { run } = await setUp('PreToolUse', [handler], {
      settings: { allowedHttpHookUrls: ['http://127.0.0.1:*'] },
    });
    expect((await run()).blocked).toBe('no');
    expect(requests).toMatchObject([{ headers: { authorization: 'listed,' }, body: CALL }]);
  });

  test('an HTTP hook follows no redirect and calls no unlisted address', async () => {
    const { url, requests } = await serve(307);
    for (const settings of [{}, { allowedHttpHookUrls: [`${url}/other`, 7] }, { allowedHttpHookUrls: url }]) {
      const { run, ended } = await setUp('PreToolUse', [{ type: 'http', url }], { settings });
      expect((await run()).blocked).toBeUndefined();
      expect(ended).toMatchObject([{ status: 'failed' }]);
    }
    expect(requests).toHaveLength(1);
  });

  test('the address check refuses private and link-local addresses, but not loopback', () => {
    const refused = [
      '10.0.0.1',
      '172.16.0.1',
      '192.168.1.1',
      '169.254.0.1',
      '100.64.0.1',
      '0.0.0.0',
      '[fe80::1]',
      'fd00::1',
      '::ffff:10.0.0.1',
    ];
    expect(refused.filter(isRefusedAddress)).toEqual(refused);
    expect(
      ['127.0.0.1', '[::1]', '::ffff:127.0.0.1', '8.8.8.8', '2606:4700::1'].filter(isRefusedAddress),
    ).toEqual([]);
  });

  test.each([
    ['prompt', 'askSmallModel'],
    ['agent', 'runAgent'],
  ])('a %s hook asks a model', async (type, service) => {
    const ask = vi.fn(async () => 'Checked.\n```json\n{"ok": false, "reason": "Tests fail"}\n```');
    const { run } = await setUp('Stop', [{ type, prompt: 'Done? $ARGUMENTS', model: 'm' }], {
      [service]: ask,
    });
    expect((await run({ last_assistant_message: '$&' })).blocked).toBe('Tests fail');
    expect(ask).toHaveBeenCalledWith(
      expect.stringMatching(/^Done\? \{.*"\$&"/),
      expect.objectContaining({ model: 'm' }),
    );
  });

  test("an MCP hook calls the tool with the event's values", async () => {
    const callMcpTool = vi.fn(async () => '{"decision":"block","reason":"no"}');
    const { run } = await setUp(
      'PreToolUse',
      [{ type: 'mcp_tool', server: 's', tool: 'scan', input: { what: ['${tool_input.command}'] } }],
      { callMcpTool },
    );
    expect((await run()).blocked).toBe('no');
    expect(callMcpTool).toHaveBeenCalledWith(
      's',
      'scan',
      { what: [CALL.tool_input.command] },
      expect.anything(),
    );
  });
});
