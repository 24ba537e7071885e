import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { project } from './support.ts';

const COMMAND = { kind: 'workspace' } as const;

describe('a step', () => {
  it('is credited with its own changes, apart from those found before it', async () => {
    const p = await project({ 'a.txt': 'one\n', 'b.txt': 'one\n' });
    p.write({ 'b.txt': 'user\n' });
    const step = p.agent.newStep();
    expect((await p.store.beginStep(step, COMMAND)).others).toEqual({
      files: 1,
      added: 1,
      removed: 1,
      paths: [p.path('b.txt')],
    });
    p.write({ 'a.txt': 'one\ntwo\n', 'new/c.txt': '1\n2\n3' });
    const end = await p.store.endStep(step, { time: Date.now() });
    expect(end.own).toEqual({
      files: 2,
      added: 4,
      removed: 0,
      paths: [p.path('a.txt'), p.path('new/c.txt')],
    });
    expect(end.others.files).toBe(0);
  });

  it('that changes nothing stores nothing', async () => {
    const p = await project({ 'a.txt': 'a' });
    await p.agent.write('a.txt', 'a');
    await p.agent.step({ kind: 'files', paths: [p.path('never/made.txt')] }, () => undefined);
    await p.agent.run('touch a.txt');
    expect((await p.store.current()).position).toBe(p.start.position);
  });

  it('waits for a scan that was started before it', async () => {
    const p = await project({ 'a.txt': 'a' });
    const step = p.agent.newStep();
    await p.store.beginStep(step, COMMAND);
    p.write({ 'a.txt': 'shell' });
    const closing = p.store.endStep(step, { time: Date.now() });
    const edit = await p.agent.write('a.txt', 'tool');
    await p.agent.rewind({ ...(await closing), time: 0, scanned: true });
    expect([edit.own.files, p.read('a.txt')]).toEqual([1, 'shell']);
  });

  it('is not credited with what the editor saved while it ran', async () => {
    const p = await project({ 'a.txt': 'a', 'b.txt': 'b' });
    await p.agent.run(async () => {
      p.write({ 'a.txt': 'command', 'b.txt': 'user' });
      await p.store.noteEditorSave(p.path('b.txt'));
    });
    expect(await p.agent.preview(p.start)).toEqual({ 'a.txt': 'own' });
  });

  it('keeps what other captures find while it runs in the foreground', async () => {
    const p = await project();
    const step = await p.agent.run(async () => {
      p.write({ early: '' });
      await p.agent.checkpoint();
      p.write({ late: '' });
    });
    expect(step.own.files).toBe(2);
  });

  it('and one beside it are taken back together, but neither alone', async () => {
    const p = await project();
    const [a, b] = ['agent/a', 'agent/b'].map((stepId) => ({ sessionId: 'one', stepId }));
    for (const step of [a, b]) await p.store.beginStep(step, COMMAND);
    p.write({ either: '' });
    for (const step of [a, b]) await p.store.endStep(step, { time: Date.now() });
    const preview = (steps) => p.agent.preview(p.start, undefined, { own: { ...p.agent.own, ...steps } });
    expect(await preview({ stepIds: ['agent'] })).toEqual({ either: 'own' });
    expect(await preview({ exceptStepIds: ['agent/a'] })).toEqual({ either: '(unknown)' });
    expect(await preview({ stepIds: ['age'] })).toEqual({});
  });

  it('keeps its file though a command runs in the background, or another window scans', async () => {
    const p = await project({ 'a.txt': 'a' });
    const other = await p.open('two');
    await p.store.beginStep(p.agent.newStep(), COMMAND);
    const edit = await p.agent.step({ kind: 'files', paths: [p.path('a.txt')] }, async () => {
      p.write({ 'a.txt': 'tool' });
      await other.checkpoint();
    });
    expect(edit.own.files).toBe(1);
  });
});

describe('the author cannot be told', () => {
  it.each([
    ['dated after the end of the call', () => ({ time: Date.now() - 1000 })],
    ['made by a step that was killed', () => ({ time: Date.now(), killed: true })],
  ])('of a change %s', async (_name, ending) => {
    const p = await project({ 'a.txt': 'a', 'b.txt': 'b' });
    const step = p.agent.newStep();
    await p.store.beginStep(step, COMMAND);
    p.write({ 'a.txt': 'changed' });
    p.remove('b.txt');
    expect((await p.store.endStep(step, ending())).own.files).toBe(0);
    expect(await p.agent.preview(p.start)).toEqual({ 'a.txt': '(unknown)', 'b.txt': '(unknown)' });
  });

  it('while two windows both run commands, and can again once one has ended', async () => {
    const p = await project();
    const other = await p.open('two');
    const long = other.newStep();
    await other.store.beginStep(long, COMMAND);
    const short = await p.agent.run('touch either');
    p.write({ later: '' });
    expect((await other.store.endStep(long, { time: Date.now() })).own.paths).toEqual([p.path('later')]);
    expect((await p.store.history(p.path('either')))[0].author).toEqual({
      kind: 'unknown',
      suspects: [long, short.step],
      oneOfThem: true,
    });
    expect(await p.agent.preview(p.start)).toEqual({ either: '(unknown)' });
  });

  it('of what a background command has done so far', async () => {
    const p = await project();
    const step = p.agent.newStep();
    await p.store.beginStep(step, COMMAND);
    await p.store.detachStep(step);
    p.write({ 'out.txt': '' });
    expect(await p.agent.preview(p.start)).toEqual({ 'out.txt': '(unknown)' });
  });

  it('of what a step left when its process went, and only of that', async () => {
    const p = await project({ 'a.txt': 'a' });
    await p.store.beginStep(p.agent.newStep(), COMMAND);
    p.write({ 'a.txt': 'half done' });
    await p.store.close();
    const agent = await p.open();
    await agent.step({ kind: 'workspace', shareScan: true }, () => p.write({ 'b.txt': 'b' }));
    p.write({ 'mine.txt': 'mine' });
    await agent.checkpoint();
    expect(await agent.preview(p.start)).toEqual({ 'a.txt': '(unknown)', 'b.txt': 'own' });
  });

  it("never because of an old ctime: a moved folder's files are the step's", async () => {
    const p = await project({ '../incoming/old.txt': 'old' });
    await setTimeout(30);
    expect((await p.agent.run('mv ../incoming .')).own.paths).toEqual([p.path('incoming/old.txt')]);
  });
});

describe('git', () => {
  async function repository() {
    const p = await project({ 'a.txt': '1\n', 'b.txt': '1\n' });
    for (const command of [
      ['init', '-b', 'main'],
      ['add', '.'],
      ['commit', '-m', 'first'],
      ['pack-refs', '--all'],
    ])
      p.git(...command);
    return { ...p, start: await p.agent.checkpoint() };
  }

  it('keeps its refs, index and stash, and the preview says that HEAD has moved', async () => {
    const p = await repository();
    expect(p.start.git).toEqual([
      { root: p.root, branch: 'main', commit: p.git('rev-parse', 'HEAD').trim() },
    ]);
    await p.agent.write('a.txt', '2\n');
    p.git('commit', '-am', 'second');
    p.write({ 'b.txt': 'staged\n' });
    p.git('add', 'b.txt');
    const inGit = () => Object.entries(p.tree()).filter(([name]) => name.startsWith('.git/'));
    const before = inGit();
    const { plan } = await p.agent.rewind(p.start);
    expect(plan).toMatchObject({
      branchSwitched: false,
      headMoved: [{ now: { commit: p.git('rev-parse', 'HEAD').trim() } }],
    });
    expect([p.read('a.txt'), inGit()]).toEqual(['1\n', before]);
  });

  it('ticks nothing once someone else has switched the branch, but does if the agent has', async () => {
    const p = await repository();
    await p.agent.run('git checkout -b feature; echo 2 > a.txt');
    expect(await p.agent.preview(p.start)).toEqual({ 'a.txt': 'own' });
    p.git('checkout', '-b', 'other');
    for (let scans = 0; scans < 2; scans++) {
      expect(await p.agent.plan(p.start)).toMatchObject({ branchSwitched: true, files: [{ ticked: false }] });
      await p.agent.run('true');
    }
    expect(await p.agent.preview(p.start, { kind: 'exact' })).toEqual({ 'a.txt': 'own' });
  });
});
