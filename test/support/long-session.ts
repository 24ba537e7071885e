// Writes a long session straight into a workspace's log and store, far faster than an agent could live it.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { filesOf } from '../../src/app/session/checkpointer.ts';
import { inlineDiff } from '../../src/app/view/inline-diff.ts';
import { DEFAULT_MODEL as model } from '../../src/model/model.ts';
import { contentHash } from '../../src/platform/hash.ts';
import { addUsage, NO_USAGE } from '../../src/protocol/usage.ts';
import { SessionLog } from '../../src/session/session-log.ts';
import { openStore } from '../../src/store/open.ts';
import { locateStore } from '../../src/store/registry.ts';

const MODULES = 20;
const LINES = 40;
const TURN = ['Read', 'Edit', 'Bash', 'Read', 'Edit', 'Grep', 'Read', 'Edit', 'Bash'];
const CHECKPOINTS_PER_COMPACTION = 100;
const REWINDS = 3;
const usage = { input: 12, cacheRead: 24_000, cacheWrite: 600, output: 180, cost: 0.0081 };

interface LongSessionOptions {
  /** The workspace folder. The session's files go in `src/` there. */
  root: string;
  /** How many checkpoints the timeline gets. */
  steps: number;
  /** The store's folder, as `--storage` gives it. Without it, the one that this user's editor would find. */
  storage?: string;
}

/**
 * Turns of nine calls, a compaction every 100 checkpoints, and three rewinds that each leave a turn on a branch.
 * The replies carry no thinking, so the stand-in lets the session go on.
 */
export async function writeLongSession({ root: given, steps, storage }: LongSessionOptions) {
  const root = fs.realpathSync(given);
  const modules = Array.from({ length: MODULES }, (_, index) => path.join(root, 'src', `module-${index}.ts`));
  fs.mkdirSync(path.join(root, 'src'), { recursive: true });
  for (const [index, file] of modules.entries()) {
    const lines = Array.from({ length: LINES }, (_, line) => `export const limit${index}x${line} = 0;\n`);
    fs.writeFileSync(file, lines.join(''));
  }

  const directory = (await locateStore({ roots: [root], explicit: storage })).directory;
  const store = await openStore({ directory, roots: [root] });
  const log = new SessionLog(directory, randomUUID());
  const { conversation, id: sessionId } = log;
  const release = log.hold();
  const retained = [];
  let capture = await store.scan();
  let edits = 0;

  function checkpoint(entry, files) {
    const number = conversation.nextNumber;
    const added = conversation.append({ ...entry, mark: { number, cwd: root, model, setup: 1 } });
    conversation.note({ type: 'checkpoint', number, files });
    retained.push(store.retain({ sessionId, number, from: files.from ?? files.position, named: false }));
    return added;
  }

  function reply(text, call?) {
    const content = [{ type: 'text', text }, ...(call ? [{ type: 'tool_use', ...call }] : [])];
    const stopReason = call ? 'tool_use' : 'end_turn';
    conversation.append({ type: 'reply', key: randomUUID().slice(0, 8), model, content, stopReason, usage });
  }

  async function step(tool) {
    const file = modules[edits % MODULES];
    const name = path.relative(root, file);
    const before = fs.readFileSync(file, 'utf8');
    const toolUseId = `toolu_long_${conversation.nextNumber}`;
    const finish = (input, text, details, files = filesOf(capture, false)) => {
      reply(`Next, ${tool} for ${name}.`, { id: toolUseId, name: tool, input });
      const content = [{ type: 'text', text }];
      checkpoint(
        { type: 'result', toolUseId, tool, label: name, status: 'done', content, ...details },
        files,
      );
    };
    const saw = (text) => ({ path: file, state: { seen: { [file]: contentHash(text) } } });
    if (tool === 'Read') return finish({ file_path: file }, before, saw(before));
    if (tool === 'Grep') return finish({ pattern: 'limit' }, name, { label: 'limit' });
    if (tool === 'Bash') {
      const command = `wc -l ${name}`;
      return finish({ command }, `${LINES} ${name}`, { label: command, command, exitCode: 0 });
    }

    const old_string = before.split('\n')[Math.floor(edits / MODULES) % LINES];
    const new_string = old_string.replace(/\d+;$/, `${++edits};`);
    const after = before.replace(old_string, new_string);
    const ref = { sessionId, stepId: randomUUID() };
    const { position: from } = await store.beginStep(ref, { kind: 'files', paths: [file] });
    fs.writeFileSync(file, after);
    capture = await store.endStep(ref, { time: Date.now() });
    const details = { ...saw(after), stepId: ref.stepId, diff: inlineDiff(before, after) };
    const files = { ...filesOf(capture, false), from, changes: capture.own };
    return finish({ file_path: file, old_string, new_string }, `Edited ${name}.`, details, files);
  }

  async function turn(number) {
    const text = `Task ${number}: raise the limits in the next three modules.`;
    const entry = { type: 'prompt', text, attachments: [], content: [{ type: 'text', text }] };
    const prompt = checkpoint(entry, filesOf(capture, true));
    for (const tool of TURN) if (conversation.nextNumber <= steps) await step(tool);
    reply(`Task ${number} is done. The limits are **raised**, and \`wc\` shows that no line was lost.`);
    conversation.append({
      type: 'turnEnd',
      model,
      usage: TURN.reduce((sum) => addUsage(sum, usage), NO_USAGE),
    });
    return prompt;
  }

  async function rewindTo({ mark, parent, time }) {
    const { position } = conversation.checkpoint(mark.number).files;
    const target = { position, time, scanned: true, git: capture.git };
    const own = { sessions: [{ id: sessionId }] };
    const plan = await store.planRestore({ target, scope: { kind: 'own' }, own });
    const ref = { sessionId, stepId: randomUUID() };
    const { before, after, stats } = await store.applyRestore({ planId: plan.id, step: ref, choices: {} });
    const label = `Rewound to checkpoint ${mark.number}`;
    checkpoint(
      { type: 'rewind', kind: 'both', label, to: mark.number, moveTo: parent, stepId: ref.stepId },
      { position: before, until: after, git: capture.git, changes: stats },
    );
    conversation.append({ type: 'notice', forUser: { level: 'info', text: `${label}.` } });
    capture = await store.current();
  }

  try {
    conversation.append({
      type: 'setup',
      system: ['You are a coding agent.'],
      tools: [],
      roots: [root],
      told: {},
    });
    conversation.note({ type: 'options', title: `A session of ${steps} steps` });
    let [rewinds, compactedAt] = [0, 0];
    for (let number = 1; conversation.nextNumber <= steps; number++) {
      const prompt = await turn(number);
      const taken = conversation.nextNumber - 1;
      if (taken > (steps * (rewinds + 1)) / (REWINDS + 1) && taken + TURN.length < steps) {
        rewinds++;
        await rewindTo(prompt);
      } else if (taken - compactedAt >= CHECKPOINTS_PER_COMPACTION && taken < steps) {
        compactedAt = taken;
        const text = `Tasks 1 to ${number - 1} raised limits in src/.`;
        conversation.append({ type: 'compaction', text, keepFrom: prompt.id, reminders: [] });
      }
    }
    await Promise.all(retained);
  } finally {
    release();
    await Promise.all([log.flushed(), store.close()]);
  }
  return { id: sessionId, directory, logFile: log.file.path };
}
