// Where a subagent's conversation starts: empty, with its parent's, or where a teammate's was left.
import { textBlock } from '../../agent/context.ts';
import { NO_USAGE } from '../../protocol/usage.ts';
import { type Entry, LOG_VERSION } from '../../session/records.ts';
import type { SessionLog } from '../../session/session-log.ts';
import type { Session } from '../session/session.ts';
import type { Delegation } from './subagents.ts';
import { Worktree } from './worktree.ts';

/** Starts its log, and its worktree if it is to have one. Within a worktree, it shares that one. */
export async function beginLog(log: SessionLog, delegation: Delegation, signal: AbortSignal): Promise<void> {
  const { parent, kind, label, isolated } = delegation;
  const inherited = kind.forks ? inheritance(parent) : [];
  const made =
    isolated && !parent.workspace.worktree ? await Worktree.create(parent, label, signal) : undefined;
  const agent = { name: kind.name, label, inheritedUpTo: inherited.at(-1)?.id };
  log.fill([{ type: 'session', version: LOG_VERSION, created: Date.now(), agent }, ...inherited]);
  if (made) log.write((conversation) => conversation.note({ type: 'options', worktree: made.name }));
}

export function rewindLog(log: SessionLog, head: number | null): void {
  log.write((conversation) => {
    conversation.note({ type: 'moved', head });
    if (conversation.branch.turn === null) return;
    const forModel = 'The work was interrupted or rewound here. Read files again before you rely on them.';
    conversation.append({ type: 'notice', forModel });
  });
}

/** What the parent's model reads now, with its open calls answered. */
function inheritance({ conversation: { branch } }: Session): Entry[] {
  const start = branch.contextStart;
  const earlier = [branch.setup, ...branch.lessons].filter(
    (entry) => entry && branch.indexOf(entry.id) < start,
  ) as Entry[];
  const entries = [...earlier, ...branch.entries.slice(start)]
    .toSorted((a, b) => a.id - b.id)
    .map((entry): Entry =>
      entry.type === 'reply'
        ? { ...entry, usage: NO_USAGE }
        : entry.type === 'rewind'
          ? { ...entry, moveTo: undefined }
          : entry,
    );
  const content = [textBlock('This call goes on in the main conversation. You are a fork of it.')];
  for (const { id: toolUseId, name: tool } of branch.unanswered) {
    const id = (entries.at(-1)?.id ?? 0) + 1;
    entries.push({
      type: 'result',
      id,
      parent: null,
      time: Date.now(),
      toolUseId,
      tool,
      label: '',
      status: 'done',
      content,
    });
  }
  return entries.map((entry, index) => ({ ...entry, parent: entries[index - 1]?.id ?? null }));
}
