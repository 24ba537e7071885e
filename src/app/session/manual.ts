// Checkpoints that the user or the agent takes or names on purpose.
import { UserError } from '../../platform/errors.ts';
import { repair } from './repair.ts';
import type { Session } from './session.ts';

/** Needs no model, and works during a turn too. */
export async function takeCheckpoint(session: Session, name?: string): Promise<void> {
  const { conversation, checkpointer } = session;
  if (!session.isBusy) await session.run(() => repair(session));
  const { mark } = session.log.write(() => {
    const entry = conversation.append({ type: 'manual', mark: checkpointer.mark() });
    if (name?.trim()) conversation.note({ type: 'checkpoint', number: entry.mark.number, name: name.trim() });
    checkpointer.scanFor(entry.mark.number);
    return entry;
  });
  await checkpointer.settled();
  const problem = checkpointer.problemOf(conversation.checkpoint(mark.number));
  if (problem !== undefined) throw new UserError(problem);
}

export async function nameCheckpoint(session: Session, number: number, name: string): Promise<void> {
  const checkpoint = session.log.write((conversation) => {
    const found = conversation.checkpoint(number);
    conversation.note({ type: 'checkpoint', number, name: name.trim() });
    return found;
  });
  if (!session.checkpointer.isPruned(checkpoint)) await session.checkpointer.retain(checkpoint);
}
