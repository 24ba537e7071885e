import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openWindow, project } from '../support/app.ts';
import { say } from '../support/stand-in/index.ts';
import { agent, byTask, write } from '../support/steps.ts';
import { tempWorkspace } from '../support/tree.ts';

const agentLogs = (p) => fs.globSync(path.join(p.storage, 'agents', 'sessions', '*.jsonl'));

/** Checkpoints: 1 prompt, 2 and 3 subagents. */
async function withTwoAgents() {
  const p = await project();
  const w = await openWindow(p);
  p.api.respondWith(
    byTask({
      'task A': [write('a.txt', 'a\n'), say('A is done.')],
      'task B': [write('b.txt', 'b\n'), say('B is done.')],
      main: [agent('task A'), agent('task B'), say('All done.')],
    }),
  );
  await w.turn('main');
  const file = path.join(p.base, 'session.mulligan');
  await w.app.exportSession(file);
  return { p, w, file, id: w.panel.status.sessionId };
}

async function stepsOfAgent(w, number) {
  await w.openAgent({ id: w.node(number).agent.id });
  const labels = w.panel.nodes.map(({ label }) => label);
  await w.openAgent({ id: null });
  return labels;
}

test("a subagent's log goes with the last session that shows it", async () => {
  const { p, w, id } = await withTwoAgents();
  await w.forkSession({ number: 2 });
  await w.cancelPreview();
  await w.deleteSession({ id });
  expect([await stepsOfAgent(w, 2), agentLogs(p).length]).toEqual([['task A', 'a.txt'], 1]);
  await w.deleteSession({ id: w.panel.status.sessionId });
  expect(agentLogs(p)).toEqual([]);
});

test('deleting a copy leaves the subagents of the original, and the other way round', async () => {
  const { w, id, file } = await withTwoAgents();
  await w.forkSession({ number: 3 });
  await w.deleteSession({ id: w.panel.status.sessionId });
  await w.app.importSession(file);
  await w.deleteSession({ id });
  expect(await stepsOfAgent(w, 3)).toEqual(['task B', 'b.txt']);
});

test('a log that cannot be read keeps every subagent', async () => {
  const { p, w, id } = await withTwoAgents();
  fs.writeFileSync(path.join(p.storage, 'sessions', 'newer.jsonl'), '{"type":"session","version":99}\n');
  await w.deleteSession({ id });
  expect(agentLogs(p)).toHaveLength(2);
});

test('a fork of an imported session still restores its files when that session is deleted', async () => {
  const { p: origin, file } = await withTwoAgents();
  const p = { ...tempWorkspace(), api: origin.api };
  const w = await openWindow(p);
  await w.app.importSession(file);
  const { sessionId: id } = w.panel.status;
  await w.forkSession({ number: 3 });
  if (w.panel.preview) await w.cancelPreview();
  await w.deleteSession({ id });
  await w.goTo(3, 'code');
  expect([p.read('a.txt'), p.read('b.txt')]).toEqual(['a\n', 'b\n']);
});

test('a worktree goes with the last session that works in it', async () => {
  const p = await project({ 'a.txt': 'a\n' });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], { cwd: p.root });
  const checkouts = () => git('worktree', 'list').toString().trim().split('\n').length;
  for (const args of [
    ['init', '--quiet'],
    ['add', '.'],
    ['commit', '-m', 'Start'],
  ])
    git(...args);
  const w = await openWindow(p);
  await w.turn('/worktree');
  await w.takeCheckpoint({});
  const { sessionId: id } = w.panel.status;
  await w.forkSession({ number: 1 });
  await w.deleteSession({ id });
  expect(checkouts()).toBe(2);
  await w.deleteSession({ id: w.panel.status.sessionId });
  expect([checkouts(), w.logged]).toEqual([1, []]);
});
