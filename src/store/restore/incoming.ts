import type { RestoreScope } from '../api.ts';
import { addDraft } from '../contents.ts';
import { hashOf, sameState } from '../states.ts';
import type { Decision, Subject } from './decide.ts';
import { takeBack } from './merge.ts';

/** Making a change is taking back its opposite. */
export async function decideIncoming(
  subject: Subject,
  { files, contents }: Extract<RestoreScope, { kind: 'incoming' }>,
): Promise<Decision> {
  const { path, present, drafts } = subject;
  const { before, after } = files.get(path)!;
  for (const state of [present, before, after]) {
    if (state.type === 'uncovered') return { leftAlone: state.reason };
    if (state !== present && state.type === 'file') addDraft(drafts, contents.get(state.hash)!, state.mode);
  }
  // Modes differ between checkouts, and that alone must not stand in the way of a deletion.
  const isUntouched =
    sameState(present, before) || (present.type === 'file' && present.hash === hashOf(before));
  const base = isUntouched && after.type !== 'file' ? present : before;
  const { state, conflict } = await takeBack([{ before: after, after: base }], present, subject);
  if (conflict) {
    const markedUp = conflict === 'text' ? hashOf(state) : undefined;
    return { status: 'conflict', ticked: false, result: after, checkpoint: after, markedUp };
  }
  if (sameState(state, present)) return undefined;
  return {
    status: isUntouched ? 'own' : 'merged',
    ticked: true,
    result: state,
    checkpoint: isUntouched ? state : after,
  };
}
