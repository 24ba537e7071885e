// Who changed a file, or a line, and for which prompt.
import { t } from '@vscode/l10n';
import type { Conversation } from '../../session/conversation.ts';
import { SessionLog } from '../../session/session-log.ts';
import type { JournalRow } from '../../store/api.ts';
import { unsavedBytes } from '../../tools/unsaved.ts';
import type { FileEvent } from '../api.ts';
import { isBisect } from '../rewind/bisect.ts';
import type { Session } from '../session/session.ts';
import { authorText } from '../view/authors.ts';
import { describe } from '../view/timeline.ts';
import { contentOf } from './diffs.ts';

export async function fileHistory(session: Session, path: string): Promise<FileEvent[]> {
  await session.checkpointer.settled();
  const rows = await session.workspace.withStore((store) => store.history(path));
  return rows
    .filter(({ author }) => !isBisect(author))
    .toReversed()
    .map(eventMaker(session, path));
}

export async function blame(session: Session, path: string, line: number): Promise<FileEvent | undefined> {
  const { workspace, checkpointer } = session;
  await checkpointer.settled();
  const unsaved = await unsavedBytes(workspace.host.editor?.buffers, path);
  const row = (await workspace.withStore((store) => store.blame(path, unsaved)))[line];
  return row && eventMaker(session, path)(row);
}

function eventMaker(session: Session, path: string): (row: JournalRow) => FileEvent {
  const conversations = new Map<string, Conversation>([[session.id, session.conversation]]);
  return ({ time, author, before, after }) => {
    const event = {
      time,
      by: authorText(author, session.ownership),
      diff: { path, before: contentOf(before), after: contentOf(after) },
    };
    if (!('sessionId' in author) || isBisect(author)) return event;
    // A subagent's steps are below that of the call that started it.
    const stepId = author.stepId.split('/', 1)[0]!;
    // A fork has its parent's steps too.
    const sessionId = session.conversation.checkpointOfStep(stepId) ? session.id : author.sessionId;
    const conversation =
      conversations.get(sessionId) ?? new SessionLog(session.workspace.directory, sessionId).conversation;
    conversations.set(sessionId, conversation);
    const step = conversation.checkpointOfStep(stepId);
    if (!step) return event;
    const turn = conversation.find(step.turn)?.entry;
    const prompt = turn?.type === 'prompt' && author.kind === 'step' ? turn.text : undefined;
    return {
      ...event,
      by: t('Step {0}: {1}', step.number, describe(step)),
      checkpoint: { sessionId, number: step.number, prompt },
    };
  };
}
