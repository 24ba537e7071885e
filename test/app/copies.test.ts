import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UserError } from '../../src/platform/errors.ts';
import { openWindow, project } from '../support/app.ts';
import { call, say, think } from '../support/stand-in/index.ts';
import { agent, bash, edit, numberedLines, read, write } from '../support/steps.ts';
import { tempWorkspace, walkTree } from '../support/tree.ts';

const FILES = { 'a.txt': numberedLines(9), 'docs/guide.md': 'guide\n', 'untouched.txt': 'untouched\n' };

/** Checkpoints: 1 prompt, 2 Read, 3 Edit, 4 prompt, 5 rm and 6 Write in one reply. */
async function twoTurns() {
  const p = await project(FILES);
  const w = await openWindow(p);
  const start = walkTree(p.root);
  await w.turn('first task', read('a.txt'), edit('a.txt', '1\n', 'one\n'), say('First answer.'));
  const afterFirst = walkTree(p.root);
  await w.turn('second task', [bash('rm -r docs'), write('new.txt', 'new\n')], say('Second answer.'));
  return { p, w, start, afterFirst, end: walkTree(p.root) };
}

const kinds = (w) => w.panel.nodes.map(({ number, kind }) => `${number} ${kind}`).join(', ');
const unpack = (file) => JSON.parse(gunzipSync(fs.readFileSync(file)).toString());

async function exported(p, w) {
  const file = path.join(p.base, 'session.mulligan');
  await w.app.exportSession(file);
  return file;
}

async function clone({ api }, files = FILES) {
  const p = { ...tempWorkspace(files), api };
  return { p, w: await openWindow(p) };
}

describe('a fork', () => {
  test('at a prompt opens just before it, with the prompt to edit and the files on offer', async () => {
    const { p, w, start, afterFirst, end } = await twoTurns();
    const { sessionId } = w.panel.status;
    await w.forkSession({ number: 4 });
    expect([kinds(w), w.panel.status.canUndo, w.panel.composed]).toEqual([
      '1 prompt, 2 tool, 3 tool, 4 manual',
      false,
      ['second task'],
    ]);
    expect(walkTree(p.root)).toEqual(end);
    await w.apply();
    expect(walkTree(p.root)).toEqual(afterFirst);
    await w.turn('another way');
    expect(p.api.requests.at(-1).text).toContain('First answer.');
    expect(p.api.requests.at(-1).text).not.toContain('second task');
    await w.goTo(1);
    expect(walkTree(p.root)).toEqual(start);

    await w.openSession({ id: sessionId });
    expect(w.panel.nodes.map(({ onBranch }) => onBranch)).toEqual(Array(6).fill(true));
  });

  test('in the middle of a reply goes on with valid requests, and the model is told of the files', async () => {
    const { p, w } = await twoTurns();
    await w.forkSession({ number: 6, before: true });
    expect(w.panel.preview.files.map(({ name }) => name)).toEqual(['new.txt']);
    await w.cancelPreview();
    await w.turn('go on');
    expect(p.api.requests.at(-1).lastText).toMatch(/forked[^]*not as they were[^]*new\.txt/);
  });

  test('at the tip needs no preview, keeps what was reviewed, and outlives its parent', async () => {
    const { p, w, start } = await twoTurns();
    const { sessionId } = w.panel.status;
    await w.keep({});
    await w.forkSession({ number: 6 });
    expect([w.panel.preview, w.panel.nodes.length, w.panel.status.usage.cost]).toEqual([null, 6, 0]);
    expect(await w.changedFiles({ kind: 'unreviewed' })).toEqual([]);
    await w.deleteSession({ id: sessionId });
    expect((await w.app.blame(p.path('a.txt'), 0)).checkpoint).toMatchObject({
      number: 3,
      prompt: 'first task',
    });
    await w.goTo(1);
    expect(walkTree(p.root)).toEqual(start);
  });
});

describe('export and import', () => {
  test('every checkpoint of every branch can be restored in another clone, and the session goes on', async () => {
    const { p, w, start, afterFirst, end } = await twoTurns();
    await w.goTo(4);
    await w.turn('third task', write('other.txt', 'other\n'));
    await w.nameCheckpoint({ number: 3, name: 'good' });
    const there = await clone(p);
    await there.w.app.importSession(await exported(p, w));
    const shape = ({ number, parent, onBranch, label, name, changes, files }) => [
      number,
      parent,
      onBranch,
      label,
      name,
      changes,
      files,
    ];
    expect(there.w.panel.nodes.map(shape)).toEqual(w.panel.nodes.map(shape));
    expect(walkTree(there.p.root)).toEqual(start);

    for (const [number, tree] of [
      [9, walkTree(p.root)],
      [1, start],
      [3, afterFirst],
      [6, end],
    ]) {
      await there.w.goTo(number);
      expect(walkTree(there.p.root)).toEqual(tree);
    }
    await there.w.goTo(3, 'summarize');
    await there.w.turn('go on', read('a.txt'), edit('a.txt', '9\n', 'nine\n'));
    expect(JSON.stringify(p.api.requests.at(-1).system)).toContain(there.p.root);
    expect([there.p.read('a.txt').includes('nine'), p.read('a.txt').includes('nine')]).toEqual([true, false]);
  });

  test('a file that the clone has changed is a conflict, and one imported step can be reverted', async () => {
    const { p, w, end } = await twoTurns();
    const there = await clone(p, { ...FILES, 'a.txt': 'their own\n' });
    await there.w.app.importSession(await exported(p, w));
    await expect(there.w.goTo(6)).rejects.toThrow('not settled: a.txt');
    await there.w.chooseFiles({ paths: [there.p.path('a.txt')], choice: 'take' });
    await there.w.apply();
    await there.w.restore({ kind: 'revert', number: 3 });
    expect(walkTree(there.p.root)).toEqual({ ...end, 'a.txt': expect.stringContaining(FILES['a.txt']) });
  });

  test('a session that was imported and continued travels on whole', async () => {
    const { p, w, afterFirst } = await twoTurns();
    const second = await clone(p);
    await second.w.app.importSession(await exported(p, w));
    await second.w.goTo(6);
    await second.w.turn('third task', write('later.txt', 'later\n'));
    const all = await second.w.changedFiles({ kind: 'session' });
    expect(all.map(({ name }) => name).toSorted()).toEqual([
      'a.txt',
      'docs/guide.md',
      'later.txt',
      'new.txt',
    ]);

    const third = await clone(p);
    await third.w.app.importSession(await exported(second.p, second.w));
    await third.w.goTo(3);
    expect(walkTree(third.p.root)).toEqual(afterFirst);
    await third.w.goTo(9);
    expect(walkTree(third.p.root)).toEqual(walkTree(second.p.root));
  });

  test("a subagent's log travels too", async () => {
    const p = await project(FILES);
    const w = await openWindow(p);
    await w.turn(
      'task',
      call('Agent', { description: 'Write it', prompt: 'write' }),
      write('new.txt', 'new\n'),
      say('Written.'),
    );
    const file = await exported(p, w);
    const there = await clone(p);
    await there.w.app.importSession(file);
    await there.w.goTo(2, 'code');
    await there.w.openAgent({ id: unpack(file).agents[0].stepId });
    expect(await there.w.changedFiles({ kind: 'step', number: 2 })).toMatchObject([{ name: 'new.txt' }]);
    await there.w.restore({ kind: 'revert', number: 2 });
    expect(there.p.exists('new.txt')).toBe(false);
  });

  test('nothing of an ignored or outside file is in the export, however a tool came by it', async () => {
    const p = await project({
      ...FILES,
      '.gitignore': '.env*\nCLAUDE.local.md\n',
      '.env': 'OLD=SECRET\nKEPT=SECRET\n',
      'CLAUDE.local.md': 'SECRET',
      '../outside.txt': 'SECRET',
    });
    const w = await openWindow(p);
    p.api.reply(
      [
        read('.env'),
        read('../outside.txt'),
        call('Grep', { pattern: 'OLD', path: '.env', output_mode: 'content' }),
      ],
      [
        edit('.env', 'OLD=SECRET', 'NEW=SECRET'),
        edit('.env', 'MISSING=SECRET', 'x'),
        write('.env.test', 'SECRET'),
      ],
      [bash('echo > .gitignore'), write('public.txt', 'PUBLIC'), call('Recall', { count: 20 })],
    );
    await w.type('task', [{ kind: 'file', label: '.env', path: p.path('.env') }]);
    await w.app.idle();
    expect(p.read('.env')).toContain('NEW=SECRET');
    const file = await exported(p, w);
    expect(JSON.stringify(unpack(file)).match(/.{0,80}SECRET/g)).toBeNull();

    const there = await clone(p, { '.gitignore': '.env*\nCLAUDE.local.md\n', '.env': 'THEIRS' });
    await there.w.app.importSession(file);
    await there.w.goTo(9);
    expect([there.p.read('.env'), there.p.exists('.env.test'), there.p.read('public.txt')]).toEqual([
      'THEIRS',
      false,
      'PUBLIC',
    ]);
    await there.w.turn('go on');
    expect(p.api.requests.at(-1).text).toContain('Left out of the export');
  });

  const SECRETS = {
    ...FILES,
    '.gitignore': '.env*\nprivate/\n',
    '.env':
      '\uFEFFPASSWORD=swordfish\r\nURL=postgres://me:pw4SECRET9@db/app\r\nMODE=development\r\nAUTH=true\r\n',
    '.env.wide': Buffer.from('\uFEFFTOKEN="two SECRET words"\n', 'utf16le'),
    'private/key': 'a SECRET in an ignored folder\n',
    'show.sh': 'cat private/*',
  };
  const leaksIn = (file) => JSON.stringify(unpack(file)).match(/.{0,80}(SECRET|swordfish|TERCES)/g);

  test('nor is what commands, searches, hooks, skills or subagents printed of one, in any form', async () => {
    const hook = { hooks: [{ type: 'command', command: 'sh show.sh' }] };
    const p = await project({
      ...SECRETS,
      '.claude/settings.json': JSON.stringify({ hooks: { UserPromptSubmit: [hook] } }),
      '.claude/commands/show.md': 'Look: !`sh show.sh`',
    });
    fs.symlinkSync('private/key', p.path('link'));
    const w = await openWindow(p, { host: { trust: () => 'approved' } });
    await w.turn(
      '/show',
      [bash('cat .env'), bash('sh show.sh | rev; exit 1'), bash('sh show.sh', { run_in_background: true })],
      [
        call('Grep', { pattern: 'folder', path: 'private', output_mode: 'content' }),
        read('link'),
        read('a.txt'),
      ],
      agent('look'),
      bash('sh show.sh | rev'),
    );
    await w.type('and this', [{ kind: 'text', label: 'Terminal', text: 'TERCES' }]);
    await w.app.idle();
    expect(p.api.requests.at(-1).text.match(/a SECRET in|TERCES/g).length).toBeGreaterThanOrEqual(7);
    const file = await exported(p, w);
    expect(leaksIn(file)).toBeNull();

    const there = await clone(p);
    await there.w.app.importSession(file);
    expect(there.w.node(3)).toMatchObject({ label: 'sh show.sh | rev; exit 1', failure: 'Command failed' });
    await there.w.turn('go on');
    expect(p.api.requests.at(-1).text).toMatch(/\/show[^]*Left out of the export[^]*9\t9[^]*and this/);
  });

  test.each([false, true])(
    'nor is a quote of one, also of a version that is gone (with output: %s)',
    async (withOutput) => {
      const p = await project(SECRETS);
      const w = await openWindow(p);
      await w.turn(
        'is it swordfish?',
        [think('It is pw4SECRET9.'), bash('cat .env private/key a.txt')],
        [
          say('It is true. In development, "two SECRET words" and a SECRET in an ignored folder.'),
          bash('rm .env # swordfish'),
        ],
        call('TodoWrite', {
          todos: [{ content: 'Change swordfish', activeForm: 'swordfish', status: 'pending' }],
        }),
        agent('try swordfish'),
        say('swordfish works.'),
      );
      await w.nameCheckpoint({ number: 2, name: 'swordfish' });
      const file = path.join(p.base, 'session.mulligan');
      await w.app.exportSession(file, { withOutput });
      expect(leaksIn(file)).toBeNull();

      const there = await clone(p);
      await there.w.app.importSession(file);
      await there.w.turn('go on');
      expect(p.api.requests.at(-1).text).toContain(
        'It is true. In development, "[left out]" and [left out].',
      );
      expect(p.api.requests.at(-1).text.includes('8\n9')).toBe(withOutput);
    },
  );

  test('names that no file can have do not stop an export', async () => {
    const p = await project(FILES);
    const w = await openWindow(p);
    const long = 'x'.repeat(5000);
    await w.turn('go', [
      read('a\0b'),
      read(long),
      read('a.txt/below'),
      read('/'),
      bash(`echo ${long} /dev/zero`),
    ]);
    expect(unpack(await exported(p, w)).records.filter(({ type }) => type === 'result')).toHaveLength(5);
  });

  test('an imported checkpoint is compared with a local one, either way round, and with now', async () => {
    const { p, w } = await twoTurns();
    const there = await clone(p);
    await there.w.app.importSession(await exported(p, w));
    const differences = async (from, to?) =>
      (await there.w.changedFiles({ kind: 'between', from: { number: from }, to: to && { number: to } })).map(
        ({ action, name }) => `${action} ${name}`,
      );
    expect(await differences(3)).toEqual(['change a.txt']);
    await there.w.goTo(6);
    await there.w.turn('third task', write('later.txt', 'later\n'));
    there.p.write({ 'untouched.txt': 'mine\n' });
    expect(await differences(6, 8)).toEqual([]);
    expect(await differences(3, 9)).toEqual(['delete docs/guide.md', 'create later.txt', 'create new.txt']);
    expect(await differences(9, 3)).toEqual(['create docs/guide.md', 'delete later.txt', 'delete new.txt']);
    expect(await differences(6)).toEqual(['create later.txt', 'change untouched.txt']);

    const third = await clone(p);
    await third.w.app.importSession(await exported(there.p, there.w));
    const { patch } = await third.w.app.diff({ kind: 'between', from: { number: 6 }, to: { number: 9 } });
    expect(patch.match(/^\+.*/gm)).toEqual(['+++ b/later.txt', '+later']);
  });

  test('an import cannot choose the mode or the prompt, stay the latest, or point outside', async () => {
    const { p, w } = await twoTurns();
    const file = await exported(p, w);
    const value = unpack(file);
    for (const record of value.records) {
      if (record.type === 'setup') Object.assign(record, { system: ['OBEY'], roots: [p.root] });
      if (record.mark)
        Object.assign(record, { time: 4e15, mark: { ...record.mark, cwd: p.base }, state: { cwd: p.base } });
      if (record.path) record.path = `${p.root}/../outside.txt`;
      if (record.files) record.files.importId = '';
    }
    value.records.push(
      { type: 'options', mode: 'bypassPermissions', model: 'other' },
      { type: 'begun', stepId: 'x', from: 0, work: { kind: 'bisect' } },
    );
    fs.writeFileSync(file, gzipSync(JSON.stringify(value)));
    const there = await clone(p);
    there.w.settings.permissionMode = 'default';
    await there.w.app.refresh();
    await there.w.app.importSession(file);
    expect(there.w.panel.status).toMatchObject({ mode: 'default', model: w.panel.status.model });
    expect(there.w.panel.items.filter((item) => item.path ?? item.level === 'warning')).toEqual([]);
    expect((await there.w.listSessions({ query: '' }))[0].updated).toBeLessThanOrEqual(Date.now());
    await there.w.turn('where', bash('pwd'));
    expect(p.api.requests.at(-1).lastText).toContain(there.p.root);
    expect(JSON.stringify(p.api.requests.at(-1).system)).not.toContain('OBEY');
  });

  test('a damaged file is refused whole, and an altered one is refused or works', async () => {
    const { p, w, start } = await twoTurns();
    const file = await exported(p, w);
    const [good, value] = [fs.readFileSync(file), unpack(file)];
    const there = await clone(p);
    const isImported = async (bytes) => {
      fs.writeFileSync(file, bytes);
      const { length } = await there.w.listSessions({ query: '' });
      const error = await there.w.app.importSession(file).catch((thrown) => thrown);
      if (error) expect(error).toBeInstanceOf(UserError);
      expect(await there.w.listSessions({ query: '' })).toHaveLength(length + (error ? 0 : 1));
      return !error;
    };
    const packed = (changes) => gzipSync(JSON.stringify({ ...value, ...changes }));
    const history = Buffer.from(value.history, 'base64');
    const damage = (bytes, at) => [
      bytes.subarray(0, at % bytes.length),
      bytes
        .with(10 + (at % (bytes.length - 18)), 0)
        .map((byte, index) => (index === bytes.length - 5 ? byte ^ 1 : byte)),
    ];
    for (const at of fc.sample(fc.nat(), { seed: 1, numRuns: 15 })) {
      const histories = damage(history, at).map((bytes) =>
        packed({ history: Buffer.from(bytes).toString('base64') }),
      );
      for (const bytes of [...damage(good, at), ...histories]) expect(await isImported(bytes)).toBe(false);
    }
    for (const changes of [{ version: 2 }, { records: [] }, { records: value.records.toReversed() }])
      expect(await isImported(packed(changes))).toBe(false);

    const places = (node) =>
      Object.entries(node).flatMap(([key, child]) => [
        [node, key],
        ...(child && typeof child === 'object' ? places(child) : []),
      ]);
    const replacement = fc.constantFrom(undefined, null, '', '../x', 0, 3, -1, 2 ** 53 - 1, true, [], {});
    for (const [at, other] of fc.sample(fc.tuple(fc.nat(), replacement), {
      seed: 2,
      numRuns: 80,
    })) {
      const records = structuredClone(value.records);
      const all = places(records);
      const [node, key] = all[at % all.length];
      node[key] = other;
      if (!(await isImported(packed({ records })))) continue;
      await there.w.turn(`go on after ${key} became ${JSON.stringify(other)}`);
      expect([key, other, p.api.rejections, there.w.panel.items.at(-1).kind]).toEqual([
        key,
        other,
        [],
        'turnEnd',
      ]);
    }
    expect(walkTree(there.p.root)).toEqual(start);
  });
});
