// The ways in which a turn starts.
import { randomUUID } from 'node:crypto';
import { messageOf } from '../../platform/errors.ts';
import { requestRewind } from '../rewind/rewinds.ts';
import type { Session } from '../session/session.ts';
import type { Message } from './prompt.ts';
import { SessionTurn } from './session-turn.ts';

/** Starts a turn or, while the session is at work, queues the message for the next gap between tool calls. */
export async function sendMessage(session: Session, message: Message): Promise<void> {
  await session.preview?.close();
  if (!session.isBusy) return startTurn(session, message);
  session.queue.push({ id: randomUUID(), draft: message });
  session.changed();
  // The work in hand may end without another gap.
  session.whenIdle(async () => {
    const next = session.queue.shift();
    if (!next) return;
    await startTurn(session, next.draft).catch((error: unknown) => {
      session.transcript.addAside({ kind: 'notice', level: 'error', text: messageOf(error) });
      session.queue.unshift(next);
      session.returnQueue();
    });
  });
}

/** Has the model answer news that came while the session was idle, unless the user is about to rewind. */
export function wake(session: Session): void {
  session.whenIdle(async () => {
    const isWanted = session.ending?.kind === 'finished' && !session.preview && !session.delegation;
    if (isWanted && (session.conversation.branch.awaitsReply || session.team.hasMail(session)))
      await startTurn(session);
  });
}

/**
 * Starts a turn; without a message, the model is asked again. Resolves once the message is in the log, and
 * rejects with nothing changed if it cannot be. The turn goes on until the session is idle.
 */
export function startTurn(session: Session, message?: Message): Promise<void> {
  return new Promise((accepted, refused) => {
    const work = (signal: AbortSignal) => SessionTurn.run(session, signal, message, accepted);
    session
      .run((signal) =>
        session.workspace.traces.span('turn', session.delegation ? 'subagent' : 'main', () => work(signal)),
      )
      .then(() => showProposal(session))
      .catch((error: unknown) => {
        refused(error as Error);
        session.workspace.report(error);
      });
  });
}

async function showProposal(session: Session): Promise<void> {
  const { proposal } = session.recovery;
  session.recovery.proposal = undefined;
  const isWanted = session.workspace.host.editor && !session.delegation && session.ending?.kind !== 'stopped';
  if (!proposal || !isWanted || session.isBusy || session.queue.length > 0) return;
  const request = { kind: 'rewind', to: proposal.to, mode: 'both', lesson: true } as const;
  await requestRewind(session, request, { proposedBecause: proposal.reason, lesson: proposal.lesson });
}
