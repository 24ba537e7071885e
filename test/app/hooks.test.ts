import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { callbackHook } from '../../src/customize/hooks/hooks.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { call, say } from '../support/stand-in/index.ts';
import { agent, bash, read, write } from '../support/steps.ts';
import { tempFolder, walkTree } from '../support/tree.ts';

const command = (text, more = {}) => ({ type: 'command', command: text, ...more });
const prints = (output) => command(`echo '${JSON.stringify(output)}'`);
const settingsWith = (hooks, more = {}) => ({
  '.claude/settings.json': JSON.stringify({
    hooks: Object.fromEntries(
      Object.entries(hooks).map(([event, [matcher, ...handlers]]) => [event, [{ matcher, hooks: handlers }]]),
    ),
    ...more,
  }),
});
const notices = (w) => w.panel.items.flatMap((item) => (item.kind === 'notice' ? [item.text] : []));

async function withHooks(hooks, { files = {}, preferences = {}, settings = {} } = {}) {
  const p = await project({ ...settingsWith(hooks, settings), ...files });
  return { p, w: await openWindow(p, { preferences, host: { trust: () => 'approved' } }) };
}

test("a repository's hook runs only once approved, and a changed command asks again", async () => {
  const p = await project(settingsWith({ UserPromptSubmit: ['', command('touch ../ran')] }));
  const ran = () => fs.existsSync(path.join(p.base, 'ran'));
  await (await openWindow({ ...p }, { host: { trust: () => 'untrusted' } })).turn('untrusted');
  const w = await openWindow(p);
  const turn = async (reply) => {
    const [ask] = await Promise.all([w.answerWith(reply), w.turn('go')]);
    return ask.details.join();
  };
  expect(await turn({ kind: 'no' })).toContain('touch ../ran');
  expect(ran()).toBe(false);

  p.write(settingsWith({ UserPromptSubmit: ['', command('touch ../ran # changed')] }));
  expect(await turn({ kind: 'yes' })).toContain('# changed');
  expect(ran()).toBe(true);
});

test('a ConfigChange hook can keep the settings as they were, also against a change that removes it', async () => {
  const guard = {
    ConfigChange: ['project_settings', command('test -e ../open || { echo locked >&2; exit 2; }')],
  };
  const { p, w } = await withHooks(guard, { settings: { env: { COLOUR: 'red' } } });
  const colour = async () => {
    await w.turn('go', bash('echo $COLOUR > colour.txt'));
    return p.read('colour.txt').trim();
  };
  p.write(settingsWith({}, { env: { COLOUR: 'green' } }));
  expect([await colour(), await colour()]).toEqual(['red', 'red']);
  expect(notices(w).filter((text) => /locked|counts as it was/.test(text))).toHaveLength(2);

  fs.writeFileSync(path.join(p.base, 'open'), '');
  p.write(settingsWith({}, { env: { COLOUR: 'blue' } }));
  expect(await colour()).toBe('blue');
});

test('a PermissionRequest hook can refuse or approve a plan', async () => {
  const p = await project();
  const w = await openWindow(p, { preferences: { permissionMode: 'plan' } });
  const judge = ({ tool_input }) => ({
    hookSpecificOutput: {
      hookEventName: 'PermissionRequest',
      decision: tool_input.plan.includes('test')
        ? { behavior: 'allow' }
        : { behavior: 'deny', message: 'Add tests.' },
    },
  });
  w.app.addHook(callbackHook('judge', 'PermissionRequest', judge, 'ExitPlanMode'));
  await w.turn('plan', call('ExitPlanMode', { plan: 'Change it.' }));
  expect(JSON.stringify(p.api.requests.at(-1))).toContain('Add tests.');
  expect(w.panel.status.mode).toBe('plan');
  await w.turn('again', call('ExitPlanMode', { plan: 'Change it, and test it.' }));
  expect(w.panel.status.mode).toBe('default');
});

test("what a hook writes is its step's, and is rewound with it", async () => {
  const { p, w } = await withHooks({
    UserPromptSubmit: ['', command('echo p >> prompt.log')],
    PostToolUse: ['Write', command('echo formatted >> a.txt; echo x > side.txt')],
    Stop: ['', command('echo s > stop.log')],
  });
  const start = walkTree(p.root);
  await w.turn('go', write('a.txt', 'a\n'));
  expect(w.panel.nodes.map(({ tool, label, changes }) => [tool, label, changes.paths])).toEqual([
    [undefined, 'go', []],
    ['Hook', 'UserPromptSubmit', ['prompt.log']],
    ['Write', 'a.txt', ['a.txt', 'side.txt']],
    ['Hook', 'Stop', ['stop.log']],
  ]);
  expect(notices(w).join()).toContain('PostToolUse hook: echo formatted');
  await w.goTo(1);
  expect(walkTree(p.root)).toEqual(start);
});

test('PreToolUse refuses with exit code 2, for the calls that its `if` names', async () => {
  const { p, w } = await withHooks({
    PreToolUse: ['Bash', command('echo no touching >&2; exit 2', { if: 'Bash(touch *)' })],
  });
  await w.turn('go', [bash('mkdir made'), bash('cd made && touch never')]);
  expect([p.exists('made'), p.exists('made/never')]).toEqual([true, false]);
  expect(p.api.requests.at(-1).lastText).toContain('no touching');
});

test('an updated input is judged again, and an approval never beats a deny rule', async () => {
  const updates = (file_path) =>
    prints({
      hookSpecificOutput: {
        hookEventName: 'PreToolUse',
        permissionDecision: 'allow',
        updatedInput: { file_path, content: 'hooked' },
      },
    });
  const settings = { permissions: { deny: ['Edit(secret.txt)'] } };
  const { p, w } = await withHooks(
    { PreToolUse: ['Write', updates('moved.txt')] },
    { preferences: { permissionMode: 'default' }, settings },
  );
  await w.turn('go', write('a.txt', 'a'));
  expect([p.exists('a.txt'), p.read('moved.txt'), w.node(2).label]).toEqual([false, 'hooked', 'moved.txt']);

  p.write(settingsWith({ PreToolUse: ['Write', updates('secret.txt')] }, settings));
  await w.turn('again', write('a.txt', 'a'));
  expect([p.exists('a.txt'), p.exists('secret.txt')]).toEqual([false, false]);
});

test('PermissionRequest answers for the user', async () => {
  const allows = prints({
    hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } },
  });
  const { p, w } = await withHooks(
    { PermissionRequest: ['Write', allows] },
    { preferences: { permissionMode: 'default' } },
  );
  await w.turn('go', write('a.txt', 'a'));
  expect(p.read('a.txt')).toBe('a');
});

test('PermissionRequest can add rules and set the mode, but never one that stops the asking', async () => {
  const { p, w } = await withHooks({}, { preferences: { permissionMode: 'default' } });
  const asked = [];
  const answer = ({ tool_input, permission_suggestions }) => {
    asked.push(tool_input.command);
    const updatedPermissions = [
      ...permission_suggestions,
      {
        type: 'addRules',
        behavior: 'allow',
        rules: [{ toolName: 'Bash', ruleContent: 'sh *' }],
        destination: 'session',
      },
      { type: 'setMode', mode: 'acceptEdits' },
      { type: 'setMode', mode: 'bypassPermissions' },
    ];
    return { hookSpecificOutput: { decision: { behavior: 'allow', updatedPermissions } } };
  };
  w.app.addHook(callbackHook('test', 'PermissionRequest', answer));
  await w.turn('go', bash('mkdir made'));
  await w.turn('again', bash('sh -c "touch later"'));
  expect([asked, p.exists('later'), w.panel.status.mode]).toEqual([['mkdir made'], true, 'acceptEdits']);
  expect(JSON.parse(p.read('.claude/settings.local.json')).permissions.allow).toEqual([
    expect.stringMatching(/^Bash\(mkdir/),
  ]);
  expect(notices(w).join()).toMatch(/cannot make this change.*bypassPermissions/);
});

test('MessageDisplay changes what the user reads, also after a restart, and not what the model does', async () => {
  const { p, w } = await withHooks({
    MessageDisplay: ['', prints({ hookSpecificOutput: { displayContent: 'The key is hidden.' } })],
  });
  await w.turn('go', say('The key is 1234.'));
  await w.turn('again');
  expect(p.api.requests.at(-1).text).toContain('The key is 1234.');
  expect(JSON.stringify(w.updates)).not.toContain('key is 1234');
  await w.app.close();
  const texts = (await openWindow(p)).panel.items.filter(({ kind }) => kind === 'text');
  expect(texts.map(({ text }) => text)).toEqual(['The key is hidden.', 'The key is hidden.']);
});

test('/setup runs the Setup hooks, and what they write has a node', async () => {
  const { w } = await withHooks({ Setup: ['init', command('touch installed')] });
  await expect(w.type('/setup maintenance')).rejects.toThrow('No Setup hook');
  await w.type('/setup');
  await w.app.idle();
  expect(w.panel.nodes).toMatchObject([{ label: 'Setup', changes: { paths: ['installed'] } }]);
});

test('a background hook that fails while the agent is idle is shown then, and leaves no progress behind', async () => {
  const fails = command('while [ ! -e ../go ]; do sleep 0.05; done; echo too late >&2; exit 1', {
    async: true,
  });
  const { p, w } = await withHooks({ Stop: ['', fails] });
  await w.turn('go');
  fs.writeFileSync(path.join(p.base, 'go'), '');
  await eventually(() => expect(notices(w).join()).toContain('failed: too late'));
  expect(w.panel.status.progress).toBeNull();
});

test('a refused prompt is not logged, and context from hooks reaches the first request', async () => {
  const { p, w } = await withHooks({
    SessionStart: ['startup', command('echo START CONTEXT')],
    UserPromptSubmit: [
      '',
      command('if grep -q forbidden; then echo not that >&2; exit 2; fi; echo PROMPT CONTEXT'),
    ],
  });
  await expect(w.type('forbidden')).rejects.toThrow('not that');
  expect(w.panel.nodes).toEqual([]);
  await w.turn('fine');
  expect(p.api.requests.map(({ text }) => text)).toEqual([
    expect.stringMatching(/START CONTEXT[^]*PROMPT CONTEXT/),
  ]);
});

test('Stop makes the model go on, `continue: false` ends the turn, and a failure is shown', async () => {
  const { p, w } = await withHooks({
    Stop: ['', command(`grep -q '"stop_hook_active":true' || { echo run the tests >&2; exit 2; }`)],
    PostToolUse: [
      'Write',
      prints({ continue: false, stopReason: 'enough' }),
      command('echo broken >&2; exit 1'),
    ],
  });
  await w.turn('go', say('Finished.'), say('Tested.'));
  expect(p.api.requests.map(({ lastText }) => lastText.includes('run the tests'))).toEqual([false, true]);
  await w.turn('more', write('a.txt', 'a'));
  expect(p.api.requests).toHaveLength(3);
  expect(notices(w)).toEqual(expect.arrayContaining(['enough', expect.stringMatching(/failed: broken/)]));
});

test('asyncRewake wakes an idle agent', async () => {
  const waits = command('while [ ! -e ../go ]; do sleep 0.05; done; echo CI FAILED >&2; exit 2', {
    asyncRewake: true,
  });
  const { p, w } = await withHooks({ PostToolUse: ['Write', waits] });
  await w.turn('go', write('a.txt', 'a'));
  fs.writeFileSync(path.join(p.base, 'go'), '');
  await eventually(() => expect(p.api.requests.at(-1).lastText).toContain('CI FAILED'));
});

test('what an async hook writes later has a node of its own, and is rewound', async () => {
  const later = command('while [ ! -e ../go ]; do sleep 0.05; done; echo x > late.txt', { async: true });
  const { p, w } = await withHooks({ PostToolUse: ['Write', later] });
  await w.turn('go', write('a.txt', 'a'));
  fs.writeFileSync(path.join(p.base, 'go'), '');
  await eventually(() => expect(w.node(3)).toMatchObject({ tool: 'Hook', changes: { paths: ['late.txt'] } }));
  await w.goTo(1);
  expect(['a.txt', 'late.txt'].map(p.exists)).toEqual([false, false]);
});

test('prompt and agent hooks ask a model', async () => {
  const { p, w } = await withHooks({
    PreToolUse: ['Write', { type: 'prompt', prompt: 'Is this fine? $ARGUMENTS', continueOnBlock: true }],
    Stop: ['', { type: 'agent', prompt: 'Check the work.' }],
  });
  p.api.respondToSmallWith(say('{"ok": false, "reason": "not today"}'));
  await w.turn('go', write('a.txt', 'a'), say('Gave up.'), bash('ls'), say('{"ok": true}'));
  expect(p.exists('a.txt')).toBe(false);
  expect(p.api.requests[1].lastText).toContain('not today');
  expect(p.api.requests[2].text).toContain('Check the work.');
  expect(p.api.requests).toHaveLength(4);
});

test('PreRewind, PreCompact and PreModelSwitch can prevent what they announce', async () => {
  const objects = ['', command('echo not now >&2; exit 2')];
  const { p, w } = await withHooks({ PreRewind: objects, PreCompact: objects, PreModelSwitch: objects });
  await w.turn('go', write('a.txt', 'a'));
  await expect(w.goTo(1)).rejects.toThrow('not now');
  await expect(w.type('/compact')).rejects.toThrow('not now');
  await expect(w.type('/model opus')).rejects.toThrow('not now');
  expect([p.exists('a.txt'), w.panel.status.model]).toEqual([true, 'claude-sonnet-5-6']);
});

test('every event with a counterpart reaches a callback', async () => {
  const p = await project({
    'CLAUDE.md': 'Be brief.',
    'sub/a.txt': 'a',
    '.claude/commands/hi.md': 'Say hi. !`echo there`',
  });
  const w = await openWindow(p, {
    preferences: { permissionMode: 'default' },
    host: { trust: () => 'approved' },
  });
  const heard = new Map();
  const events =
    `SessionStart InstructionsLoaded UserPromptSubmit UserPromptExpansion PreSkillShellCommand PreToolUse PermissionRequest
    Notification PermissionDenied PostToolUse PostToolUseFailure PostToolBatch CwdChanged FileChanged Checkpoint TaskCreated TaskCompleted
    SubagentStart SubagentStop Stop ConfigChange PreCompact PostCompact PreModelSwitch PostModelSwitch PreRewind PostRewind SessionEnd`.split(
      /\s+/,
    );
  for (const event of events)
    w.app.addHook(callbackHook('test', event, (input) => void heard.set(event, input)));
  const todos = (status) => call('TodoWrite', { todos: [{ content: 'Task', activeForm: 'Doing', status }] });

  const first = w.turn(
    '/hi',
    write('no.txt', ''),
    write('yes.txt', ''),
    [read('missing'), bash('cd sub'), todos('pending'), todos('completed')],
    agent('help'),
  );
  await w.answerWith({ kind: 'no' });
  await w.answerWith({ kind: 'yes' });
  await first;
  p.write({ '.claude/settings.json': '{}' });
  await w.turn('again');
  await w.type('/compact');
  await w.type('/model opus');
  await w.goTo(1);
  await w.app.close();

  expect(events.filter((event) => !heard.has(event))).toEqual([]);
  expect(heard.get('PermissionRequest')).toMatchObject({
    tool_name: 'Write',
    cwd: p.root,
    permission_mode: 'default',
  });
  expect(heard.get('FileChanged').file_path).toContain(p.root);
  expect(heard.get('CwdChanged')).toMatchObject({ old_cwd: p.root, new_cwd: p.path('sub') });
  expect(heard.get('PostRewind')).toMatchObject({ mode: 'both', files: [p.path('yes.txt')] });
});

test('a stopped turn, a failed turn and a new folder reach a callback too', async () => {
  const p = await project();
  const first = await openWindow(p);
  await first.turn('before');
  await first.app.close();
  const added = tempFolder();
  const w = await openWindow(p, {
    preferences: { permissionMode: 'default' },
    host: { roots: [p.root, added] },
  });
  const heard = [];
  for (const event of ['DirectoryAdded', 'Interrupt', 'StopFailure'])
    w.app.addHook(callbackHook('test', event, (input) => void heard.push(input)));
  const stopped = w.turn('go', write('a.txt', 'a'));
  await w.asked();
  await Promise.all([w.stop(), stopped]);
  await w.turn('again', { error: { status: 400 } });
  expect(heard).toMatchObject([
    { directory: added },
    { hook_event_name: 'Interrupt' },
    { hook_event_name: 'StopFailure' },
  ]);
});
