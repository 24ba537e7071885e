import { isEntry, type LogRecord } from '../../session/records.ts';
import type { Session } from '../session/session.ts';
import { nodeOf } from './timeline.ts';

/** Brings the transcript, the timeline and the review up to date with a new record. */
export function showRecord(session: Session, record: LogRecord): void {
  const { conversation } = session;
  if (isEntry(record)) session.transcript.add(record);
  const number =
    'mark' in record ? record.mark?.number : record.type === 'checkpoint' ? record.number : undefined;
  const checkpoint = conversation.find(record.type === 'reply' ? conversation.branch.turn : number);
  if (checkpoint) session.emit({ type: 'node', node: nodeOf(session, checkpoint) });
  if (
    checkpoint &&
    record.type === 'checkpoint' &&
    (record.files?.changes ?? record.files?.outside ?? record.files?.until) !== undefined
  ) {
    session.transcript.change(checkpoint.entry);
    session.root.review.refreshSoon();
  }
}
