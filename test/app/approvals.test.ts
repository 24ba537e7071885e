import { expect, test, vi, onTestFinished } from 'vitest';
import { eventually, openWindow, project } from '../support/app.ts';
import { call, pauseAt, say } from '../support/stand-in/index.ts';
import { bash, edit, numberedLines, read, write } from '../support/steps.ts';

async function asking(files = {}, permissionMode = 'default') {
  const p = await project(files);
  return { p, w: await openWindow(p, { preferences: { permissionMode } }) };
}

test('a change too long for its card opens whole in the diff editor', async () => {
  const { w } = await asking();
  const answers = w.answerWith({ kind: 'yes' }).then(() => w.answerWith({ kind: 'no' }));
  await Promise.all([answers, w.turn('go', write('short', 'a\n'), write('long', numberedLines(300)))]);
  expect(w.editor.shown).toMatchObject([{ title: 'long', diffs: [{ after: { text: numberedLines(300) } }] }]);
});

test('an approval shows the diff, and nothing is written before the answer', async () => {
  const { p, w } = await asking({ 'a.txt': 'one\n' });
  const turn = w.turn('go', read('a.txt'), edit('a.txt', 'one', 'two'));
  expect((await w.asked()).ask.diff.hunks[0].lines).toEqual(['-one', '+two']);
  expect([p.read('a.txt'), w.panel.status.activity]).toEqual(['one\n', 'waiting']);
  await w.answerWith({ kind: 'yes' });
  await turn;
  expect(p.read('a.txt')).toBe('two\n');
});

test('an edit that went stale while it waited is not applied', async () => {
  const { p, w } = await asking({ 'a.txt': 'one\n' });
  const turn = w.turn('go', read('a.txt'), edit('a.txt', 'one', 'two'));
  await w.asked();
  w.editor.unsaved.set(p.path('a.txt'), 'one\ntyped\n');
  await w.answerWith({ kind: 'yes' });
  await turn;
  expect([p.read('a.txt'), w.editor.unsaved.get(p.path('a.txt'))]).toEqual(['one\n', 'one\ntyped\n']);
});

test('a denial carries its reason, and the same thing is not asked again in that turn', async () => {
  const { p, w } = await asking();
  const turn = w.turn('go', bash('git push'), bash('git push'));
  const ask = await w.answerWith({ kind: 'no', reason: 'Not before review.' });
  await turn;
  expect(ask.irreversible).not.toEqual([]);
  expect(p.api.requests.slice(1).map(({ lastText }) => lastText)).toEqual([
    expect.stringContaining('Not before review.'),
    expect.stringContaining('already refused'),
  ]);
  expect(w.node(2).failure).toBeDefined();
});

test('"always" holds for later turns and windows', async () => {
  const { p, w } = await asking();
  await Promise.all([
    w.turn('go', bash('git init'), bash('git init')),
    w.answerWith({ kind: 'yes', always: true }),
  ]);
  const other = await openWindow({ ...p, memory: undefined }, { preferences: { permissionMode: 'dontAsk' } });
  await other.turn('again', bash('git init'));
  expect(other.node(2).failure).toBeUndefined();
});

test('Stop during an approval answers every call, and the next prompt works', async () => {
  const { p, w } = await asking();
  const turn = w.turn('go', [write('a.txt', 'a'), write('b.txt', 'b')]);
  await w.asked();
  await w.stop();
  await turn;
  expect([w.panel.status.ask, p.exists('a.txt'), w.panel.nodes.length]).toEqual([null, false, 3]);
  await w.turn('next', say('Fine.'));
  expect(w.panel.items.at(-2).text).toBe('Fine.');
});

test('plan mode refuses edits until the plan is approved', async () => {
  const { p, w } = await asking();
  const turn = w.turn(
    '/plan add a file',
    write('early.txt', ''),
    call('ExitPlanMode', { plan: '1. Add it.' }),
    write('a.txt', 'a'),
  );
  expect(await w.answerWith({ kind: 'yes', always: true })).toEqual({ kind: 'plan', plan: '1. Add it.' });
  await turn;
  expect(p.api.requests[0].text).toContain('Plan mode is on');
  expect([p.exists('early.txt'), p.exists('a.txt'), w.panel.status.mode]).toEqual([
    false,
    true,
    'acceptEdits',
  ]);
});

test('auto mode lets the small model approve, and asks the user when it doubts', async () => {
  const { p, w } = await asking({}, 'auto');
  p.api.respondToSmallWith(({ text }) => say(text.includes('risky') ? 'VERDICT: ASK It is risky.' : 'ALLOW'));
  const turn = w.turn(
    'go',
    bash('node -e "fs.mkdirSync(`fine`)"'.replaceAll('`', "'")),
    bash('node risky.js'),
  );
  expect((await w.answerWith({ kind: 'no' })).reason).toContain('It is risky.');
  await turn;
  expect(p.exists('fine')).toBe(true);
});

test('the task list and the working directory are rewound with the conversation', async () => {
  const { p, w } = await asking({ 'sub/': '' }, 'bypassPermissions');
  await w.turn('first');
  await w.turn(
    'second',
    call('TodoWrite', { todos: [{ content: 'Task', activeForm: 'Doing', status: 'pending' }] }),
    bash('cd sub'),
    bash('pwd'),
  );
  expect([w.panel.status.todos.length, p.api.requests.at(-1).lastText.trim()]).toEqual([1, p.path('sub')]);
  await w.goTo(2, 'conversation');
  await w.turn('third', bash('pwd'));
  expect([w.panel.status.todos, p.api.requests.at(-1).lastText.trim()]).toEqual([[], p.root]);
});

test('the API key reaches no command and no file of the store', async () => {
  const { p, w } = await asking({}, 'bypassPermissions');
  vi.stubEnv('ANTHROPIC_API_KEY', p.api.apiKey);
  onTestFinished(() => void vi.unstubAllEnvs());
  await w.turn('go', bash('env'), bash(`grep -rl sk-ant-stand"-"in ${p.storage}; echo searched`));
  expect(p.api.requests.at(-1).text).not.toContain(p.api.apiKey);
  expect(p.api.requests.at(-1).lastText.trim()).toBe('searched');
});

test('reads in one reply run side by side, and their results keep their order', async () => {
  const { p, w } = await asking({ 'a.txt': 'A', 'b.txt': 'B' });
  await w.turn('go', [read('a.txt'), read('b.txt')]);
  const cards = w.updates
    .filter(({ item }) => item?.kind === 'tool')
    .map(({ type, item }) => `${type} ${item.label} ${item.status}`);
  expect(cards.indexOf('addItem b.txt running')).toBeLessThan(cards.indexOf('changeItem a.txt done'));
  expect(p.api.requests.at(-1).lastText).toMatch(/A[^]*B/);
});

test("a queued message reaches the model between calls, and a background command's result at the next prompt", async () => {
  const { p, w } = await asking({}, 'bypassPermissions');
  const gate = pauseAt();
  const waits = 'while [ ! -e ../go ]; do sleep 0.05; done; echo LATE | tee late.txt';
  const turn = w.turn('go', [bash(waits, { run_in_background: true }), gate]);
  await gate.reached;
  await w.type('also this');
  expect(w.panel.status.queue).toMatchObject([{ text: 'also this' }]);
  gate.release();
  await turn;
  expect(p.api.requests.map(({ lastText }) => lastText.includes('also this'))).toEqual([false, true]);

  p.write({ '../go': '' });
  await eventually(() => expect(w.node(2).changes.paths).toEqual(['late.txt']));
  await w.turn('next');
  expect(p.api.requests.at(-1).lastText).toContain('LATE');
});

test('a mentioned file is attached and can be edited, unless a rule denies it', async () => {
  const { p, w } = await asking(
    { 'a.txt': 'one\n', 'no.txt': 'x', '.claude/settings.json': '{"permissions":{"deny":["Read(no.txt)"]}}' },
    'acceptEdits',
  );
  const file = (name) => ({ kind: 'file', label: name, path: p.path(name) });
  await expect(w.type('look', [file('no.txt')])).rejects.toThrow('no.txt could not be attached');
  p.api.reply(edit('a.txt', 'one', 'two'));
  await w.type('change it', [file('a.txt')]);
  await w.app.idle();
  expect(p.read('a.txt')).toBe('two\n');
});
