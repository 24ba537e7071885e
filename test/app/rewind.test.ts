import fs from 'node:fs';
import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { eventually, openWindow, project } from '../support/app.ts';
import { pauseAt, say } from '../support/stand-in/index.ts';
import { bash, edit, numberedLines, read, write } from '../support/steps.ts';
import { walkTree } from '../support/tree.ts';

/** Checkpoints: 1 prompt, 2 Read, 3 Edit, 4 prompt, 5 rm, 6 Write. */
async function twoTurns() {
  const p = await project({ 'a.txt': numberedLines(9), 'docs/guide.md': 'guide\n' });
  const w = await openWindow(p);
  const start = walkTree(p.root);
  await w.turn('first task', read('a.txt'), edit('a.txt', '1\n', 'one\n'), say('First answer.'));
  const afterFirst = walkTree(p.root);
  await w.turn('second task', bash('rm -r docs'), write('new.txt', 'new\n'), say('Second answer.'));
  return { p, w, start, afterFirst, end: walkTree(p.root) };
}

async function nextRequest(p, w) {
  await w.turn('next');
  return p.api.requests.at(-1);
}

test('every prompt and call is a node with its counts', async () => {
  const { w } = await twoTurns();
  expect(
    w.panel.nodes.map(({ number, kind, tool, changes }) => [
      number,
      tool ?? kind,
      changes.added,
      changes.removed,
    ]),
  ).toEqual([
    [1, 'prompt', 0, 0],
    [2, 'Read', 0, 0],
    [3, 'Edit', 1, 1],
    [4, 'prompt', 0, 0],
    [5, 'Bash', 0, 1],
    [6, 'Write', 1, 0],
  ]);
  expect(w.panel.nodes.every((node) => node.files === 'saved')).toBe(true);
  expect(
    (await w.changedFiles({ kind: 'step', number: 5 })).map(({ name, action }) => [name, action]),
  ).toContainEqual(['docs/guide.md', 'delete']);
});

test('the updates add up to what a reloaded panel is sent', async () => {
  const { w } = await twoTurns();
  const { chat, timeline } = await w.getState();
  expect(w.panel.items).toEqual(chat.items);
  expect(w.panel.nodes).toEqual(timeline.nodes);
  expect(w.updates.filter(({ type }) => type === 'reset')).toEqual([]);
});

describe('the five actions', () => {
  test('code and conversation go back, and the prompt returns to the composer', async () => {
    const { p, w, afterFirst, end } = await twoTurns();
    await w.rewind({ kind: 'rewind', to: { number: 4 }, mode: 'both' });
    expect(w.panel.preview.files.map(({ name, action }) => [name, action])).toEqual(
      expect.arrayContaining([
        ['docs/guide.md', 'create'],
        ['new.txt', 'delete'],
      ]),
    );
    expect(w.editor.previewed).toHaveLength(2);
    expect(walkTree(p.root)).toEqual(end);

    await w.apply();
    expect(walkTree(p.root)).toEqual(afterFirst);
    expect(w.panel.composed).toEqual(['second task']);
    const { text } = await nextRequest(p, w);
    expect(text).toContain('First answer.');
    expect(text).not.toMatch(/second task|Second answer|mulligan-notice>\nThe user went back/);
  });

  test('a cancelled preview changes nothing', async () => {
    const { p, w, end } = await twoTurns();
    await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'both' });
    await w.cancelPreview();
    expect(w.panel.preview).toBeNull();
    expect(walkTree(p.root)).toEqual(end);
    expect(w.panel.nodes).toHaveLength(6);
  });

  test('conversation only keeps the files, and the model is told which differ', async () => {
    const { p, w, end } = await twoTurns();
    await w.goTo(4, 'conversation');
    expect(walkTree(p.root)).toEqual(end);
    const { text, lastText } = await nextRequest(p, w);
    expect(text).not.toContain('Second answer.');
    expect(lastText).toContain('- new.txt');
  });

  test('code only keeps the conversation, and the model is told what was restored', async () => {
    const { p, w, start } = await twoTurns();
    await w.goTo(1, 'code');
    expect(walkTree(p.root)).toEqual(start);
    const { text, lastText } = await nextRequest(p, w);
    expect(text).toContain('Second answer.');
    expect(lastText).toMatch(/restored these files[^]*- a\.txt/);
  });

  test('a summary replaces what came after, and the files stay', async () => {
    const { p, w, end } = await twoTurns();
    p.api.reply(say('SUMMARY: docs went, new.txt came.'));
    await w.goTo(4, 'summarize');
    expect(p.api.requests.at(-1).lastText).toContain('"second task"');
    expect(walkTree(p.root)).toEqual(end);
    const { text } = await nextRequest(p, w);
    expect(text).toMatch(/First answer[^]*SUMMARY: docs went/);
    expect(text).not.toContain('Second answer.');
  });

  test('a summary up to a point replaces what came before it', async () => {
    const { p, w } = await twoTurns();
    p.api.reply(say('SUMMARY: a.txt was edited.'));
    await w.goTo(4, 'summarizeBefore');
    expect(p.api.requests.at(-1).text).not.toContain('second task');
    const { text } = await nextRequest(p, w);
    expect(text).toMatch(/SUMMARY: a\.txt was edited[^]*second task[^]*Second answer/);
    expect(text).not.toContain('First answer.');
  });

  test('one file is restored and the others stay', async () => {
    const { p, w } = await twoTurns();
    await w.restore({ kind: 'files', to: { number: 5, before: true }, paths: [p.path('docs/guide.md')] });
    expect([p.read('docs/guide.md'), p.exists('new.txt')]).toEqual(['guide\n', true]);
    expect((await nextRequest(p, w)).lastText).toContain('- docs/guide.md');
  });
});

test('a tool node goes to just before its step or just after it', async () => {
  const { p, w } = await twoTurns();
  await w.goTo(5, 'both', { before: true });
  expect(p.exists('docs/guide.md')).toBe(true);
  expect((await nextRequest(p, w)).lastText).toContain('was taken back');
  await w.goTo(5, 'both');
  expect([p.exists('docs'), p.exists('new.txt')]).toEqual([false, false]);
});

test.each(['both', 'code', 'conversation', 'summarize', 'summarizeBefore'])(
  'undo takes back a rewind of %s, after a restart too',
  async (mode) => {
    const { p, w, end } = await twoTurns();
    await w.goTo(4, mode);
    await w.app.close();

    const again = await openWindow(p);
    await again.restore({ kind: 'undo' });
    expect(walkTree(p.root)).toEqual(end);
    const { text } = await nextRequest(p, again);
    expect(text).toMatch(/First answer[^]*Second answer/);
    expect(text).not.toMatch(/The user (went back|restored)|summary/);
  },
);

test('undoing an undo redoes', async () => {
  const { p, w, start } = await twoTurns();
  await w.goTo(1);
  await w.restore({ kind: 'undo' });
  await w.restore({ kind: 'undo' });
  expect(walkTree(p.root)).toEqual(start);
  expect((await nextRequest(p, w)).text).not.toContain('first task');
});

test('the branch that was left can be gone back to, with a manual edit', async () => {
  const { p, w } = await twoTurns();
  p.write({ 'new.txt': 'new\nmine\n' });
  const tip = walkTree(p.root);
  await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'both', exact: true });
  await w.apply();
  await w.turn('another way', write('other.txt', 'x'));
  await w.app.close();

  const again = await openWindow(p);
  expect(again.node(6).onBranch).toBe(false);
  await again.goTo(7);
  expect(walkTree(p.root)).toEqual(tip);
  expect((await nextRequest(p, again)).text).toContain('Second answer.');
});

test('a rewind into the middle of a reply keeps it whole and answers its later calls', async () => {
  const p = await project();
  const w = await openWindow(p);
  await w.turn('go', [write('1.txt', '1'), write('2.txt', '2'), write('3.txt', '3')]);
  await w.goTo(2, 'conversation');
  const [results] = (await nextRequest(p, w)).messages.slice(-1).map(({ content }) => content);
  expect(results.slice(0, 3).map((block) => [block.type, block.is_error])).toEqual([
    ['tool_result', undefined],
    ['tool_result', true],
    ['tool_result', true],
  ]);
  expect(JSON.stringify(results[1])).toContain('remains');
});

describe("other people's work", () => {
  test("the user's edits are kept or merged by default, and marked on the timeline", async () => {
    const { p, w } = await twoTurns();
    p.write({ 'a.txt': p.read('a.txt').replace('9', 'nine'), 'notes.md': 'mine' });
    await w.turn('third');
    expect(w.node(7).outside).toMatchObject({ files: 2 });
    await w.goTo(1);
    expect([p.read('a.txt'), p.read('notes.md')]).toEqual([numberedLines(9).replace('9', 'nine'), 'mine']);
  });

  test('a conflict blocks Apply until it is settled, and undo takes the settlement back', async () => {
    const { p, w } = await twoTurns();
    p.write({ 'a.txt': p.read('a.txt').replace('one', 'uno') });
    const mine = walkTree(p.root);
    await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'code' });
    await expect(w.apply()).rejects.toThrow(/a\.txt/);
    expect(walkTree(p.root)).toEqual(mine);

    await w.editConflict({ path: p.path('a.txt') });
    w.editor.conflict.save(w.editor.conflict.markedUp);
    await expect(w.apply()).rejects.toThrow(/a\.txt/);
    w.editor.conflict.save(Buffer.from('settled\n'));
    await w.apply();
    expect(p.read('a.txt')).toBe('settled\n');
    await w.restore({ kind: 'undo' });
    expect(walkTree(p.root)).toEqual(mine);
  });

  test('an unticked file is left alone', async () => {
    const { p, w } = await twoTurns();
    await w.rewind({ kind: 'rewind', to: { number: 4 }, mode: 'both' });
    await w.chooseFiles({ paths: [p.path('new.txt')], choice: 'keep' });
    await w.apply();
    expect([p.exists('new.txt'), p.exists('docs/guide.md')]).toEqual([true, true]);
    expect((await nextRequest(p, w)).lastText).toContain('- new.txt');
  });

  test('a file that changes under the preview makes a new plan, and nothing is written', async () => {
    const { p, w } = await twoTurns();
    await w.rewind({ kind: 'rewind', to: { number: 4 }, mode: 'both' });
    p.write({ 'new.txt': 'mine now\n' });
    await w.apply();
    expect(w.panel.preview.warnings[0]).toContain('new plan');
    expect([p.read('new.txt'), p.exists('docs')]).toEqual(['mine now\n', false]);
  });

  test('a new plan keeps what was unticked or settled by hand, unless that file is the one that changed', async () => {
    const p = await project();
    const w = await openWindow(p);
    const names = ['edited', 'moved', 'unticked'];
    await w.turn('start', ...names.map((name) => write(name, 'first\n')));
    await w.turn('go', ...names.map((name) => write(name, 'second\n')));
    p.write({ edited: 'mine\n', moved: 'mine\n' });
    await w.rewind({ kind: 'rewind', to: { number: 5 }, mode: 'code' });
    await w.chooseFiles({ paths: [p.path('unticked')], choice: 'keep' });
    await w.chooseFiles({ paths: [p.path('moved')], choice: 'take' });
    await w.editConflict({ path: p.path('edited') });
    w.editor.conflict.save(Buffer.from('settled\n'));
    p.write({ moved: 'mine, and more\n' });
    await w.apply();
    expect(w.panel.preview.files.map(({ choice }) => choice)).toEqual(['edited', null, 'keep']);
    w.editor.conflict.save(Buffer.from('settled again\n'));
    await w.chooseFiles({ paths: [p.path('moved')], choice: 'keep' });
    await w.apply();
    expect(names.map(p.read)).toEqual(['settled again\n', 'mine, and more\n', 'second\n']);
  });

  test('unsaved text is merged into the restore, and comes back with undo', async () => {
    const { p, w } = await twoTurns();
    const typed = p.read('a.txt').replace('9', 'typed');
    w.editor.unsaved.set(p.path('a.txt'), typed);
    await w.goTo(1, 'code');
    expect(p.read('a.txt')).toBe(numberedLines(9).replace('9', 'typed'));
    expect(w.editor.unsaved.size).toBe(0);
    await w.restore({ kind: 'undo' });
    expect(p.read('a.txt')).toBe(typed);
  });

  test("another window's session keeps its changes", async () => {
    const { p, w } = await twoTurns();
    const other = await openWindow({ ...p, memory: undefined });
    await other.turn('elsewhere', write('b.txt', 'b'));
    await w.goTo(1);
    expect([p.read('b.txt'), p.exists('new.txt')]).toEqual(['b', false]);
  });

  test('the preview says that HEAD has moved, and ticks nothing after a branch switch', async () => {
    const p = await project({ 'a.txt': 'a\n' });
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
        cwd: p.root,
        stdio: 'ignore',
      });
    git('init', '-b', 'main');
    git('add', '.');
    git('commit', '-m', 'one');
    const w = await openWindow(p);
    await w.turn('go', write('b.txt', 'b'));
    expect(w.node(2).taken).toMatchObject({ cwd: p.root, git: expect.stringMatching(/^main @ \w{7}$/) });
    git('checkout', '-b', 'other');
    await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'code' });
    expect(w.panel.preview.warnings.join()).toMatch(/HEAD has moved from main.* to other/);
    expect(w.panel.preview.files.map(({ choice }) => choice)).toEqual(['keep']);
  });
});

test('one step in the middle is reverted and later ones stay', async () => {
  const p = await project({ 'a.txt': numberedLines(9) });
  const w = await openWindow(p);
  await w.turn('go', read('a.txt'), edit('a.txt', '1\n', 'one\n'), edit('a.txt', '9\n', 'nine\n'));
  await w.restore({ kind: 'revert', number: 3 });
  expect(p.read('a.txt')).toBe(numberedLines(9).replace('9', 'nine'));
  await expect(w.rewind({ kind: 'revert', number: 2 })).rejects.toThrow('changed no files');
});

test('a restore stops the running turn and the background commands', async () => {
  const p = await project();
  const w = await openWindow(p);
  const gate = pauseAt();
  p.api.reply(bash('echo $$ > ../pid; echo x > made.txt; sleep 600', { run_in_background: true }), [
    say('Waiting'),
    gate,
  ]);
  await w.type('go');
  await gate.reached;
  await eventually(() => expect(p.exists('made.txt')).toBe(true));
  await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'both' });
  // The user may have written it, as the command ran unattended.
  expect(w.panel.preview.files).toMatchObject([{ name: 'made.txt', status: 'unknown', choice: 'keep' }]);
  await w.chooseFiles({ paths: [p.path('made.txt')], choice: 'apply' });
  await w.apply();
  expect(p.exists('made.txt')).toBe(false);
  expect(() => process.kill(Number(fs.readFileSync(`${p.base}/pid`, 'utf8')), 0)).toThrow('ESRCH');
  expect(w.panel.status.activity).toBe('idle');
});

test('an unknown number names the ones that exist', async () => {
  const { w } = await twoTurns();
  await expect(w.type('/rollback 99')).rejects.toThrow('Choose one from 1 to 6');
});

test('/rollback lists, compares, restores one file and rewinds', async () => {
  const { p, w, start } = await twoTurns();
  await w.type('/rollback');
  expect(w.panel.items.at(-1).text).toContain('rm \\-r docs');
  await w.type('/rollback diff 4');
  expect(w.editor.shown.at(-1).diffs.map(({ path }) => path)).toEqual([
    p.path('docs/guide.md'),
    p.path('new.txt'),
  ]);
  await w.type('/rollback 1 a.txt');
  await w.apply();
  expect([p.read('a.txt'), p.exists('new.txt')]).toEqual([numberedLines(9), true]);
  await w.type('/rollback 1');
  await w.apply();
  expect(walkTree(p.root)).toEqual(start);
});
