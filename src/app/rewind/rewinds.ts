// From a request to its preview: stop the turn, ask the hooks, plan.
import { lstat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { t } from '@vscode/l10n';
import { untilAborted } from '../../platform/abort.ts';
import { UserError } from '../../platform/errors.ts';
import { displayPath, isInside } from '../../platform/paths.ts';
import type { RewindRequest } from '../../protocol/timeline.ts';
import { repair } from '../session/repair.ts';
import type { Session } from '../session/session.ts';
import { intentOf, lastRewind, type RequestOf, stepAt } from './intents.ts';
import { writeLesson } from './lesson.ts';
import { type Intent, PendingPreview } from './preview.ts';

/** Stops the turn, and runs `task` when every checkpoint so far is complete. */
async function whenStill<Result>(
  session: Session,
  task: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  await session.stop();
  return session.run(async (signal) => {
    await untilAborted(session.workspace.store.scansEnded(), signal);
    await repair(session);
    await session.checkpointer.settled(signal);
    signal.throwIfAborted();
    return task(signal);
  });
}

/** Stops the turn, and plans what `intend` then gives. Nothing is shown yet. */
export function planWhenStill(
  session: Session,
  intend: () => Intent | Promise<Intent>,
): Promise<PendingPreview> {
  return whenStill(session, async (signal) =>
    PendingPreview.plan(session, await untilAborted(Promise.resolve(intend()), signal), signal),
  );
}

/** Shows the preview, or carries out at once what has nothing to preview. */
export async function requestRewind(
  session: Session,
  request: RewindRequest,
  proposal = sameProposal(session, request),
): Promise<void> {
  // A request that is plainly wrong must not stop a running turn.
  session.log.catchUp();
  if ('to' in request) session.conversation.checkpoint(request.to.number);
  if ('number' in request) stepAt(session, request.number);
  if (request.kind === 'undo') lastRewind(session);
  const preview = await whenStill(session, async (signal) => {
    const details = { mode: 'mode' in request ? request.mode : request.kind, request };
    const { blocked } = await session.hooks.run('PreRewind', details, signal);
    session.hooks.log();
    await session.checkpointer.settled(signal);
    signal.throwIfAborted();
    if (blocked !== undefined) throw new UserError(t('A hook prevented the rewind: {0}', blocked));
    const intent = await intentOf(session, request, signal);
    if (!intent) return undefined;
    const wantsLesson = request.kind === 'rewind' && request.lesson && request.mode !== 'code';
    const lesson = wantsLesson
      ? (proposal?.lesson ?? (await writeLesson(session, request.to, signal)))
      : undefined;
    const proposedBecause = proposal?.proposedBecause;
    return PendingPreview.plan(session, { ...intent, request, lesson, proposedBecause }, signal);
  });
  if (preview && request.kind === 'files') await refuseIfUncovered(session, preview, request);
  await (preview ? preview.show() : session.preview?.close());
}

/** A path that was asked for by name is restored, or is as it was already, or the request fails. */
async function refuseIfUncovered(
  { workspace }: Session,
  preview: PendingPreview,
  { paths, to }: RequestOf<'files'>,
): Promise<void> {
  const { files, leftAlone } = preview.view;
  for (const path of paths.filter((asked) => !files.some((file) => isInside(asked, file.path)))) {
    const name = displayPath(workspace.roots, path);
    const isKnown =
      (await lstat(path).catch(() => undefined)) ??
      (await workspace.withStore((store) => store.history(path)))[0];
    const reason =
      leftAlone.find((each) => each.name === name)?.reason ??
      (isKnown ? undefined : t('there is no such file, and none was saved'));
    if (reason === undefined) continue;
    await preview.close();
    throw new UserError(
      t('{0} cannot be restored to checkpoint {1}: {2}. Nothing was changed.', name, to.number, reason),
    );
  }
}

/** Planning the same rewind again, say exactly, keeps its reason and its draft. */
function sameProposal(
  { preview }: Session,
  request: RewindRequest,
): Pick<Intent, 'proposedBecause' | 'lesson'> | undefined {
  const open = preview?.intent.request;
  return open?.kind === 'rewind' && request.kind === 'rewind' && isDeepStrictEqual(open.to, request.to)
    ? preview?.intent
    : undefined;
}
