import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { cliOn } from '../session/support.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { call, pauseAt, say } from '../support/stand-in/index.ts';
import { agent, bash, byTask, write } from '../support/steps.ts';

const mate = (name, more = {}) => agent(`be ${name}`, { name, ...more });
const send = (to, message) => call('SendMessage', { to, message });
const toolNames = (request) => request.tools.map(({ name }) => name);
const isFor = (task) => (request) => request.messages[0].content.some((block) => block.text === task);
const lastFor = (p, task) => p.api.requests.findLast(isFor(task));
const timesRead = (request, text) => request.text.split(`not the user:\n\n${text}`).length - 1;

/** For each conversation, the reply to the first key that is in what it has just been told. */
const reacting = (scripts) => (request) => {
  const script = scripts[Object.keys(scripts).find((task) => isFor(task)(request))] ?? {};
  return Object.entries(script).find(([heard]) => request.lastText.includes(heard))?.[1] ?? say('Waiting.');
};

async function team(scripts, files = {}, options = {}) {
  const p = await project(files);
  const w = await openWindow(p, options);
  p.api.respondWith(reacting(scripts));
  return { p, w };
}

test('coordinator mode brings its own prompt and tools to a conversation, and takes them away', async () => {
  const { p, w } = await team({});
  for (const text of ['before', '/team crew during', '/team off', 'after']) await w.turn(text);
  expect(
    p.api.requests.map((request) => [
      JSON.stringify(request.system).includes('You coordinate a team'),
      toolNames(request).includes('SendMessage'),
      toolNames(request).includes('TodoWrite'),
    ]),
  ).toEqual([
    [false, false, true],
    [true, true, false],
    [false, false, true],
  ]);
  await expect(w.type('/team')).rejects.toThrow('has no team');
  await expect(w.type('/team a/b')).rejects.toThrow('one word');
});

test('teammates share a task list, and only one gets a task', async () => {
  const worker = (name) => ({
    [`be ${name}`]: call('TaskUpdate', { id: 2, status: 'in_progress' }),
    'waits for 1': call('TaskUpdate', { id: 1, status: 'in_progress' }),
    'Task 1 was updated': [write(`${name}.txt`, name)],
  });
  const { p, w } = await team({
    kickoff: {
      kickoff: [
        call('TaskCreate', { subject: 'First' }),
        call('TaskCreate', { subject: 'Second', blocked_by: [1] }),
        mate('ann'),
        mate('bob'),
      ],
    },
    'be ann': worker('ann'),
    'be bob': worker('bob'),
  });
  await w.turn('/team crew kickoff');
  const [winner, loser] = p.exists('ann.txt') ? ['ann', 'bob'] : ['bob', 'ann'];
  expect(lastFor(p, `be ${loser}`).lastText).toContain(`belongs to ${winner}`);
  await eventually(() =>
    expect(w.panel.status.todos).toMatchObject([
      { content: `First (${winner})`, status: 'in_progress' },
      { content: 'Second', status: 'pending' },
    ]),
  );
  const lane = w.panel.nodes.find(({ label }) => label.startsWith(winner));
  expect(lane.changes.paths).toEqual([`${winner}.txt`]);
  await w.restore({ kind: 'revert', number: lane.number });
  expect(p.exists(`${winner}.txt`)).toBe(false);
});

test('a message to all wakes idle teammates, who remember their earlier work, also after a restart', async () => {
  const { p, w } = await team({
    kickoff: { kickoff: [mate('ann'), mate('bob')], announce: send('all', 'news') },
    'be ann': { 'be ann': say('My first answer.'), news: send('bob', 'from ann') },
  });
  await w.turn('/team crew kickoff');
  expect(lastFor(p, 'kickoff').text).toContain('My first answer.');
  await w.app.close();
  const again = await openWindow(p);
  await again.turn('announce');
  expect(lastFor(p, 'be ann').text).toContain('My first answer.');
  expect(['news', 'from ann'].map((text) => timesRead(lastFor(p, 'be bob'), text))).toEqual([1, 1]);
  expect(again.panel.items.map(({ text }) => text)).toContain('ann → bob: from ann');
});

test('a teammate changes nothing until its plan is approved, and never gets past the mode of the coordinator', async () => {
  const { p, w } = await team(
    {
      kickoff: {
        kickoff: mate('ann', { plan_first: true }),
        'plan one': call('ReviewPlan', { name: 'ann', approve: false, feedback: 'Think again.' }),
        'plan two': call('ReviewPlan', { name: 'ann', approve: true }),
      },
      'be ann': {
        'be ann': [write('early.txt', ''), call('ExitPlanMode', { plan: 'plan one' })],
        'Think again': [write('early.txt', ''), call('ExitPlanMode', { plan: 'plan two' })],
        'is approved': write('late.txt', 'x'),
      },
    },
    {},
    { preferences: { permissionMode: 'default' } },
  );
  await w.type('/team crew kickoff');
  expect(await w.asked()).toMatchObject({ from: 'general-purpose: ann', ask: { label: 'late.txt' } });
  await w.answerWith({ kind: 'yes' });
  await w.app.idle();
  expect(['early.txt', 'late.txt'].map(p.exists)).toEqual([false, true]);
});

test('a teammate that is shut down stops at once, and its task is free again', async () => {
  const gate = pauseAt();
  const { p, w } = await team({
    kickoff: {
      kickoff: [call('TaskCreate', { subject: 'Job' }), mate('ann')],
      enough: [call('ShutdownTeammate', { name: 'ann' }), send('ann', 'hello')],
    },
    'be ann': { 'be ann': call('TaskUpdate', { id: 1, status: 'in_progress' }), updated: [say('…'), gate] },
  });
  await w.type('/team crew kickoff');
  await gate.reached;
  await w.turn('enough');
  expect(lastFor(p, 'kickoff').lastText).toContain('no teammate named ann');
  await eventually(() =>
    expect(w.panel.status).toMatchObject({ agents: [], todos: [{ content: 'Job', status: 'pending' }] }),
  );
});

test('Stop stops the whole team, which does not start again by itself', async () => {
  const gate = pauseAt();
  const { p, w } = await team({
    kickoff: { kickoff: mate('ann') },
    'be ann': { 'be ann': [say('…'), gate] },
  });
  await w.type('/team crew kickoff');
  await gate.reached;
  await w.stop();
  await w.turn('what now');
  expect(p.api.requests.filter(isFor('be ann'))).toHaveLength(1);
  expect(lastFor(p, 'kickoff').lastText).toContain('The user stopped it');
});

test("a rewind takes back messages, tasks and the teammate's memory of them, and undo returns them", async () => {
  const { p, w } = await team({
    kickoff: {
      kickoff: mate('ann'),
      second: [send('ann', 'wrong turn'), call('TaskCreate', { subject: 'Wrong' })],
      probe: send('ann', 'ping'),
    },
    'be ann': { 'wrong turn': write('wrong.txt', 'x') },
  });
  await w.turn('/team crew kickoff');
  await w.turn('second');
  await w.goTo(w.panel.nodes.find(({ tool }) => tool === 'SendMessage').number, 'both', { before: true });
  expect([p.exists('wrong.txt'), w.panel.status.todos]).toEqual([false, []]);
  await w.turn('probe');
  expect(['wrong turn', 'ping'].map((text) => timesRead(lastFor(p, 'be ann'), text))).toEqual([0, 1]);

  await w.restore({ kind: 'undo' });
  expect([p.exists('wrong.txt'), w.panel.status.todos.length]).toEqual([true, 1]);
  await w.turn('probe');
  expect(['wrong turn', 'ping'].map((text) => timesRead(lastFor(p, 'be ann'), text))).toEqual([1, 1]);
});

test('teammates that answer each other for ever are paused', async () => {
  const volley = (to) => Array.from({ length: 20 }, () => send(to, 'ball'));
  const { w } = await team({
    kickoff: { kickoff: [mate('ann'), mate('bob')] },
    'be ann': { 'not the user': volley('bob') },
    'be bob': { 'be bob': volley('ann'), 'not the user': volley('ann') },
  });
  await w.turn('/team crew kickoff');
  const pauses = () => w.panel.items.filter(({ text }) => text?.includes('so it is paused'));
  expect(pauses()).toHaveLength(1);
  expect(w.panel.items.filter(({ text }) => text?.endsWith(': ball')).length).toBeLessThanOrEqual(100);
});

test('hooks hear of tasks and of idling, and can object', async () => {
  const p = await project();
  const hook = (command) => [{ hooks: [{ type: 'command', command }] }];
  const hooks = {
    TaskCreated: hook('cat > ../created.json'),
    TaskCompleted: hook('test -e proof || { echo no proof >&2; exit 2; }'),
    TeammateIdle: hook('test -e proof || { echo keep going >&2; exit 2; }'),
  };
  p.write({ '.claude/settings.json': JSON.stringify({ hooks }) });
  const w = await openWindow(p, { host: { trust: () => 'approved' } });
  const complete = call('TaskUpdate', { id: 1, status: 'completed' });
  p.api.respondWith(
    byTask({
      kickoff: [[call('TaskCreate', { subject: 'Job' }), mate('ann')]],
      'be ann': [complete, say('Giving up.'), bash('touch proof'), complete],
    }),
  );
  await w.turn('/team crew kickoff');
  expect(JSON.parse(p.read('../created.json'))).toMatchObject({ task_subject: 'Job', team_name: 'crew' });
  expect(lastFor(p, 'be ann').text).toMatch(/no proof[^]*keep going[^]*Task 1 was updated/);
});

test('after a kill, a message that was read is not repeated and one that was not is delivered', async () => {
  const p = await project();
  const [reading, sent] = [pauseAt(), pauseAt()];
  p.api.respondWith(
    reacting({
      kickoff: {
        kickoff: mate('ann'),
        '(idle) Ready': send('ann', 'first'),
        'Sent to ann': async (request) => {
          await reading.reached;
          return request.text.split('Sent to ann').length > 2 ? [say('…'), sent] : send('ann', 'second');
        },
      },
      'be ann': { 'be ann': say('Ready.'), first: [say('…'), reading] },
    }),
  );
  const cli = await cliOn(p);
  const child = cli.spawn('run', '/team crew kickoff');
  onTestFinished(() => void child.kill('SIGKILL'));
  await sent.reached;
  child.kill('SIGKILL');
  await once(child, 'exit');

  p.api.respondWith(say('Carrying on.'));
  expect(await cli.run('run', 'go on', '--continue')).toMatchObject({ code: 0 });
  expect(['first', 'second'].map((text) => timesRead(lastFor(p, 'be ann'), text))).toEqual([1, 1]);
  expect(
    ['(idle) Ready.', '(idle) Carrying on.'].map((text) => timesRead(lastFor(p, 'kickoff'), text)),
  ).toEqual([1, 1]);
});
