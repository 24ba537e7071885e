// Kills a real process at random moments. MULLIGAN_KILLS=1000 makes it a long run.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { verify } from '../../src/store/maintenance.ts';
import { tempFolder, tempWorkspace, walkTree } from '../support/tree.ts';
import { Agent } from './agent.ts';
import { bundleStore } from './bundle.ts';

const KILLS = Number(process.env.MULLIGAN_KILLS ?? 12);
const KILLS_PER_WORKSPACE = 12;
const PHASES = ['snapshot', 'restore', 'prune'];

/** Lets `phase` start `skips` times, and kills within about the time that it takes. */
async function killDuring(args: string[], phase: string, skips: number): Promise<void> {
  const script = path.join(import.meta.dirname, 'crash-child.ts');
  const child = spawn(process.execPath, ['--no-warnings', script, ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  for await (const line of createInterface(child.stdout)) {
    const [name, usualMs] = line.split(' ');
    if (name !== phase || skips-- > 0) continue;
    await setTimeout(Math.random() * Number(usualMs));
    child.kill('SIGKILL');
    break;
  }
  expect(await exited).toEqual([null, 'SIGKILL']);
}

function readLog(file: string) {
  const lines = fs.readFileSync(file, 'utf8').split('\n');
  return lines.flatMap((line) => {
    try {
      return JSON.parse(line);
    } catch {
      // The kill tore it.
      return [];
    }
  });
}

it(
  `loses nothing, and leaves no tree half restored, through ${KILLS} kills`,
  { timeout: 120_000 + KILLS * 10_000 },
  async () => {
    const bundle = await bundleStore(tempFolder());
    const { openStore } = await import(bundle);
    const tally: Record<string, number> = {};
    const count = (what: string) => (tally[what] = (tally[what] ?? 0) + 1);
    const files = Object.fromEntries(
      Array.from({ length: 40 }, (_, index) => [
        `folder${index % 5}/file${index % 8}`,
        `${index}\n`.repeat(500),
      ]),
    );
    let workspace;
    let acknowledged = [];

    for (let kill = 0; kill < KILLS; kill++) {
      const first = kill % KILLS_PER_WORKSPACE === 0;
      if (first) {
        workspace = tempWorkspace({
          ...files,
          '.git/HEAD': 'ref: refs/heads/main\n',
          'nested/.git/HEAD': 'ref: refs/heads/main\n',
        });
        acknowledged = [];
      }
      const { root, storage, base } = workspace;
      const sessionId = `session ${kill}`;
      const logFile = path.join(base, `log${kill}`);
      await killDuring(
        [bundle, root, storage, logFile, sessionId],
        PHASES[kill % 3],
        first ? 0 : Math.floor(Math.random() * 3),
      );

      const log = readLog(logFile);
      count(`killed in ${log.findLast((entry) => entry.phase).phase}`);
      const agent = new Agent(await openStore({ directory: storage, roots: [root] }), root, 'checker');
      const ends = log.findLast((entry) => 'ends' in entry)?.ends;
      const recovered = await agent.store.takeRecovered(sessionId);
      for (const { outcome } of recovered) {
        count(`restores ${outcome}`);
        expect(walkTree(root)).toEqual(ends[outcome === 'finished' ? 1 : 0]);
      }
      if (ends) expect(ends).toContainEqual(walkTree(root));
      expect(await verify(storage)).toMatchObject({ structure: [], damaged: [], missing: [] });

      const kept = [];
      for (const checkpoint of [...acknowledged, ...log.flatMap((entry) => entry.checkpoint ?? [])]) {
        if ((await agent.store.pruned(checkpoint.sessionId)).includes(checkpoint.number)) continue;
        await agent.rewind(checkpoint.target, { kind: 'exact' });
        expect(walkTree(root)).toEqual(checkpoint.tree);
        count('checkpoints restored');
        kept.push(checkpoint);
      }
      acknowledged = kept;
      await agent.store.close();
    }
    expect(tally['checkpoints restored']).toBeGreaterThan(0);
    if (process.env.MULLIGAN_KILLS) console.log(tally);
  },
);
