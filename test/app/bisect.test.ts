import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { eventually, openWindow, project } from '../support/app.ts';
import { say } from '../support/stand-in/index.ts';
import { bash, numberedLines } from '../support/steps.ts';
import { tempWorkspace, walkTree } from '../support/tree.ts';

const CHECK = '! grep -q 4 log.txt';
/** At the first checkpoint, it waits until the test lets it go on. */
const PAUSING = `[ -s log.txt ] || { echo $$ > ../pid; until [ -e ../go ]; do sleep 0.05; done; }; ${CHECK}`;

/** Checkpoints 2 to 7 each add a line to log.txt; 5 adds the "4". Then the user makes notes.md. */
async function sixSteps() {
  const p = await project({ 'log.txt': '', 'mine.txt': numberedLines(9) });
  const w = await openWindow(p);
  await w.turn('count', ...[1, 2, 3, 4, 5, 6].map((n) => bash(`echo ${n} >> log.txt`)), say('Done.'));
  p.write({ 'notes.md': 'notes\n' });
  const bisect = async (command) => {
    await w.bisect({ command });
    await w.apply();
  };
  const paused = () => eventually(() => Number(p.read('../pid')) || Promise.reject(new Error('Not yet.')));
  return { p, w, bisect, paused, before: walkTree(p.root) };
}

const said = (w) =>
  w.panel.items
    .filter(({ kind }) => kind === 'notice')
    .map(({ text }) => text)
    .join('\n');

test('it finds the step, marks the nodes tried, and leaves no trace in the files or their history', async () => {
  const { p, w, bisect, before } = await sixSteps();
  await bisect(`mkdir -p out; date > out/report; echo run >> mine.txt; ${CHECK}`);
  expect(said(w)).toContain('first fails at checkpoint 5: Bash');
  const marks = Object.fromEntries(
    w.panel.nodes.flatMap((node) => (node.bisect ? [[node.number, node.bisect]] : [])),
  );
  expect(marks).toEqual({ 1: 'good', 4: 'good', 5: 'firstBad', 7: 'bad' });
  expect(w.updates.some(({ status }) => status?.progress?.label.includes('checkpoint 4'))).toBe(true);
  expect(walkTree(p.root)).toEqual(before);

  expect((await w.app.blame(p.path('log.txt'), 3)).checkpoint.number).toBe(5);
  expect(await w.app.fileHistory(p.path('log.txt'))).toHaveLength(6);
  for (const kind of ['session', 'unreviewed'] as const)
    expect(await w.changedFiles({ kind })).toMatchObject([{ name: 'log.txt', by: 'the agent' }]);
  await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'code' });
  expect(w.panel.preview.files).toMatchObject([{ name: 'log.txt', status: 'own', by: 'the agent' }]);
});

test('it says when there is nothing to find, and when the command does not exist', async () => {
  const { p, w, bisect, before } = await sixSteps();
  await bisect('true');
  await bisect('false');
  expect(said(w)).toMatch(/passes at the latest.*changed since: notes\.md[^]*already fails at checkpoint 1/);
  await expect(bisect('no-such-program')).rejects.toThrow('was not found');
  w.editor.unsaved.set(p.path('mine.txt'), 'typing');
  await expect(bisect(CHECK)).rejects.toThrow('Save your open files');
  expect(walkTree(p.root)).toEqual(before);
});

test('a test that came later is kept in place by unticking it, or counts only from where it exists', async () => {
  const { p, w, bisect } = await sixSteps();
  await w.turn('add a test', bash(`echo '${CHECK}' > check.sh; chmod +x check.sh`));
  await bisect('./check.sh');
  expect(said(w)).toContain('first fails at checkpoint 9');
  await w.bisect({ command: './check.sh' });
  await w.chooseFiles({ paths: [p.path('check.sh')], choice: 'keep' });
  await w.apply();
  expect(said(w)).toContain('first fails at checkpoint 5');
});

test('it goes through imported checkpoints and the local ones after them', async () => {
  const { p, w } = await sixSteps();
  await w.app.exportSession(p.path('../session.mulligan'));
  const there = { ...tempWorkspace({ 'log.txt': '', 'theirs.txt': 'theirs\n' }), api: p.api };
  const v = await openWindow(there);
  await v.app.importSession(p.path('../session.mulligan'));
  const firstBad = async (command) => {
    const before = walkTree(there.root);
    await v.bisect({ command });
    const listed = v.panel.preview.files.map(({ name }) => name);
    await v.apply();
    expect(walkTree(there.root)).toEqual(before);
    return [v.panel.nodes.find((node) => node.bisect === 'firstBad')?.number, ...listed];
  };
  expect(await firstBad(`test -e theirs.txt && ${CHECK}`)).toEqual([5]);
  await v.goTo(7);
  await v.turn('more', bash('echo > broken'), bash('echo 7 >> log.txt'));
  expect(await firstBad(CHECK)).toEqual([5, 'broken', 'log.txt']);
  expect(await firstBad('! test -e broken')).toEqual([10, 'broken', 'log.txt']);
});

test('cancelling puts everything back', async () => {
  const { p, w, bisect, paused, before } = await sixSteps();
  const running = bisect(`date > litter; ${PAUSING}`);
  await paused();
  expect(p.exists('notes.md')).toBe(false);
  await w.stop();
  await running;
  expect(said(w)).toContain('cancelled');
  expect(walkTree(p.root)).toEqual(before);
});

test('what the user saves meanwhile stays, or is in the file history if it cannot', async () => {
  const { p, w, bisect, paused } = await sixSteps();
  const running = bisect(`cat mine.txt > ../seen; ${PAUSING}`);
  await paused();
  p.write({ 'mine.txt': 'rewritten\n', 'idea.md': 'idea\n', 'log.txt': 'typed into an old version\n' });
  for (const name of ['mine.txt', 'idea.md', 'log.txt']) w.app.noteEditorSave(p.path(name));
  await w.app.fileHistory(p.path('log.txt'));
  p.write({ '../go': '' });
  await running;
  expect(['mine.txt', '../seen', 'idea.md', 'notes.md', 'log.txt'].map(p.read)).toEqual([
    'rewritten\n',
    'rewritten\n',
    'idea\n',
    'notes\n',
    numberedLines(6),
  ]);
  expect(said(w)).toContain('in the file history of: log.txt');
  const [{ diff }] = await w.app.fileHistory(p.path('log.txt'));
  expect(Buffer.from(await w.app.readContent(diff.after.hash)).toString()).toBe(
    'typed into an old version\n',
  );
});

test('after a kill, the next start puts the files back and names what it cannot account for', async () => {
  const { p, w, paused, before } = await sixSteps();
  const id = w.panel.status.sessionId;
  await w.app.close();
  const script = `
    const { createApp } = await import(${JSON.stringify(pathToFileURL(path.resolve('src/app/app.ts')))});
    const [root, explicit, id, command] = process.argv.slice(2);
    const { requests } = createApp({
      roots: [root], storage: { explicit }, trust: () => 'trusted', environment: async () => process.env, log() {},
    });
    await requests.openSession({ id });
    await requests.bisect({ command });
    await requests.applyPreview({ id: (await requests.getState()).preview.id });`;
  fs.writeFileSync(path.join(p.base, 'window.mjs'), script);
  const child = spawn(process.execPath, [path.join(p.base, 'window.mjs'), p.root, p.storage, id, PAUSING]);
  const pid = await paused();
  child.kill('SIGKILL');
  process.kill(pid, 'SIGKILL');
  await once(child, 'close');
  expect(p.read('log.txt')).toBe('');
  p.write({ 'after.txt': 'written after the kill\n' });

  const again = await openWindow(p);
  expect(walkTree(p.root)).toEqual({ ...before, 'after.txt': expect.any(String) });
  expect(said(again)).toMatch(/A bisect was interrupted.*after\.txt/);
});
