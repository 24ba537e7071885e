// The hook events that follow from what a session logs.
import type { HookInput } from '../../customize/hooks/config.ts';
import type { Todo } from '../../protocol/interaction.ts';
import type { Checkpoint } from '../../session/checkpoint.ts';
import type { LogRecord } from '../../session/records.ts';
import type { Session } from '../session/session.ts';

export function observeRecord(session: Session, record: LogRecord): void {
  const { hooks, conversation } = session;
  const instructions = 'told' in record ? Object.keys(record.told?.instructions ?? {}) : [];
  for (const file_path of instructions) {
    hooks.observe('InstructionsLoaded', {
      file_path,
      load_reason: record.type === 'setup' ? 'session_start' : 'nested_traversal',
    });
  }
  if (record.type === 'result' && record.state?.cwd !== undefined) {
    const old_cwd = conversation.find(conversation.find(record.mark?.number)?.parent)?.entry.mark?.cwd;
    if (old_cwd !== record.state.cwd) hooks.observe('CwdChanged', { old_cwd, new_cwd: record.state.cwd });
  }
  const checkpoint = record.type === 'checkpoint' ? conversation.find(record.number) : undefined;
  // What a hook writes must not set off hooks without end.
  if (
    record.type !== 'checkpoint' ||
    !checkpoint ||
    (checkpoint.entry.type === 'result' && checkpoint.entry.unasked)
  )
    return;
  if (record.files?.position !== undefined) hooks.observe('Checkpoint', checkpointInput(checkpoint));
  for (const file_path of [
    ...(record.files?.changes?.paths ?? []),
    ...(record.files?.outside?.paths ?? []),
  ]) {
    hooks.observe('FileChanged', { file_path, event: 'change' });
  }
}

function checkpointInput({ number, entry, files }: Checkpoint): HookInput {
  const tool = entry.type === 'result' && {
    kind: 'tool',
    tool_name: entry.tool,
    tool_use_id: entry.toolUseId,
  };
  return { checkpoint: number, kind: entry.type, files: files?.changes?.paths ?? [], ...tool };
}

/** The task events that a new task list stands for. */
export function taskEvents(
  before: readonly Todo[],
  after: readonly Todo[],
): ['TaskCreated' | 'TaskCompleted', HookInput][] {
  return after.flatMap(({ content, status }, index): ReturnType<typeof taskEvents> => {
    const was = before.find((todo) => todo.content === content)?.status;
    const input = { task_id: String(index + 1), task_subject: content };
    if (status === 'completed' && was !== status) return [['TaskCompleted', input]];
    return was === undefined ? [['TaskCreated', input]] : [];
  });
}
