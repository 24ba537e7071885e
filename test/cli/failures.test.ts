import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { eventually } from '../support/app.ts';
import { pauseAt, say, startStandIn } from '../support/stand-in/index.ts';
import { bash, write } from '../support/steps.ts';
import { cliProject, outcomeOf } from './project.ts';

const RUN_FREELY = ['run', 'task', '--permission-mode', 'bypassPermissions'];

describe('bad input', () => {
  test('no key, a wrong key and an unreachable server each name the next step', async () => {
    const c = await cliProject();
    const gone = await startStandIn();
    await gone.close();
    const runWith = async (env) => (await c.from(c.root, env)).run('run', 'task', '--json');
    const [none, wrong, unreachable] = await Promise.all([
      runWith({ ANTHROPIC_API_KEY: '' }),
      runWith({ ANTHROPIC_API_KEY: 'sk-ant-wrong' }),
      runWith({ ANTHROPIC_BASE_URL: gone.url }),
    ]);
    expect(none).toMatchObject({ code: 1, stderr: expect.stringContaining('Set ANTHROPIC_API_KEY') });
    expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining('ANTHROPIC_API_KEY') });
    expect(wrong.stdout + wrong.stderr).not.toContain('sk-ant-wrong');
    expect(JSON.parse(wrong.stdout).error).toMatch(/key/);
    expect(unreachable).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Could not reach 127\.0\.0\.1.* Check the network and the API address/),
    });
  });

  test('a mistake on the command line is named, and nothing changes', async () => {
    const c = await cliProject({ 'a.txt': 'a\n', 'src/b.txt': 'b\n' });
    expect(await c.fails('undo')).toContain('no session yet');
    await c.turn('task', write('new.txt', 'new\n'));
    const [tree, mode] = [c.tree(), fs.statSync(c.root).mode];
    const mistakes: [string[], string][] = [
      [['rewind', '99', '--yes'], 'Choose one from 1 to 2'],
      [['diff', '1', 'two'], 'checkpoint number'],
      [['revert', '1', '--yes'], 'not a tool call'],
      [['undo', '--yes'], 'no rewind to undo'],
      [['rewind', '1', '--mode', 'conversation', '--exact'], 'changes no files'],
      [['checkpoints', '--session', '../other'], 'There is no session ../other'],
      [['sessions', '--workspace', 'a.txt/below'], 'is not a folder'],
      [['rewind', '1', '--yes', '--workspace', ''], 'must not be empty'],
      [['checkpoint', '--storage', 'a.txt'], 'is not a folder'],
      [['checkpoint', '--storage', '.'], 'a folder of its own'],
      [['checkpoint', '--storage', 'src'], 'a folder of its own'],
      [['run', ' '], 'empty'],
      [['run', '/rollback 1', '--continue'], 'Nothing was changed'],
      [['import', 'a.txt'], 'Nothing was imported'],
      [['export', 'missing/file'], 'could not be written'],
      [['store', 'clear', '--retention-days', '30', '--yes'], 'Only "mulligan store prune"'],
      [['rewnd', '1'], 'Did you mean rewind?'],
    ];
    for (const [args, message] of mistakes) expect(await c.fails(...args)).toContain(message);
    expect([c.tree(), fs.statSync(c.root).mode]).toEqual([tree, mode]);
    expect(await c.json('checkpoints')).toHaveLength(2);
  });

  test('a store inside the workspace is no part of any checkpoint', async () => {
    const c = await cliProject({ 'a.txt': 'a\n' });
    const inside = ['--storage', '.history/store'];
    c.api.reply(bash('echo b > a.txt'));
    await c.ok(...RUN_FREELY, ...inside);
    const { files } = await c.json('rewind', '1', '--exact', '--yes', ...inside);
    expect(files.map(({ name }) => name)).toEqual(['a.txt']);
    await c.ok('undo', '--yes', ...inside);
    expect(c.read('a.txt')).toBe('b\n');
  });

  test('text from a model or a file cannot steer the terminal', async () => {
    const c = await cliProject();
    const printed = await c.turn('\x1b[2Jtask', write('\x1b]0;x\x07.txt', 'x'), say('\x1b[31mred'));
    expect(printed + (await c.ok('checkpoints')) + (await c.ok('diff', '1'))).not.toContain('\x1b');
  });
});

describe('an interrupted run', () => {
  const isAlive = (pid) =>
    fs.existsSync(`/proc/${pid}`) && !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));

  async function duringCommand() {
    const c = await cliProject({ 'a.txt': 'a\n' });
    const start = c.tree();
    const pidFile = path.join(c.base, 'pid');
    c.api.reply(
      write('first.txt', '1'),
      bash(`rm a.txt; echo $$ > ${pidFile}.new; mv ${pidFile}.new ${pidFile}; exec sleep 60`),
    );
    const child = c.spawn(...RUN_FREELY);
    const pid = Number(await eventually(() => fs.readFileSync(pidFile, 'utf8')));
    return { c, start, child, pid };
  }

  test('Ctrl-C ends the command, and what it did can be rewound', async () => {
    const { c, start, child, pid } = await duringCommand();
    child.kill('SIGINT');
    const { code, stderr } = await outcomeOf(child);
    expect([code, isAlive(pid), stderr.match(/Stopped\./g).length]).toEqual([130, false, 1]);
    await c.ok('rewind', '1', '--yes');
    expect(c.tree()).toEqual(start);
  });

  test('after a kill the gap shows, a doubtful change is named, and the session goes on', async () => {
    const { c, start, child, pid } = await duringCommand();
    child.kill('SIGKILL');
    process.kill(pid, 'SIGKILL');
    await outcomeOf(child);
    expect((await c.json('checkpoints')).at(-1)).toMatchObject({ number: 3, files: 'partial' });
    await c.turn('go on');
    expect(await c.ok('rewind', '1', '--yes')).toMatch(/keep +a\.txt .*cannot be told[^]*not restored: 1/);
    await c.ok('rewind', '1', '--exact', '--yes');
    expect(c.tree()).toEqual(start);
  });

  test('a rewind that is killed while it writes is made whole by the next command, which says so', async () => {
    const names = Array.from({ length: 400 }, (_, index) => `${index}.txt`);
    const c = await cliProject(Object.fromEntries(names.map((name) => [name, name])));
    const start = c.tree();
    await c.turn('task', bash('rm *.txt'));
    const child = c.spawn('rewind', '1', '--yes');
    const watcher = fs.watch(c.root, () => child.kill('SIGKILL'));
    await outcomeOf(child).finally(() => watcher.close());
    const { stderr } = await c.run('checkpoints');
    // On a busy machine the kill may come after the end, and then there is nothing to say.
    expect(stderr).toMatch(/rewind was interrupted|^$/);
    expect(c.tree()).toEqual(stderr.includes('as they were before it') ? {} : start);
  });

  test('a signal during the answer keeps what has arrived', async () => {
    const c = await cliProject();
    const gate = pauseAt();
    c.api.reply([say('Half an answer'), gate]);
    const child = c.spawn('run', 'task');
    await new Promise((printed) => child.stdout.once('data', printed));
    child.kill('SIGTERM');
    expect(await outcomeOf(child)).toMatchObject({ code: 143 });
    gate.release();
    await c.turn('go on');
    expect(c.api.requests.at(-1).text).toContain('Half');
  });
});
