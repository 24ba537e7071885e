import { expect, test } from 'vitest';
import { eventually, openWindow, project } from '../support/app.ts';
import { call, pauseAt, say } from '../support/stand-in/index.ts';
import { agent, bash, byTask, edit, numberedLines, read, write } from '../support/steps.ts';
import { walkTree } from '../support/tree.ts';

const toolNames = (request) => request.tools.map(({ name }) => name);
const requestFor = (p, task) =>
  p.api.requests.findLast((request) => JSON.stringify(request.messages[0]).includes(task));

async function twoAgents() {
  const p = await project({ 'shared.txt': numberedLines(9) });
  const w = await openWindow(p);
  p.api.respondWith(
    byTask({
      'task A': [write('a.txt', 'a\n'), say('A is done.')],
      'task B': [write('b.txt', 'b\n'), say('B is done.')],
      main: [[agent('task A'), agent('task B')], write('main.txt', 'm\n'), say('All done.')],
    }),
  );
  await w.turn('main');
  return { p, w };
}

test('subagents have their own context and log, and return their answers', async () => {
  const { p, w } = await twoAgents();
  expect(requestFor(p, 'task A').text).not.toContain('task B');
  expect(p.api.requests.at(-1).text).toMatch(/A is done[^]*B is done/);
  expect(w.panel.nodes.map(({ tool, agent: lane, changes }) => [tool, lane?.name, changes.paths])).toEqual([
    [undefined, undefined, []],
    ['Agent', 'general-purpose', ['a.txt']],
    ['Agent', 'general-purpose', ['b.txt']],
    ['Write', undefined, ['main.txt']],
  ]);
  expect(await w.listSessions({ query: '' })).toHaveLength(1);

  await w.openAgent({ id: w.node(2).agent.id });
  expect(w.panel.status.viewing).toMatchObject({ label: 'task A' });
  expect(w.panel.nodes.map(({ label }) => label)).toEqual(['task A', 'a.txt']);
  expect(await w.changedFiles({ kind: 'step', number: 2 })).toMatchObject([
    { name: 'a.txt', by: 'the agent' },
  ]);
});

test("their cost counts toward the session's", async () => {
  const { p, w } = await twoAgents();
  const sent = p.api.requests.reduce(
    (sum, { usage }) =>
      sum + usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
    0,
  );
  const { input, cacheRead, cacheWrite } = w.panel.status.usage;
  expect(input + cacheRead + cacheWrite).toBeGreaterThanOrEqual(sent);
});

test('one subagent is reverted alone, and so is one of its steps', async () => {
  const { p, w } = await twoAgents();
  await w.restore({ kind: 'revert', number: 2 });
  expect(['a.txt', 'b.txt', 'main.txt'].map(p.exists)).toEqual([false, true, true]);
  await w.openAgent({ id: w.node(3).agent.id });
  await w.restore({ kind: 'revert', number: 2 });
  expect(['b.txt', 'main.txt'].map(p.exists)).toEqual([false, true]);
});

test("a rewind keeps the subagents whose results stay, and takes back the others'", async () => {
  const { p, w } = await twoAgents();
  await w.goTo(2);
  expect(['a.txt', 'b.txt', 'main.txt'].map(p.exists)).toEqual([true, false, false]);
  await w.goTo(2, 'both', { before: true });
  expect(['a.txt', 'b.txt'].map(p.exists)).toEqual([false, false]);
  await w.goTo(3, 'both', { before: true });
  expect(['a.txt', 'b.txt'].map(p.exists)).toEqual([true, false]);
  await w.goTo(3);
  expect(['a.txt', 'b.txt', 'main.txt'].map(p.exists)).toEqual([true, true, false]);
});

test('a subagent in the background wakes the session with its answer', async () => {
  const p = await project();
  const w = await openWindow(p);
  const gate = pauseAt();
  p.api.respondWith(
    byTask({
      slow: [write('slow.txt', 's'), [say('Slow is done.'), gate]],
      main: [agent('slow', { run_in_background: true }), say('Started.'), say('Heard.')],
    }),
  );
  await w.type('main');
  await gate.reached;
  await eventually(() =>
    expect(w.panel.status).toMatchObject({ activity: 'idle', agents: [{ label: 'slow', steps: 1 }] }),
  );
  gate.release();
  await w.app.idle();
  expect(p.api.requests.at(-1).lastText).toContain('Slow is done.');
  expect(w.node(2).changes.paths).toEqual(['slow.txt']);
});

test('a rewind to before its start stops it and takes its changes back, and its log stays', async () => {
  const p = await project();
  const w = await openWindow(p);
  const start = walkTree(p.root);
  const gate = pauseAt();
  p.api.respondWith(
    byTask({
      slow: [write('slow.txt', 's'), [say('…'), gate]],
      main: [agent('slow', { run_in_background: true })],
    }),
  );
  await w.type('main');
  await gate.reached;
  await eventually(() => expect(w.node(2)).toBeDefined());
  await w.goTo(1);
  expect([walkTree(p.root), w.panel.status.agents]).toEqual([start, []]);
  await w.openAgent({ id: w.node(2).agent.id });
  expect(w.panel.nodes.map(({ label }) => label)).toEqual(['slow', 'slow.txt']);
});

test('one subagent is stopped and the rest go on', async () => {
  const p = await project();
  const w = await openWindow(p);
  const gate = pauseAt();
  p.api.respondWith(
    byTask({
      stuck: [[say('…'), gate]],
      quick: [say('Quick is done.')],
      main: [[agent('stuck'), agent('quick')]],
    }),
  );
  await w.type('main');
  await gate.reached;
  await w.stopAgent({ id: w.panel.status.agents[0].id });
  await w.app.idle();
  expect(p.api.requests.at(-1).lastText).toMatch(/The user stopped it[^]*Quick is done/);
});

test('its approvals reach the user, labelled', async () => {
  const p = await project();
  const w = await openWindow(p, { preferences: { permissionMode: 'default' } });
  p.api.respondWith(byTask({ 'write it': [write('a.txt', 'a')], main: [agent('write it')] }));
  await w.type('main');
  expect((await w.asked()).from).toBe('general-purpose: write it');
  await w.answerWith({ kind: 'yes' });
  await w.app.idle();
  expect(p.read('a.txt')).toBe('a');
});

test('a read-only subagent cannot write, in any mode', async () => {
  const p = await project();
  const w = await openWindow(p);
  p.api.respondWith(
    byTask({
      look: [bash('touch a'), write('b', ''), bash('ls')],
      main: [agent('look', { subagent_type: 'Explore' })],
    }),
  );
  await w.turn('main');
  expect([p.exists('a'), p.exists('b')]).toEqual([false, false]);
  expect(requestFor(p, 'look').text).toContain('You can only read');
});

test('a definition gives the prompt, tools, model and limit, and never more than the parent has', async () => {
  const p = await project({
    '.claude/agents/fixer.md':
      '---\nname: fixer\ndescription: Fixes.\ntools: Read, Bash, Write, Agent\nmodel: opus\nmaxTurns: 2\n---\nYou are the fixer.\n',
    '.claude/settings.json': '{"permissions":{"deny":["Write"]}}',
  });
  const w = await openWindow(p);
  p.api.respondWith(
    byTask({
      'fix it': [agent('nested'), bash('ls'), bash('ls')],
      nested: [],
      main: [agent('fix it', { subagent_type: 'fixer' })],
    }),
  );
  await w.turn('main');
  const request = requestFor(p, 'fix it');
  expect([request.model, toolNames(request)]).toEqual(['claude-opus-5-6', ['Read', 'Bash', 'Agent']]);
  expect(JSON.stringify(request.system)).toContain('You are the fixer.');
  expect(toolNames(requestFor(p, 'nested'))).toEqual(['Read', 'Bash', 'Agent']);
  expect(p.api.requests.at(-1).lastText).toContain('limit of 2 turns');
});

test('nesting is bounded', async () => {
  const p = await project();
  const w = await openWindow(p);
  p.api.respondWith(byTask({ deeper: [agent('deeper')] }));
  await w.turn('deeper');
  expect(p.api.requests.filter(({ lastText }) => lastText.includes('nest at most 3 deep'))).toHaveLength(1);
  expect(p.api.requests).toHaveLength(8);
});

test("a fork starts from the parent's cached prefix", async () => {
  const p = await project({ 'big.txt': numberedLines(1500) });
  const w = await openWindow(p);
  await w.turn(
    'main',
    read('big.txt'),
    agent('fork task', { subagent_type: 'fork' }),
    edit('big.txt', '1500', 'end'),
    call('EnterPlanMode'),
    say('Forked.'),
  );
  const [, parent, fork] = p.api.requests;
  expect([fork.system, fork.tools]).toEqual([parent.system, parent.tools]);
  expect(fork.usage.cache_read_input_tokens).toBeGreaterThan(
    10 * (fork.usage.input_tokens + fork.usage.cache_creation_input_tokens),
  );
  expect([p.read('big.txt').endsWith('end\n'), w.panel.status.mode]).toEqual([true, 'bypassPermissions']);
  await w.openAgent({ id: w.node(3).agent.id });
  expect(w.panel.items[0]).toMatchObject({ kind: 'prompt', text: 'fork task' });
});
