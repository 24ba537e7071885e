// Works out the agent's changes since a mark: what a restore to there would take back, less the user's own lines.
import { isUtf8 } from 'node:buffer';
import { contentHash } from '../../platform/hash.ts';
import type { FileChange, PlannedFile, Position, Store, UnsavedFile } from '../../store/api.ts';
import { countLineChanges, splitLines } from '../../text/lines.ts';
import type { Hunk } from '../api.ts';
import type { Session } from '../session/session.ts';
import { isOwn } from '../view/authors.ts';
import type { Change } from './diffs.ts';
import { FileHunks, lineCodec } from './hunks.ts';

const CONFLICT = /^<{7} now\r?\n[^]*?^={7}\r?\n([^]*?)^>{7} checkpoint\r?\n/gm;

/** Larger files are counted off this thread. */
const MAX_COUNTED_BYTES = 256 * 1024;

export interface Unreviewed extends Change {
  /** Some of the agent's lines are left out: those kept, or those that the user has written over. */
  isPartial?: boolean;
}

/** All is reviewed up to `position`, and some files further. Without `paths`, every file is asked about. */
export interface Marks {
  position: Position;
  positions: Record<string, Position>;
  paths?: string[];
}

export function unreviewedChanges(session: Session, marks: Marks): Promise<Unreviewed[]> {
  return withPlan(session, marks, [], async (files, store) => {
    const changes: Unreviewed[] = [];
    for (const planned of files) {
      const change = await changeOf(session, store, planned);
      if (change) changes.push(change);
    }
    return changes;
  });
}

/**
 * One more edit by the agent leaves the reviewed version as it was, so the file's history need not be merged again.
 * Gives nothing if it is not as simple as that.
 */
export async function extended(
  session: Session,
  known: Unreviewed,
  edit: FileChange,
): Promise<Unreviewed | undefined> {
  const { before, beforeBytes } = known;
  const { after } = edit;
  const isAgents = edit.authors.every((author) => author.kind === 'step' && author.sessionId === session.id);
  if (!isAgents || known.isPartial || known.binary || edit.binary || after.type !== 'file') return undefined;
  if (before.type === 'file' ? before.hash === after.hash : before.type !== 'absent') return undefined;
  if (Math.max(after.size, before.type === 'file' ? before.size : 0) > MAX_COUNTED_BYTES) return undefined;
  const [old, fresh] = await session.workspace.withStore((store) =>
    Promise.all([
      beforeBytes ?? (before.type === 'file' ? store.read(before.hash) : new Uint8Array()),
      store.read(after.hash),
    ]),
  );
  if (!isUtf8(old) || !isUtf8(fresh)) return undefined;
  return { ...known, after, ...countLineChanges(Buffer.from(old), Buffer.from(fresh)) };
}

export function unreviewedHunks(session: Session, marks: Marks, path: string, present: Uint8Array) {
  return withPlan(session, marks, [{ path, bytes: present }], async ([planned], store) => {
    return planned && hunksOf(session, store, planned, present);
  });
}

/** Hands `use` the plan's files while their results can be read. */
function withPlan<Result>(
  session: Session,
  { position, positions, paths }: Marks,
  unsaved: UnsavedFile[],
  use: (files: PlannedFile[], store: Store) => Promise<Result>,
): Promise<Result> {
  return session.workspace.withStore(async (store) => {
    const plan = await store.planRestore({
      target: { position, git: [], time: Date.now(), scanned: false },
      scope: { kind: 'own', paths, positions },
      own: session.ownership,
      unsaved,
      // A look at the disk while a command runs would leave the author of its changes in doubt.
      asRecorded: true,
    });
    // What only a restore has changed, the user has seen in its preview.
    const byAgent = plan.files.filter(
      ({ status, authors }) =>
        ['own', 'merged', 'conflict'].includes(status) &&
        authors.some(
          (author) =>
            author.kind === 'unknown' || (author.kind === 'step' && isOwn(author, session.ownership)),
        ),
    );
    return use(byAgent, store).finally(() => store.discardPlan(plan.id));
  });
}

async function changeOf(
  session: Session,
  store: Store,
  planned: PlannedFile,
): Promise<Unreviewed | undefined> {
  const { path, present: after, result: before, status, binary } = planned;
  // The bar names kinds of author, not every step.
  const kinds = planned.authors.map(
    (author) => [`${author.kind} ${isOwn(author, session.ownership)}`, author] as const,
  );
  const authors = [...new Map(kinds).values()];
  const isPartial = status === 'conflict' || session.conversation.review.keptHunks(path).size > 0;
  const change = {
    path,
    before,
    after,
    added: planned.removed,
    removed: planned.added,
    binary,
    authors,
    isPartial,
  };
  if (after.type !== 'file') return status === 'conflict' ? undefined : change;
  if (binary || !isPartial) {
    const isMerge = status === 'merged' && before.type === 'file' && !binary;
    return isMerge ? { ...change, beforeBytes: await store.read(before.hash) } : change;
  }

  const { file, open } = await hunksOf(session, store, planned, await store.read(after.hash));
  if (open.length === 0) return undefined;
  const beforeBytes = file.without(open);
  return {
    ...change,
    before: { ...after, hash: contentHash(beforeBytes), size: beforeBytes.length },
    beforeBytes,
    added: open.reduce((sum, hunk) => sum + hunk.lineCount, 0),
    removed: open.reduce((sum, hunk) => sum + splitLines(hunk.removedText).length, 0),
  };
}

async function hunksOf(
  session: Session,
  store: Store,
  { path, status, result, markedUp }: PlannedFile,
  present: Uint8Array,
): Promise<{ file: FileHunks; open: Hunk[] }> {
  const hash = markedUp ?? (result.type === 'file' ? result.hash : undefined);
  const earlier = hash === undefined ? new Uint8Array() : await store.read(hash);
  const reviewed =
    status === 'conflict' ? await withoutAgentLines(session, store, path, earlier, present) : earlier;
  const file = new FileHunks(path, reviewed, present);
  const kept = session.conversation.review.keptHunks(path);
  return { file, open: file.hunks.filter(({ id }) => !kept.has(id)) };
}

/** Where the user has written among the agent's lines no merge can part them, but blame can. */
async function withoutAgentLines(
  session: Session,
  store: Store,
  path: string,
  markedUp: Uint8Array,
  present: Uint8Array,
): Promise<Uint8Array> {
  const codec = lineCodec(markedUp, present);
  if (!codec) return present;
  const both = new FileHunks(path, codec.write(codec.read(markedUp).replaceAll(CONFLICT, '$1')), present);
  const rows = await store.blame(path, present);
  const isUsers = (line: number) => rows[line] !== undefined && !isOwn(rows[line].author, session.ownership);
  const isAgents = ({ line, lineCount }: Hunk) =>
    lineCount === 0 || Array.from({ length: lineCount }).some((_, index) => !isUsers(line + index));
  return both.without(both.hunks.filter(isAgents), isUsers);
}
