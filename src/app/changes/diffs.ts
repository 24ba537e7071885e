// What changed between two points, as a list and in the diff editor.
import { basename } from 'node:path';
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import { displayPath } from '../../platform/paths.ts';
import type { Range } from '../../protocol/timeline.ts';
import type { Checkpoint } from '../../session/checkpoint.ts';
import type { ChangeQuery, FileChange, FileState, Side } from '../../store/api.ts';
import { decodeText } from '../../text/encoding.ts';
import type { Content, FileDiff } from '../host.ts';
import { isBisect } from '../rewind/bisect.ts';
import { pointText, targetAt, wholeTargetAt } from '../rewind/points.ts';
import type { Session } from '../session/session.ts';
import { isByOthers } from '../view/authors.ts';

export interface Change extends FileChange {
  /** Set when `before` was worked out, by a merge, and is not in the store. */
  beforeBytes?: Uint8Array;
}

interface Comparison {
  title: string;
  changes: Change[];
  /** The right side is the workspace as it is. */
  endsNow: boolean;
}

interface Queries {
  title: string;
  queries: (ChangeQuery | { across: Side; to: Side | 'now' })[];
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
    return {
      title: t('Changes to review'),
      changes: await session.root.review.changes(paths),
      endsNow: true,
    };
  }
  await session.checkpointer.settled();
  const { title, queries } = queriesOf(session, range);
  const found = new Map<string, Change>();
  for (const query of queries) {
    const changes = await session.workspace.withStore((store) =>
      'across' in query
        ? store.changesAcross(query.across, query.to, paths)
        : store.changes({ ...query, paths }),
    );
    for (const change of changes) {
      const authors = change.authors.filter((author) => !isBisect(author));
      if (!found.has(change.path)) found.set(change.path, { ...change, authors });
    }
  }
  const changes = [...found.values()].filter(
    (change) => range.kind !== 'outside' || isByOthers(change, session.ownership),
  );
  return { title, changes, endsNow: queries[0]?.to === 'now' };
}

/** For a file that several queries find, the first one counts. */
function queriesOf(session: Session, range: Exclude<Range, { kind: 'unreviewed' }>): Queries {
  const { conversation, ownership: own } = session;
  switch (range.kind) {
    case 'step':
      return stepQuery(session, conversation.checkpoint(range.number));
    case 'outside': {
      const { importId } = targetAt(session, range);
      const [from, to] = conversation.checkpoint(range.number).files?.outsideRange ?? [];
      const queries = from === undefined || to === undefined ? [] : [{ from, to, importId }];
      return { title: t('Changed by others before checkpoint {0}', range.number), queries };
    }
    case 'between': {
      const from = wholeTargetAt(session, range.from);
      const to = range.to && wholeTargetAt(session, range.to);
      const title = t(
        'From {0} to {1}',
        pointText(session, range.from),
        range.to ? pointText(session, range.to) : t('now'),
      );
      if (from.importId !== to?.importId) return { title, queries: [{ across: from, to: to ?? 'now' }] };
      return {
        title,
        queries: [{ from: from.position, to: to?.position ?? 'now', importId: from.importId }],
      };
    }
    case 'session': {
      // Each import has its own positions, and so has what was done here.
      const firsts = new Map<string | undefined, ChangeQuery>();
      for (const checkpoint of conversation.checkpoints) {
        if (firsts.has(checkpoint.files?.importId) || !session.checkpointer.isKept(checkpoint)) continue;
        const { position: from, importId } = targetAt(session, { number: checkpoint.number, before: true });
        firsts.set(importId, { from, to: 'now', importId, own });
      }
      return { title: t('All changes in this session'), queries: [...firsts.values()] };
    }
  }
}

function stepQuery(session: Session, checkpoint: Checkpoint): Queries {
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
      queries: [{ from, to, importId, own: { ...session.ownership, stepIds } }],
    };
  }
  const title = t('Changes in step {0}', number);
  if (entry.type === 'manual' || entry.stepId === undefined) return { title, queries: [] };
  // What cannot be told from the step's own changes is shown with them.
  const own = files?.foundOthers ? undefined : { ...session.ownership, stepIds: [entry.stepId] };
  return { title, queries: [{ from, to: endOf(checkpoint) ?? from, importId, own }] };
}

function endOf({ files }: Checkpoint): number | undefined {
  return files?.until ?? files?.position;
}

export async function openDiff(session: Session, range: Range, path?: string): Promise<void> {
  const { host, roots } = session.workspace;
  const { title, changes, endsNow } = await compare(session, range, path);
  const diffs = changes
    .filter(({ before, after }) => isShownInDiff(before, after))
    .map(({ path: file, before, beforeBytes, after }): FileDiff => ({
      path: file,
      before: beforeBytes ? { kind: 'text', text: decodeText(beforeBytes)?.text ?? '' } : contentOf(before),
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
  if (path === undefined) await host.editor?.showDiffs(title, diffs);
  else await host.editor?.showDiff(`${basename(path)} (${title})`, first);
}
