// Random work by two sessions and the user, checked against full copies of the tree.
// MULLIGAN_OPERATIONS=100000 makes it a long run, and MULLIGAN_SEED picks another.
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { FileChoice, RestoreTarget } from '../../src/store/api.ts';
import { pruneNow, verify } from '../../src/store/maintenance.ts';
import { tempFolder, walkTree } from '../support/tree.ts';
import { Agent } from './agent.ts';
import { bundleStore } from './bundle.ts';
import { FILE_OPERATIONS, Mutator } from './mutator.ts';

const OPERATIONS = Number(process.env.MULLIGAN_OPERATIONS ?? 1000);
const PER_RUN = 200;

const operation = fc.record({
  kind: fc.oneof(
    { weight: 26, arbitrary: fc.constantFrom(...FILE_OPERATIONS) },
    { weight: 12, arbitrary: fc.constantFrom('checkpoint', 'default', 'default', 'exact') },
    { weight: 1, arbitrary: fc.constantFrom('prune', 'prune', 'squeeze', 'restart') },
  ),
  actor: fc.noBias(fc.constantFrom(0, 0, 0, 1, 'user')),
  a: fc.noBias(fc.nat(999)),
  b: fc.noBias(fc.nat(999)),
});

interface Copy {
  target: RestoreTarget;
  session: number;
  number: number;
  tree: Record<string, string>;
  tick: number;
}

class World {
  readonly base = tempFolder();
  readonly root = path.join(this.base, 'workspace');
  readonly storage = path.join(this.base, 'storage');
  readonly mutator = new Mutator(this.root);
  readonly agents: Agent[] = [];
  copies: Copy[] = [];
  /** Since when each line has been in each file without a break, and who wrote it there, unless it was copied. */
  lines = new Map<string, { since: number; writer?: unknown }>();
  readonly everSeen = new Set<string>();
  /** For each session, when anyone else last changed anything. */
  readonly disturbed = [0, 0];
  tick = 0;
  unscanned = false;
  squeezed = false;

  async open(openStore, session: number) {
    await this.agents[session]?.store.close();
    const store = await openStore({ directory: this.storage, roots: [this.root] });
    this.agents[session] = new Agent(store, this.root, `session ${session}`);
  }

  tree = () => walkTree(this.root);

  changedBy(actor: unknown) {
    this.tick++;
    for (const session of [0, 1]) if (session !== actor) this.disturbed[session] = this.tick;
    const before = this.lines;
    this.lines = new Map();
    for (const [name, line] of this.mutator.allLines()) {
      const key = `${name} ${line}`;
      expect(this.lines.has(key), `${key} is doubled`).toBe(false);
      this.lines.set(
        key,
        before.get(key) ?? { since: this.tick, writer: this.everSeen.has(line) ? undefined : actor },
      );
      this.everSeen.add(line);
    }
  }

  async keep(session: number, target: RestoreTarget, named = false) {
    if (target.scanned) this.unscanned = false;
    if (this.unscanned) return;
    const number = ++this.tick;
    await this.agents[session].store.retain({
      sessionId: `session ${session}`,
      number,
      from: target.position,
      named,
    });
    this.copies.push({ target, session, number, tree: this.tree(), tick: this.tick });
  }

  async mutate({ kind, actor, a, b }) {
    const { file, perform } = this.mutator.prepare(kind, a, b);
    if (actor === 'user') {
      perform();
      this.unscanned = true;
      return this.changedBy(actor);
    }
    const agent = this.agents[actor];
    const mark = await (file && b % 2
      ? agent.step({ kind: 'files', paths: [file] }, perform)
      : agent.run(perform));
    this.changedBy(actor);
    await this.keep(actor, mark);
  }

  async restore(session: number, exact: boolean, a: number, b: number) {
    const copy =
      b % 3
        ? this.copies.at(-1 - (a % Math.min(8, this.copies.length)))
        : this.copies[a % this.copies.length];
    if (!copy) return;
    const agent = this.agents[session];
    const before = this.tree();
    const undisturbed = this.disturbed[session] <= copy.tick;
    const others = [...this.lines].filter(
      ([, { since, writer }]) => since <= copy.tick || (writer ?? session) !== session,
    );
    const choice: FileChoice = ['keep', 'keep', 'take', { bytes: Buffer.from(`settled ${this.tick}\n`) }][
      b % 4
    ] as FileChoice;
    let restore;
    try {
      const plan = await agent.plan(copy.target, { kind: exact ? 'exact' : 'own' });
      const conflicts = plan.files.filter((file) => file.status === 'conflict');
      const editable = (file) => typeof choice === 'string' || file.markedUp;
      restore = await agent.apply(
        plan,
        Object.fromEntries(conflicts.map((file) => [file.path, editable(file) ? choice : 'keep'])),
      );
      this.changedBy(conflicts.length > 0 && typeof choice === 'object' ? 'user' : session);
      if (!exact && (conflicts.length === 0 || choice === 'keep')) {
        expect(
          others.map(([key]) => key).filter((key) => !this.lines.has(key)),
          'lost lines',
        ).toEqual([]);
      }
    } catch (error) {
      // Past the size limit a named checkpoint keeps its own versions, but not those that a merge needs.
      if (exact || !this.squeezed || !/no longer in the file history/.test(error.message)) throw error;
      return expect(this.tree()).toEqual(before);
    }
    if (exact || undisturbed) expect(this.tree()).toEqual(copy.tree);
    if (a % 3 === 0) {
      await restore.undo();
      this.changedBy(session);
      expect(this.tree()).toEqual(before);
    }
  }

  async prune(limits) {
    await pruneNow(this.storage, limits);
    const pruned = await Promise.all(this.agents.map((agent) => agent.store.pruned(agent.sessionId)));
    this.copies = this.copies.filter((copy) => !pruned[copy.session].includes(copy.number));
  }

  async act(openStore, step) {
    const { kind, actor, a, b } = step;
    const session = actor === 1 ? 1 : 0;
    if (kind === 'checkpoint') await this.keep(session, await this.agents[session].checkpoint(), a % 8 === 0);
    else if (kind === 'default' || kind === 'exact') await this.restore(session, kind === 'exact', a, b);
    else if (kind === 'restart') await this.open(openStore, session);
    else if (kind === 'prune') await this.prune({ maxCheckpoints: 1 + (a % 30) });
    else if (kind === 'squeeze') {
      this.squeezed = true;
      await this.prune({ maxHistoryMb: a / 1e6 });
    } else await this.mutate(step);
  }
}

it(
  `keeps its promises through ${OPERATIONS} random operations`,
  { timeout: 120_000 + OPERATIONS * 100 },
  async () => {
    const { openStore } = await import(await bundleStore(tempFolder()));
    const run = async (steps) => {
      const world = new World();
      world.mutator.populate();
      world.changedBy('user');
      try {
        for (const session of [0, 1]) await world.open(openStore, session);
        await world.keep(0, await world.agents[0].checkpoint());
        for (const step of steps) await world.act(openStore, step);
        expect(await verify(world.storage)).toMatchObject({ structure: [], damaged: [], missing: [] });
      } finally {
        for (const { store } of world.agents) await store.close();
        fs.rmSync(world.base, { recursive: true });
      }
    };
    await fc.assert(fc.asyncProperty(fc.array(operation, { minLength: PER_RUN, maxLength: PER_RUN }), run), {
      numRuns: Math.ceil(OPERATIONS / PER_RUN),
      seed: Number(process.env.MULLIGAN_SEED ?? 1),
      endOnFailure: true,
    });
  },
);
