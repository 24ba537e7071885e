// Checkpoints, restores and prunes until it is killed. It logs what was acknowledged, and says what it is starting.
import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { walkTree } from '../support/walk.ts';
import { Agent } from './agent.ts';

const [bundle, root, directory, logFile, sessionId] = process.argv.slice(2);
const log = (entry: object) => fs.appendFileSync(logFile, `\n${JSON.stringify(entry)}`);
const took = { snapshot: 30, restore: 15, prune: 15 };

async function phase<T>(name: keyof typeof took, work: () => Promise<T>): Promise<T> {
  log({ phase: name });
  fs.writeSync(1, `${name} ${took[name]}\n`);
  const start = performance.now();
  const result = await work();
  took[name] = performance.now() - start;
  log({ phase: 'between' });
  return result;
}

function churn(): void {
  for (let count = 0; count < 25; count++) {
    const folder = path.join(root, `folder${randomInt(5)}`);
    const file = path.join(folder, `file${randomInt(10)}`);
    fs.mkdirSync(folder, { recursive: true });
    const choice = randomInt(20);
    if (choice > 4 && fs.lstatSync(file, { throwIfNoEntry: false })?.isFile()) {
      fs.appendFileSync(file, `${randomInt(1e9)}\n`);
      continue;
    }
    fs.rmSync(choice === 0 ? folder : file, { recursive: true, force: true });
    if (choice === 1) fs.symlinkSync('nowhere', file);
    if (choice === 2) fs.mkdirSync(path.join(file, 'inner'), { recursive: true });
    if (choice > 3)
      fs.writeFileSync(file, `${randomInt(1e9)}\n`.repeat(300), { mode: choice % 2 ? 0o644 : 0o700 });
  }
}

const { openStore } = await import(bundle);
const agent = new Agent(
  await openStore({ directory, roots: [root], limits: { maxCheckpoints: 6 } }),
  root,
  sessionId,
);

async function acknowledge(capture) {
  const target = await phase('snapshot', capture);
  const checkpoint = { sessionId, number: await agent.retain(target), target, tree: walkTree(root) };
  log({ checkpoint });
  return checkpoint;
}

for (let round = 0; ; round++) {
  const start = await acknowledge(() => agent.checkpoint());
  const step = agent.newStep();
  await agent.store.beginStep(step, { kind: 'workspace', shareScan: true });
  churn();
  const end = await acknowledge(async () => ({
    ...(await agent.store.endStep(step, { time: Date.now() })),
    scanned: true,
  }));
  for (const [from, to] of [
    [end, start],
    [start, end],
  ]) {
    const plan = await agent.plan(to.target, { kind: round % 2 ? 'exact' : 'own' });
    log({ ends: [from.tree, to.tree] });
    await phase('restore', () => agent.apply(plan));
  }
  log({ ends: null });
  await phase('prune', () => agent.store.forget('no such session'));
}
