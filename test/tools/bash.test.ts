import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import iconv from 'iconv-lite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { workbench } from './workbench.ts';

/** A zombie has ended, though nothing has collected it yet. */
const isRunning = (pid) =>
  /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout);

function shell(files = {}, overrides = {}) {
  const w = workbench(files, overrides);
  const run = (command, more = {}) => w.call('Bash', { command, ...more });
  const pidIn = async (name) => {
    await expect.poll(() => fs.existsSync(w.at(name)) && w.text(name)).toMatch(/\d\n/);
    return w.text(name).trim();
  };
  return { ...w, run, pidIn };
}

const node = (script) => `'${process.execPath}' -e '${script}'`;
const inOwnSession = (then) =>
  node(`const child = child_process.spawn("sleep", ["600"], { detached: true, stdio: "inherit" });
    fs.writeFileSync("own", child.pid + "\\n"); ${then}`);

describe.skipIf(process.platform === 'win32')('Bash', () => {
  test('output and errors keep their order, and the exit code comes with them', async () => {
    const w = shell();
    expect(await w.run('echo one; echo two >&2; echo three > /dev/stderr; echo four; exit 3')).toMatchObject({
      content: 'one\ntwo\nthree\nfour\n[Exit code 3]',
      exitCode: 3,
      isError: true,
    });
    expect(w.streamed.join('')).toBe('one\ntwo\nthree\nfour\n');
  });

  test.each([
    ['true', '(no output)'],
    ["cat <<'END'\n$HOME `a` \\n\nEND", '$HOME `a` \\n'],
    ['echo "$# $1" # comment', '0'],
    ['sleep 0.1 & wait; echo done', 'done'],
    ["printf '\\033[31m10%%\\r100%%\\033[0m\\r\\nok'", '100%\nok'],
    ["printf 'a\\0b\\0'", 'a\nb'],
  ])('%j prints %j', async (command, content) => {
    expect(await shell().run(command)).toMatchObject({ content, exitCode: 0, isError: false });
  });

  test('a syntax error and a death by signal are failures with a cause', async () => {
    const { run } = shell();
    expect(await run('echo "open')).toMatchObject({
      content: expect.stringContaining('unexpected EOF'),
      isError: true,
    });
    expect(await run('kill -9 $$')).toMatchObject({ exitCode: 137, isError: true });
  });

  test('the directory carries over, also past an exit, and variables do not', async () => {
    const w = shell({ 'a b/file': '' });
    await w.run('cd "a b"; export KEPT=1; exit 1');
    expect((await w.run('pwd; echo "[$KEPT]"')).content).toBe(`${w.at('a b')}\n[]`);
  });

  test('a command is not run in another directory when its own is gone', async () => {
    const w = shell({ 'sub/file': '' });
    await w.run('cd sub');
    fs.rmSync(w.at('sub'), { recursive: true });
    expect(await w.run('touch marker')).toMatchObject({ isError: true, state: { cwd: w.root } });
    expect(fs.readdirSync(w.root)).toEqual([]);
  });

  test('it has only the environment that it is handed', async () => {
    const { run } = shell({}, { environment: async () => ({ PATH: process.env.PATH, GIVEN: 'yes' }) });
    expect((await run('echo "$GIVEN $MULLIGAN_TEST_RUN"')).content).toBe('yes');
  });

  test('pagers, editors and prompts finish or fail at once', async () => {
    const { run } = shell({ a: '' });
    await run(
      'git init -q; git config user.name A; git config user.email a@example.com; git config core.editor vi',
    );
    await run('git config core.pager "sleep 600"; git commit -q --allow-empty -m "$(seq 500)"; git add a');
    expect((await run('git --paginate log')).exitCode).toBe(0);
    expect((await run('git commit')).content).toContain('empty commit message');
    expect((await run('read -r answer')).exitCode).toBe(1);
    expect((await run('read -r answer < /dev/tty')).exitCode).toBe(1);
  });

  test('it returns when the shell exits, and reports the children that live on', async () => {
    const w = shell();
    const { content, exitCode } = await w.run(
      'sleep 600 >/dev/null 2>&1 & echo $! > silent; while sleep 0.05; do echo noise; done & echo $! > noisy',
    );
    const pids = [await w.pidIn('silent'), await w.pidIn('noisy')];
    expect([exitCode, pids.map(isRunning)]).toEqual([0, [true, true]]);
    await w.call('TaskStop', { task_id: /still running, as (task-\w+)/.exec(content)[1] });
    await expect.poll(() => pids.some(isRunning)).toBe(false);
  });

  test('a child that has escaped into its own session is reported, not claimed to be stopped', async () => {
    const w = shell();
    const { content } = await w.run(inOwnSession('child.unref()'));
    const pid = await w.pidIn('own');
    onTestFinished(() => void process.kill(Number(pid)));
    expect(await w.call('TaskStop', { task_id: /task-\w+/.exec(content)[0] })).toMatchObject({
      content: expect.stringContaining('still running'),
      isError: true,
    });
  });

  test('Stop ends every process under the command, even one that ignores the request', async () => {
    const w = shell();
    const running = w.run(
      `(trap '' TERM; exec sleep 600) & echo $! > stubborn; echo begun; ${inOwnSession('')}`,
    );
    const pids = [await w.pidIn('stubborn'), await w.pidIn('own')];
    w.stop.abort();
    const { content, killed } = await running;
    expect([content.startsWith('begun'), content.includes('still running'), killed]).toEqual([
      true,
      false,
      true,
    ]);
    await expect.poll(() => pids.some(isRunning)).toBe(false);
  });

  test('a pipeline times out', async () => {
    expect(await shell().run('sleep 600 | cat', { timeout: 200 })).toMatchObject({
      content: expect.stringContaining('timed out'),
      killed: true,
      isError: true,
    });
  });

  test.each(['yes 😀', "yes 😀 | tr -d '\\n'"])('endless output stays bounded: %s', async (flood) => {
    const w = shell();
    const running = w.run(`echo first; ${flood}`);
    await expect.poll(() => w.streamed.filter((text) => text.length > 4000).length).toBeGreaterThan(8);
    w.stop.abort();
    const { content } = await running;
    expect(content).toMatch(/^first\n😀.*bytes left out.*😀.*stopped/su);
    expect(content.length).toBeLessThan(31_000);
    expect(w.streamed.every((text) => text.length <= 8000 && text.isWellFormed())).toBe(true);
  });

  test('long output keeps its start and its end, in whole lines', async () => {
    const { content } = await shell().run('seq 100000 300000');
    expect(content).toMatch(/^100000\n(\d{6}\n)+\n\[\d+ bytes left out.*\]\n(\d{6}\n)+300000$/);
  });

  test('GBK output is decoded and marked, and UTF-8 may come a byte at a time', async () => {
    const message = '错误：系统找不到指定的文件，请检查路径';
    const w = shell({ gbk: iconv.encode(message, 'gbk') });
    const slowly = 'for byte in 344 270 255 346 226 207; do printf "\\\\$byte"; sleep 0.06; done';
    expect([(await w.run(slowly)).content, w.streamed.join('')]).toEqual(['中文', '中文']);
    expect((await w.run('cat gbk')).content).toMatch(new RegExp(`^${message}\n.*not valid UTF-8`));
  });

  test('a background command shows its output so far, outlives the turn and gives its result', async () => {
    const w = shell({ 'sub/file': '' });
    const command = 'echo ready; until [ -e go ]; do sleep 0.05; done; cd sub; echo bye; exit 2';
    const { background } = await w.run(command, { run_in_background: true });
    const output = async () => (await w.call('TaskOutput', { task_id: background.id })).content;
    await expect.poll(output).toBe('ready\n[Still running]');
    w.stop.abort();
    w.put('go', '');
    const result = await background.done;
    expect(result).toMatchObject({ content: 'ready\nbye\n[Exit code 2]', exitCode: 2 });
    expect(result.state).toBeUndefined();
  });

  test('TaskOutput can wait for the end', async () => {
    const w = shell();
    const { background } = await w.run('sleep 0.2; echo built', { run_in_background: true });
    const { content } = await w.call('TaskOutput', { task_id: background.id, timeout: 100_000 });
    expect(content).toBe('built\n[Ended with exit code 0]');
  });

  test('background commands are stopped one by one, or all at once', async () => {
    const w = shell();
    const start = async () => (await w.run('sleep 600', { run_in_background: true })).background;
    const [one, two] = [await start(), await start()];
    await w.toolbox.stopCommand(one.id);
    expect((await one.done).killed).toBe(true);
    await expect(w.call('TaskStop', { task_id: 'nope' })).rejects.toThrow(
      `Running now:\n${two.id}: sleep 600`,
    );
    await w.toolbox.stopBackground();
    expect((await two.done).killed).toBe(true);
  });

  test.each([
    [{ command: 'ls 2>&1 | head && pwd' }, true, 'nothing'],
    [{ command: 'ls > list' }, false, 'anything'],
    [{ command: 'cd sub && ls' }, false, 'nothing'],
    [{ command: 'ls &' }, false, 'nothing'],
    [{ command: 'ls', run_in_background: true }, false, 'anything'],
  ])('%j is read-only: %s, and writes %s', async (input, readOnly, writes) => {
    const w = shell();
    expect(await w.tool('Bash').isReadOnly(input)).toBe(readOnly);
    expect((await w.prepare('Bash', input)).writes).toBe(writes);
  });
});
