// What changed between two points, as a list and in the diff editor.
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import { displayPath } from '../../platform/paths.ts';
import type { Range } from '../../protocol/timeline.ts';
import type { Checkpoint } from '../../session/conversation.ts';
import type { ChangeQuery, FileChange, FileState } from '../../store/api.ts';
import type { Content, FileDiff } from '../host.ts';
import { pointText, targetAt } from '../rewind/points.ts';
import type { Session } from '../session/session.ts';
import { isByOthers } from '../view/authors.ts';

export interface Comparison {
  title: string;
  changes: FileChange[];
  /** The right side is the workspace as it is. */
  endsNow: boolean;
}

export function contentOf(state: FileState): Content {
  if (state.type === 'file') return { kind: 'stored', hash: state.hash };
  return state.type === 'link' ? { kind: 'text', text: state.target } : { kind: 'absent' };
}

export function isShownInDiff(...states: FileState[]): boolean {
  return (
    states.some(({ type }) => type === 'file' || type === 'link') &&
    states.every(({ type }) => type !== 'uncovered')
  );
}

export async function compare(session: Session, range: Range, path?: string): Promise<Comparison> {
  const paths = path === undefined ? undefined : [path];
  if (range.kind === 'unreviewed') {
    return { title: t('Changes to review'), changes: await session.review.changes(paths), endsNow: true };
  }
  await session.checkpointer.settled();
  const { title, query } = queryOf(session, range);
  const found = query ? await session.workspace.withStore((store) => store.changes({ ...query, paths })) : [];
  const changes =
    range.kind === 'outside' ? found.filter((change) => isByOthers(change, session.ownership)) : found;
  return { title, changes, endsNow: query?.to === 'now' };
}

function queryOf(
  session: Session,
  range: Exclude<Range, { kind: 'unreviewed' }>,
): { title: string; query?: ChangeQuery } {
  const { conversation, ownership: own } = session;
  switch (range.kind) {
    case 'step':
      return stepQuery(session, conversation.checkpoint(range.number));
    case 'outside': {
      const { importId } = targetAt(session, range);
      const [from, to] = conversation.checkpoint(range.number).files?.outsideRange ?? [];
      const query = from === undefined || to === undefined ? undefined : { from, to, importId };
      return { title: t('Changed by others before checkpoint {0}', range.number), query };
    }
    case 'between': {
      const { position: from, importId } = targetAt(session, range.from);
      const to = range.to && targetAt(session, range.to);
      if (to && to.importId !== importId) {
        throw new UserError(
          t('An imported checkpoint can be compared with another from its import, or with now.'),
        );
      }
      const title = t(
        'From {0} to {1}',
        pointText(session, range.from),
        range.to ? pointText(session, range.to) : t('now'),
      );
      return { title, query: { from, to: to?.position ?? 'now', importId } };
    }
    case 'session': {
      const first = firstKept(session);
      const target = first && targetAt(session, { number: first.number, before: true });
      const query = target && ({ from: target.position, to: 'now', importId: target.importId, own } as const);
      return { title: t('All changes in this session'), query };
    }
  }
}

/** The oldest checkpoint whose files can still be read. */
export function firstKept(
  { conversation, checkpointer }: Session,
  isWanted = (_: Checkpoint) => true,
): Checkpoint | undefined {
  return conversation.checkpoints.find(
    (each) => each.files?.position !== undefined && !checkpointer.isPruned(each) && isWanted(each),
  );
}

function stepQuery(session: Session, checkpoint: Checkpoint): { title: string; query?: ChangeQuery } {
  const { number, entry, files } = checkpoint;
  const { position: from, importId } = targetAt(session, { number, before: true });
  if (entry.type === 'prompt') {
    const steps = session.conversation.checkpoints.filter(
      (each) => each.turn === number && each.entry.type === 'result',
    );
    const stepIds = steps.flatMap(({ entry: step }) => ('stepId' in step && step.stepId) || []);
    const to = steps.reduce((latest, step) => Math.max(latest, endOf(step) ?? 0), from);
    return {
      title: t('Changes for prompt {0}', number),
      query: { from, to, importId, own: { ...session.ownership, stepIds } },
    };
  }
  const title = t('Changes in step {0}', number);
  if (entry.type === 'manual' || entry.stepId === undefined) return { title };
  // What cannot be told from the step's own changes is shown with them.
  const own = files?.foundOthers ? undefined : { ...session.ownership, stepIds: [entry.stepId] };
  return { title, query: { from, to: endOf(checkpoint) ?? from, importId, own } };
}

function endOf({ files }: Checkpoint): number | undefined {
  return files?.until ?? files?.position;
}

export async function openDiff(session: Session, range: Range, path?: string): Promise<void> {
  const { host, roots } = session.workspace;
  const { title, changes, endsNow } = await compare(session, range, path);
  const diffs = changes
    .filter(({ before, after }) => isShownInDiff(before, after))
    .map(({ path: file, before, after }): FileDiff => ({
      path: file,
      before: contentOf(before),
      after: endsNow && after.type === 'file' ? { kind: 'workspace' } : contentOf(after),
    }));
  const [first] = diffs;
  if (!first) {
    throw new UserError(
      path === undefined
        ? t('No file differs.')
        : t('{0} has no content to compare.', displayPath(roots, path)),
    );
  }
  await (path === undefined ? host.editor?.showDiffs(title, diffs) : host.editor?.showDiff(title, first));
}
