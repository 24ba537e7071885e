import { once } from 'node:events';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { cliOn } from '../session/support.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { awkwardServer } from '../support/mcp/entries.ts';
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

test("a definition's MCP server runs for that subagent alone, and ends with it", async () => {
  const servers = JSON.stringify([{ own: awkwardServer() }]);
  const p = await project({
    '.claude/agents/caller.md': `---\nname: caller\ndescription: Calls.\ntools: Read\nmcpServers: ${servers}\n---\nCall.\n`,
  });
  const w = await openWindow(p, { host: { trust: () => 'approved' } });
  p.api.respondWith(
    byTask({ 'ask it': [call('mcp__own__pid')], main: [agent('ask it', { subagent_type: 'caller' })] }),
  );
  await w.turn('main');
  const pid = Number(/^\d+$/m.exec(requestFor(p, 'ask it').lastText)[0]);
  expect(toolNames(p.api.requests.at(-1)).filter((name) => /mcp/i.test(name))).toEqual([]);
  await eventually(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'));
});

test('two subagents that edit one file never overwrite each other, and each is reverted alone', async () => {
  const p = await project({ 'shared.txt': numberedLines(9) });
  const w = await openWindow(p);
  const bothHaveRead = Promise.withResolvers();
  let readers = 0;
  const editing = (from, to) => [
    read('shared.txt'),
    async () => {
      if (++readers === 2) bothHaveRead.resolve();
      await bothHaveRead.promise;
      return edit('shared.txt', from, to);
    },
    ({ lastText }) =>
      lastText.includes('Read it again') ? [read('shared.txt'), edit('shared.txt', from, to)] : say('Done.'),
  ];
  p.api.respondWith(byTask({ A: editing('1', 'a'), B: editing('9', 'b'), main: [[agent('A'), agent('B')]] }));
  await w.turn('main');
  expect(p.read('shared.txt')).toBe(numberedLines(9).replace('1', 'a').replace('9', 'b'));
  await w.restore({ kind: 'revert', number: 2 });
  expect(p.read('shared.txt')).toBe(numberedLines(9).replace('9', 'b'));
});

test('a fork after a compaction, a rewind and a restart reads what its parent reads', async () => {
  const p = await project({ 'big.txt': numberedLines(1500) });
  const w = await openWindow(p);
  await w.turn('long ago', read('big.txt'), say('Read.'));
  await w.turn('recently', say('Fine.'));
  await w.turn('/compact', say('The summary.'));
  await w.turn('abandoned', say('Wrong.'));
  await w.goTo(w.panel.nodes.at(-1).number);
  await w.app.close();
  const again = await openWindow(p);
  await again.turn('now', agent('fork task', { subagent_type: 'fork' }), say('Forked.'), say('Done.'));
  const [parent, fork] = p.api.requests.slice(-3);
  expect([fork.text.startsWith(parent.text), fork.system]).toEqual([true, parent.system]);
  expect(fork.text).toContain('The summary.');
  expect(fork.text).not.toContain('abandoned');
});

async function inBackground() {
  const p = await project({ 'big.txt': numberedLines(1500) });
  const w = await openWindow(p);
  const gate = pauseAt();
  p.api.respondWith(
    byTask({
      slow: [write('slow.txt', 's'), [say('Slow is done.'), gate]],
      main: [agent('slow', { run_in_background: true }), read('big.txt'), say('Started.')],
    }),
  );
  await w.type('main');
  await gate.reached;
  await eventually(() =>
    expect([w.panel.status.activity, w.panel.items.at(-1).kind]).toEqual(['idle', 'turnEnd']),
  );
  return { p, w, gate };
}

test("a background subagent's answer is named for its task, as a compaction may have taken its call", async () => {
  const { p, w, gate } = await inBackground();
  p.api.reply(say('The summary.'));
  await w.type('/compact');
  gate.release();
  await w.app.idle();
  expect(p.api.requests.at(-1).text).toMatch(/The summary[^]*\(slow\) has ended[^]*Slow is done/);
});

test('a background subagent ends with its window, the model is told, and its changes can be reverted', async () => {
  const { p, w } = await inBackground();
  await w.app.close();
  const again = await openWindow(p);
  await again.turn('back');
  expect(p.api.requests.at(-1).lastText).toContain('did not finish');
  await again.restore({ kind: 'revert', number: 2 });
  expect(p.exists('slow.txt')).toBe(false);
});

test('an answer that came while the parent was busy survives a kill, and is told once', async () => {
  const p = await project();
  const busy = pauseAt();
  p.api.respondWith(
    byTask({
      quick: [() => busy.reached.then(() => say('The answer.'))],
      main: [agent('quick', { run_in_background: true }), [say('…'), busy]],
    }),
  );
  const child = (await cliOn(p)).spawn('run', 'main');
  onTestFinished(() => void child.kill('SIGKILL'));
  await busy.reached;
  const logged = () => fs.readFileSync(fs.globSync(`${p.storage}/sessions/*.jsonl`)[0], 'utf8');
  await eventually(() => expect(logged()).toContain('The answer.'));
  child.kill('SIGKILL');
  await once(child, 'exit');
  const w = await openWindow(p);
  await w.openSession((await w.listSessions({ query: '' }))[0]);
  await w.turn('back', say('Heard.'));
  expect(p.api.requests.at(-1).text.split('The answer.')).toHaveLength(2);
});
