// Restores that have to know of subagents.
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import type { Point, RewindRequest } from '../../protocol/timeline.ts';
import type { RestoreRequest, RestoreTarget } from '../../store/api.ts';
import { filesIntent, restoreFiles, revert } from '../rewind/intents.ts';
import { headAt } from '../rewind/points.ts';
import { planWhenStill, requestRewind } from '../rewind/rewinds.ts';
import type { Session } from '../session/session.ts';
import type { Sessions } from '../session/sessions.ts';

/**
 * Subagents of one reply run side by side, so no single position parts those before a point from those after it.
 * The restore starts where they all began, and spares the ones whose results stay in the conversation.
 */
export function defaultRestore(
  session: Session,
  point: Point,
  target: RestoreTarget,
): Omit<RestoreRequest, 'unsaved'> {
  const { conversation, ownership } = session;
  const plain = { target, scope: { kind: 'own' }, own: ownership } as const;
  const { entry, files } = conversation.checkpoint(point.number);
  if (entry.type !== 'result' || !entry.agent || files?.from === undefined) return plain;

  const branch = conversation.branchTo(headAt(session, point));
  if (branch.unanswered.length === 0) return plain;
  const answered = branch.entries
    .slice(branch.indexOf(branch.lastReply?.id ?? null))
    .filter((each) => each.type === 'result');
  const together = answered.slice(answered.findLastIndex((each) => !each.agent) + 1);
  const starts = together.map((each) => conversation.find(each.mark?.number)?.files?.from ?? Infinity);
  // Those that went on after their result are taken back whole.
  const teammates = new Set([...(branch.team?.members.values() ?? [])].map(({ stepId }) => stepId));
  const exceptStepIds = together.flatMap(({ stepId, status }) =>
    stepId === undefined || status === 'background' || teammates.has(stepId) ? [] : stepId,
  );
  return {
    ...plain,
    target: { ...target, position: Math.min(files.from, ...starts) },
    own: { ...ownership, exceptStepIds },
  };
}

/** A subagent's conversation is not rewound, but its steps can be reverted and its files restored. */
export async function restoreFromAgent(sessions: Sessions, request: RewindRequest): Promise<void> {
  const { shown: agent, main } = sessions;
  if (request.kind === 'rewind') {
    throw new UserError(
      t("A subagent's step can be reverted, and its files restored. To rewind, go back to the session."),
    );
  }
  // The files of a subagent's own worktree are restored there, and that is logged with the subagent.
  const owner = agent.workspace === main.workspace || request.kind === 'unreviewed' ? main : agent;
  if (owner === main) sessions.showAgent(null);
  else sessions.requireStill(agent.workspace.worktree!);
  if (request.kind === 'undo' || request.kind === 'unreviewed') return requestRewind(owner, request);
  const preview = await planWhenStill(owner, async () => {
    await agent.checkpointer.settled();
    const intent = request.kind === 'revert' ? revert(agent, request.number) : restoreFiles(agent, request);
    const rewind = { kind: 'file', label: intent.title } as const;
    return owner === main ? intent : filesIntent(agent, intent.title, rewind, intent.restore!);
  });
  await preview.show();
}
