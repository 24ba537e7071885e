// Stands for the extension host: a process of its own, so that its memory and its stalls are the store's alone.
import { hash, randomUUID } from 'node:crypto';
import { createBirpc } from 'birpc';
import type { RestoreTarget, StepRef, Store } from '../../../src/store/api.ts';
import { openStore } from '../../../src/store/open.ts';
import { timed as stopwatch } from '../support/timing.ts';

const sessionId = randomUUID();
const TICK_MS = 5;
let stallMs = 0;
let store: Store;
let step: (StepRef & { scanned: boolean }) | undefined;
let checkpoints = 0;

const retain = (from: number) => store.retain({ sessionId, number: ++checkpoints, from, named: false });

/** Also notes how late a timer runs meanwhile. Between calls that would only show the peers taking every core. */
async function timed<T>(work: () => Promise<T>) {
  let last = performance.now();
  const tick = () => {
    const now = performance.now();
    stallMs = Math.max(stallMs, now - last - TICK_MS);
    last = now;
  };
  const timer = setInterval(tick, TICK_MS);
  try {
    return await stopwatch(work);
  } finally {
    tick();
    clearInterval(timer);
  }
}

const host = {
  async open(directory: string, root: string) {
    return (
      await timed(async () => {
        store = await openStore({ directory, roots: [root] });
        await store.hold(sessionId);
      })
    ).ms;
  },
  async before(files?: string[]) {
    step = { sessionId, stepId: randomUUID(), scanned: !files };
    const scope = files
      ? ({ kind: 'files', paths: files } as const)
      : ({ kind: 'workspace', shareScan: true } as const);
    return (await timed(() => store.beginStep({ sessionId, stepId: step!.stepId }, scope))).ms;
  },
  async checkpoint() {
    const closing = step;
    step = undefined;
    const { ms, result } = await timed(async () => {
      const capture = await (closing ? store.endStep(closing, { time: Date.now() }) : store.scan());
      await retain(capture.position);
      return capture;
    });
    const id: RestoreTarget = {
      position: result.position,
      git: result.git,
      time: Date.now(),
      scanned: closing?.scanned ?? true,
    };
    return { ms, id };
  },
  async restore(target: RestoreTarget) {
    const own = { sessions: [{ id: sessionId }] };
    const { ms } = await timed(async () => {
      const plan = await store.planRestore({ target, scope: { kind: 'own' }, own });
      const result = await store.applyRestore({
        planId: plan.id,
        step: { sessionId, stepId: randomUUID() },
        choices: {},
      });
      if (!result.applied) throw new Error('The restore was not applied.');
      await retain(result.before);
    });
    return ms;
  },
  /** A hash of what the store gives back for each changed file. Keeping the bytes would count as its memory. */
  async recorded(from: RestoreTarget, to: RestoreTarget) {
    const files: [string, string | undefined][] = [];
    for (const { path, after } of await store.changes({ from: from.position, to: to.position })) {
      files.push([path, after.type === 'file' ? hash('sha1', await store.read(after.hash)) : undefined]);
    }
    return files;
  },
  usage: () => ({ peakMb: process.resourceUsage().maxRSS / 1024, stallMs }),
  close: () => store.close(),
};

export type Host = typeof host;

createBirpc(host, {
  post: (message) => process.send!(message),
  on: (listener) => process.on('message', listener),
});
