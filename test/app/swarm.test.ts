// Eight subagents edit at once, and are cancelled, killed and rewound at random. The stand-in checks every request.
import { once } from 'node:events';
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/store/open.ts';
import { cliOn } from '../session/support.ts';
import { openWindow, project } from '../support/app.ts';
import { say } from '../support/stand-in/index.ts';
import { agent, bash, byTask, edit, read, write } from '../support/steps.ts';
import { walkTree } from '../support/tree.ts';

const AGENTS = [0, 1, 2, 3, 4, 5, 6, 7];
const SHARED = AGENTS.map((index) => `slot ${index}\n-\n-\n`).join('');
const SEEDS = Number(process.env.SWARM_SEEDS ?? 2);

/** Whatever an agent writes says "by <its number>", so the truth is in the files. */
const MOVES = {
  write: (me, turn) => [write(`file-${me}-${turn}.txt`, `by ${me}\n`)],
  command: (me, turn) => [bash(`echo by ${me} > command-${me}-${turn}.txt`)],
  editShared: (me, turn) => [
    read('shared.txt'),
    edit('shared.txt', `slot ${me}\n`, `slot ${me}\nby ${me} ${turn}\n`),
  ],
  appendShared: (me, turn) => [bash(`echo by ${me} ${turn} >> shared.log`)],
};

const scenario = fc.record({
  moves: fc.array(fc.array(fc.constantFrom(...Object.keys(MOVES)), { minLength: 3, maxLength: 3 }), {
    minLength: 8,
    maxLength: 8,
  }),
  background: fc.array(fc.boolean(), { minLength: 8, maxLength: 8 }),
  atRequest: fc.integer({ min: 10, max: 28 }),
  victims: fc.subarray(AGENTS, { minLength: 1 }),
  point: fc.nat(7),
});

const ENDINGS = {
  async cancel(p, reached, { victims }) {
    const w = await openWindow(p);
    await w.type('main');
    await reached;
    const chosen = w.panel.status.agents.filter(({ label }) => victims.includes(Number(label.at(-1))));
    await Promise.all(chosen.map(({ id }) => w.stopAgent({ id })));
    await w.app.idle();
    return w;
  },
  async kill(p, reached) {
    const child = (await cliOn(p)).spawn('run', 'main', '--permission-mode', 'bypassPermissions');
    onTestFinished(() => void child.kill('SIGKILL'));
    await reached;
    child.kill('SIGKILL');
    await once(child, 'exit');
    const w = await openWindow(p);
    await w.openSession((await w.listSessions({ query: '' }))[0]);
    await w.app.idle();
    return w;
  },
  async rewind(p, reached, { point }) {
    const w = await openWindow(p);
    await w.type('main');
    await reached;
    await w.stop();
    await settle(w, { kind: 'rewind', to: { number: 2 + point, before: true }, mode: 'both' });
    return w;
  },
};

/** Applies a rewind, taking the checkpoint's version wherever the preview leaves the choice to the user. */
async function settle(w, request) {
  await w.rewind(request);
  // Applying stops background agents, whose last writes may call for a new plan.
  while (w.panel.preview) {
    const open = w.panel.preview.files.filter(({ choice }) => choice !== 'apply');
    await w.chooseFiles({ paths: open.map(({ path }) => path), choice: 'take' });
    await w.apply();
  }
}

/** Every row of the journal: whose lines it added, and whom it credits. */
async function credits(p, lanes) {
  const store = await openStore({ directory: p.storage, roots: [p.root] });
  onTestFinished(() => store.close());
  await store.scan();
  const linesOf = async ({ hash }) =>
    hash
      ? Buffer.from(await store.read(hash))
          .toString()
          .split('\n')
      : [];
  const laneOf = ({ stepId }) => lanes.get(stepId.split('/')[0]);
  const names = AGENTS.flatMap((me) =>
    [0, 1, 2].flatMap((turn) => [`file-${me}-${turn}.txt`, `command-${me}-${turn}.txt`]),
  );
  const rows = [];
  for (const name of ['shared.txt', 'shared.log', ...names]) {
    for (const { author, before, after } of await store.history(p.path(name))) {
      const old = await linesOf(before);
      const added = (await linesOf(after)).filter((line) => line.startsWith('by ') && !old.includes(line));
      if (author.kind === 'restore' || added.length === 0) continue;
      const credited = author.kind === 'step' ? [laneOf(author)] : (author.suspects?.map(laneOf) ?? []);
      rows.push({ name, kind: author.kind, credited, writers: added.map((line) => Number(line[3])) });
    }
  }
  return rows;
}

const cases = Object.keys(ENDINGS).flatMap((ending, index) =>
  fc.sample(scenario, { seed: 90 + index, numRuns: SEEDS }).map((drawn, run) => [ending, run, drawn]),
);

test.each(cases)(
  'eight subagents, %s, run %i: no change has the wrong author',
  async (ending, _run, drawn) => {
    const p = await project({ 'shared.txt': SHARED, 'shared.log': '' });
    const start = walkTree(p.root);
    const respond = byTask({
      main: [AGENTS.map((me) => agent(`task ${me}`, { run_in_background: drawn.background[me] }))],
      ...Object.fromEntries(
        AGENTS.map((me) => [`task ${me}`, drawn.moves[me].flatMap((move, turn) => MOVES[move](me, turn))]),
      ),
    });
    const reached = Promise.withResolvers();
    p.api.respondWith((request) => {
      if (p.api.requests.length === drawn.atRequest) reached.resolve();
      return respond(request);
    });
    const w = await ENDINGS[ending](p, reached.promise, drawn);

    const lanes = new Map(
      w.panel.nodes.flatMap(({ agent: lane, label }) => (lane ? [[lane.id, Number(label.at(-1))]] : [])),
    );
    expect(lanes.size).toBe(8);
    const rows = await credits(p, lanes);
    expect(rows.length).toBeGreaterThan(0);
    expect(
      rows.filter(({ credited, writers }) => writers.some((writer) => !credited.includes(writer))),
    ).toEqual([]);
    if (ending !== 'kill')
      expect(
        rows.filter(
          ({ name, kind }) => name.endsWith('.txt') && !name.startsWith('command') && kind !== 'step',
        ),
      ).toEqual([]);

    await w.turn('go on', say('Still valid.'));
    await w.rewind({ kind: 'rewind', to: { number: 1 }, mode: 'both' });
    const doubtful = rows.filter(
      ({ name, kind }) => kind === 'unknown' && name.startsWith('command') && fs.existsSync(p.path(name)),
    );
    for (const { name } of doubtful)
      expect(w.panel.preview.files.find((file) => file.name === name).by).toContain('cannot be told');
    await settle(w, { kind: 'rewind', to: { number: 1 }, mode: 'both' });
    expect(walkTree(p.root)).toEqual(start);
  },
);
