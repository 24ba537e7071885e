// Random sessions, in which the strict stand-in must accept every request at its first try.
// MULLIGAN_RUNS and MULLIGAN_SEED make a longer or another run.
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../src/platform/errors.ts';
import { asksForSummary, down, linesOf, logOf, nextRequest, restart } from '../session/support.ts';
import { openWindow, project } from '../support/app.ts';
import {
  call,
  cutCall,
  noThinking,
  pauseAt,
  pausedSearch,
  redactedThinking,
  say,
  stop,
  think,
  webSearch,
} from '../support/stand-in/index.ts';
import { bash, read, write } from '../support/steps.ts';

const { MULLIGAN_RUNS = '4', MULLIGAN_SEED = '5' } = process.env;

const part = fc.constantFrom(
  say('Some words.'),
  say('\n\n'),
  say('Half \ud83d'),
  think('A thought.'),
  think(''),
  redactedThinking(),
  noThinking(),
  webSearch('news'),
  read('big.txt'),
  read('a.txt'),
  write('a.txt', 'written\n'),
  bash('echo more >> b.txt'),
  call('NoSuchTool'),
  call('Read', { file_path: 'a.txt' }, 'call_0'),
);
const ending = fc.oneof(
  { weight: 5, arbitrary: fc.constant([]) },
  fc.constantFrom(
    [cutCall('Write', { file_path: 'a.txt', content: 'cut' })],
    [stop('max_tokens')],
    [stop('refusal')],
    [stop('schema_enforcement_failed')],
    [stop('model_context_window_exceeded')],
    [down()],
  ),
);
const reply = fc.oneof(
  {
    weight: 12,
    arbitrary: fc.tuple(fc.array(part, { minLength: 1, maxLength: 4 }), ending).map((all) => all.flat()),
  },
  fc.constant([pausedSearch('later')]),
);
const replies = fc.array(reply, { minLength: 1, maxLength: 4 });
const action = (kind, fields = {}, weight = 1) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), ...fields }),
});
const actions = fc.array(
  fc.oneof(
    action('prompt', { replies }, 5),
    action(
      'interrupt',
      { replies, at: fc.nat(14), by: fc.constantFrom('stop', 'queue', 'checkpoint', 'model') },
      3,
    ),
    action('stopSoon', { replies, updates: fc.nat(40) }, 2),
    action('kill', { lost: fc.nat(3000) }),
    action(
      'rewind',
      {
        back: fc.nat(12),
        before: fc.boolean(),
        lesson: fc.boolean(),
        mode: fc.constantFrom('both', 'conversation', 'code', 'summarize', 'summarizeBefore'),
      },
      5,
    ),
    action('undo'),
    action('compact', {}, 2),
    action('retry'),
    action('switch', { model: fc.constantFrom('claude-sonnet-5-6', 'claude-opus-5-6', 'claude-haiku-4-5') }),
    action('news', { mode: fc.constantFrom('plan', 'bypassPermissions'), rules: fc.nat(2) }),
  ),
  { minLength: 40, maxLength: 40 },
);
const sessions = fc.sample(actions, { seed: Number(MULLIGAN_SEED), numRuns: Number(MULLIGAN_RUNS) });

test.each(sessions.map((steps, index) => ({ steps, number: index + 1 })))(
  'random session $number',
  async ({ steps }) => {
    const p = await project(
      { 'a.txt': 'a\n', 'big.txt': 'A line of a big file.\n'.repeat(900) },
      { contextWindow: 30_000 },
    );
    let w = await openWindow(p, { preferences: { fallbackModel: 'claude-fable-5-2' } });
    let script = [];
    p.api.respondWith((request) =>
      asksForSummary(request) ? say('A summary.') : (script.shift() ?? say('Done.')),
    );
    await w.turn('the first task');

    const applyAnyPreview = async () => {
      if (!w.panel.preview) return;
      const paths = w.panel.preview.files.filter(({ choice }) => choice === null).map(({ path }) => path);
      await w.chooseFiles({ paths, choice: 'take' });
      await w.apply();
    };
    const act = {
      prompt: () => w.type('a task'),
      async interrupt({ at, by }) {
        const gate = pauseAt(at);
        script.push([...script.pop(), gate]);
        await w.type('a task');
        await Promise.race([gate.reached, w.app.idle()]);
        if (by === 'stop') await w.stop();
        if (by === 'queue') await w.type('and this too');
        if (by === 'checkpoint') await w.takeCheckpoint({});
        if (by === 'model') await w.configure({ model: 'claude-sonnet-5-5' });
        gate.release();
      },
      async stopSoon({ updates }) {
        let left = updates;
        await w.type('a task');
        const unlisten = w.app.onUpdate(() => left-- === 0 && w.stop());
        await w.app.idle().finally(unlisten);
      },
      // A kill leaves the log cut at some byte, and the store ahead of it.
      async kill({ lost }) {
        w = await restart(p, w, (log) => fs.truncateSync(log, fs.statSync(log).size - lost));
      },
      async rewind({ back, before, mode, lesson }) {
        const { number = 1 } = w.panel.nodes.at(-1 - (back % w.panel.nodes.length)) ?? {};
        await w.rewind({ kind: 'rewind', to: { number, before }, mode, lesson });
        await applyAnyPreview();
      },
      undo: () => w.rewind({ kind: 'undo' }).then(applyAnyPreview),
      compact: () => w.type('/compact'),
      retry: () => w.retry(),
      switch: ({ model }) => w.configure({ model }),
      news({ mode, rules }) {
        p.write({ 'CLAUDE.md': `Rule ${rules}\n` });
        return w.configure({ mode });
      },
    };

    const faults = [];
    for (const [index, step] of steps.entries()) {
      script = [...(step.replies ?? [])];
      const unlisten = w.app.onUpdate(
        ({ status }) => status?.ask && w.answer({ id: status.ask.id, reply: { kind: 'no' } }),
      );
      // Such as "nothing to undo". Any other error is a fault.
      await act[step.kind](step).catch((error) =>
        error instanceof UserError ? undefined : Promise.reject(error),
      );
      await w.app.idle().finally(unlisten);
      faults.push(...w.logged.filter((message) => /\n\s+at /.test(message)));
      faults.push(...p.api.rejections.filter((message) => !message.includes('prompt is too long')));
      expect(faults, `step ${index}: ${JSON.stringify(step)}`).toEqual([]);
    }

    script = [];
    const shown = (await w.getState()).chat;
    w = await restart(p, w);
    expect((await w.getState()).chat).toEqual(shown);
    expect((await nextRequest(p, w, 'the last task')).lastText).toContain('the last task');
    expect(linesOf(logOf(p, w)).filter((line) => line.includes('dropThinking'))).toEqual([]);
  },
);
