// Hands the branch's recent calls to the agent's recovery: failure events, test trends, stuck detection, Recall.
import type { Call } from '../../agent/calls.ts';
import { textOf } from '../../agent/context.ts';
import type { Attempt } from '../../agent/recovery/attempt.ts';
import { createCheckpointTools, type RewindProposal } from '../../agent/recovery/checkpoint-tools.ts';
import { failureForModel } from '../../agent/recovery/failure-text.ts';
import { failureOf } from '../../agent/recovery/failure.ts';
import { createRecallTool } from '../../agent/recovery/recall.ts';
import { REPLAY_CAPACITY, ReplayBuffer } from '../../agent/recovery/replay-buffer.ts';
import { detectStuck, type Stuck } from '../../agent/recovery/stuck.ts';
import { testMarkOf } from '../../agent/recovery/test-runs.ts';
import { untilAborted } from '../../platform/abort.ts';
import type { Branch } from '../../session/branch.ts';
import type { Conversation } from '../../session/conversation.ts';
import type { Entry, NewEntry, RecordOf } from '../../session/records.ts';
import type { Tool } from '../../tools/tool.ts';
import { nameCheckpoint } from '../session/manual.ts';
import type { Session } from '../session/session.ts';
import { nodeOf } from '../view/timeline.ts';

type Result = Extract<NewEntry, { type: 'result' }>;

function attemptOf(conversation: Conversation, result: Result, input: Call['input']): Attempt[] {
  if (!result.mark) return [];
  const { number, cwd } = result.mark;
  const { tool, label, status, exitCode, errorKind } = result;
  // What a call changed is known only when its scan has ended, so these two are looked up when they are needed.
  const files = () => conversation.find(number)?.files;
  const attempt: Attempt = {
    checkpoint: number,
    tool,
    input,
    label,
    cwd,
    status,
    exitCode,
    errorKind,
    output: textOf(result.content),
    seen: result.state?.seen,
    get writes() {
      return files()?.writes ?? [];
    },
    get changed() {
      return Boolean(files()?.changes ?? files()?.outside);
    },
  };
  return [attempt];
}

export function attemptsIn(conversation: Conversation, entries: readonly Entry[]): Attempt[] {
  const inputs = new Map<string, unknown>();
  return entries.flatMap((entry) => {
    if (entry.type === 'reply') {
      for (const block of entry.content) if (block.type === 'tool_use') inputs.set(block.id, block.input);
    }
    return entry.type === 'result'
      ? attemptOf(conversation, entry, Object(inputs.get(entry.toolUseId)) as Call['input'])
      : [];
  });
}

export class Recovery {
  /** A rewind to put to the user when the turn ends. */
  proposal?: Omit<RewindProposal, 'lesson'> & { lesson?: string };
  readonly tools: Tool[];
  readonly #session: Session;
  readonly #buffer = new ReplayBuffer();
  #bufferedBranch?: Branch;
  /** The newest checkpoint that stuck detection has seen complete. */
  #judged = 0;

  constructor(session: Session) {
    this.#session = session;
    const checkpointTools = createCheckpointTools({
      async list() {
        await session.checkpointer.settled(session.stopped);
        const { checkpoints, branch } = session.conversation;
        return checkpoints
          .filter(({ entry }) => branch.has(entry.id))
          .map((checkpoint) => nodeOf(session, checkpoint));
      },
      name: (number, name) => untilAborted(nameCheckpoint(session, number, name), session.stopped),
      propose: (proposal) => Boolean(session.workspace.host.editor && (this.proposal = proposal)),
    });
    this.tools = [createRecallTool(this.#buffer), ...checkpointTools];
  }

  /** Call before a turn, as the branch may be another since the last. */
  catchUp(): void {
    const { conversation } = this.#session;
    const { branch } = conversation;
    this.#judged = branch.checkpoint ?? 0;
    if (branch === this.#bufferedBranch) return;
    this.#bufferedBranch = branch;
    let start = branch.entries.length;
    for (
      let results = 0;
      start > 0 && (results < REPLAY_CAPACITY || branch.entries[start]?.type !== 'reply');
    ) {
      if (branch.entries[--start]?.type === 'result') results++;
    }
    this.#buffer.rebuild(attemptsIn(conversation, branch.entries.slice(start)));
  }

  /** What is to be logged with a result, about how it failed and how its tests went. */
  review(result: Result, { input }: Call): Pick<RecordOf<'result'>, 'failure' | 'test' | 'advice'> {
    for (const attempt of attemptOf(this.#session.conversation, result, input)) this.#buffer.add(attempt);
    const attempts = this.#buffer.attempts();
    const failure = failureOf(attempts);
    return { failure, test: testMarkOf(attempts), advice: failure && failureForModel(failure) };
  }

  /** It waits for a command's scan only to confirm a suspicion; otherwise that command is judged a step later. */
  async findStuck(justWroteFile: boolean): Promise<Stuck | undefined> {
    const { conversation, checkpointer } = this.#session;
    const attempts = this.#buffer
      .attempts()
      .filter(({ checkpoint }) => checkpoint > (conversation.branch.turn ?? 0));
    if (justWroteFile || detectStuck(attempts)) await checkpointer.settled(this.#session.stopped);
    let found: Stuck | undefined;
    for (const [index, { checkpoint }] of attempts.entries()) {
      if (checkpoint <= this.#judged) continue;
      if (!checkpointer.isComplete(checkpoint)) break;
      this.#judged = checkpoint;
      if (found?.action !== 'stop') found = detectStuck(attempts.slice(0, index + 1)) ?? found;
    }
    return found;
  }
}
