// What a restore proposes for one path, for each kind of restore.
import type { FileState, PlannedFile, RestorePlan, RestoreRequest } from '../api.ts';
import { trailOf, type Change, type Row, type Trail } from '../journal.ts';
import { hashOf, isAmong, mayOwn, owns, sameState } from '../states.ts';
import { runsOf, takeBack, type MergeSource, type Run } from './merge.ts';

/** Files are dated by a clock that runs up to one tick behind. */
const FILE_CLOCK_LAG_MS = 16;

export interface Subject extends MergeSource {
  request: RestoreRequest;
  /** From the target on; for an imported checkpoint, from the import on. */
  trail: Trail;
  present: FileState;
  /** Whether `present` is unsaved editor text. */
  dirty: boolean;
}

export interface Proposal extends Pick<PlannedFile, 'result' | 'status' | 'ticked' | 'markedUp'> {
  /** What `take` writes. */
  checkpoint: FileState;
}

/** Nothing if the path is already as it should be. */
export type Decision = Proposal | { leftAlone: RestorePlan['leftAlone'][number]['reason'] } | undefined;

export function ownership({
  own,
  scope,
}: RestoreRequest): (change: Pick<Change, 'author' | 'position'>) => boolean {
  const settledIn = scope.kind === 'own' ? scope.settledIn : undefined;
  return (change) =>
    owns(own, change) || ('settledIn' in change.author && change.author.settledIn === settledIn);
}

function firstUncovered(...states: FileState[]): Decision {
  const state = states.find((candidate) => candidate.type === 'uncovered');
  return state && { leftAlone: state.reason };
}

/** The default: take back the session's own changes, and nobody else's. */
export async function decideOwn(subject: Subject): Promise<Decision> {
  const { request, trail, present } = subject;
  const isOwn = ownership(request);
  const runs = runsOf(trail.changes, isOwn);
  // An ignored file comes into view when a file tool is about to write it, perhaps after others have changed it.
  const wasIgnored = trail.start.type === 'uncovered' && trail.start.reason === 'ignored';
  const checkpoint = wasIgnored ? (runs[0]?.before ?? trail.start) : trail.start;
  const unreachable = firstUncovered(present, checkpoint, ...runs.map((run) => run.before));
  if (unreachable) return unreachable;

  const proposal = await takingBack(runs, subject, checkpoint, !subject.dirty && trail.changes.every(isOwn));
  if (proposal || sameState(present, checkpoint)) return proposal;
  const doubtful = trail.changes.some((change) => !isOwn(change) && mayOwn(request.own, change));
  if (!doubtful && runs.length === 0) return undefined;
  return { status: doubtful ? 'unknown' : 'differs', ticked: false, result: checkpoint, checkpoint };
}

/** Nothing if taking the runs back leaves the file as it is, or leaves nothing to choose between. */
async function takingBack(
  runs: Run[],
  subject: Subject,
  checkpoint: FileState,
  alone: boolean,
): Promise<Proposal | undefined> {
  const { state, conflict } = await takeBack(runs, subject.present, subject);
  if (sameState(subject.present, conflict ? checkpoint : state)) return undefined;
  if (!conflict) return { status: alone ? 'own' : 'merged', ticked: true, result: state, checkpoint };
  const markedUp = conflict === 'text' ? hashOf(state) : undefined;
  return { status: 'conflict', ticked: false, result: checkpoint, checkpoint, markedUp };
}

/** The checkpoint's version, whoever changed it since. */
export function decideExact({ request, trail, present, dirty }: Subject): Decision {
  const { target } = request;
  const [first] = trail.changes;
  // A checkpoint that took no scan missed what others had changed before it.
  const missed =
    !target.scanned && first && !('stepId' in first.author) && first.dated + FILE_CLOCK_LAG_MS < target.time;
  const checkpoint = missed ? first.after : trail.start;
  const unreachable = firstUncovered(present, checkpoint);
  if (unreachable) return unreachable;
  if (sameState(present, checkpoint)) {
    return missed ? { leftAlone: 'olderOutsideChange' } : undefined;
  }
  const alone = !dirty && trail.changes.slice(missed ? 1 : 0).every(ownership(request));
  return { status: alone ? 'own' : 'overwrites', ticked: true, result: checkpoint, checkpoint };
}

/** Modes differ between clones, so versions are matched by content alone. */
function sameContent(a: FileState, b: FileState): boolean {
  return sameState('mode' in a && 'mode' in b ? { ...a, mode: b.mode } : a, b);
}

/** A checkpoint from another store. Whatever matches none of the versions that came with it is someone's work. */
export async function decideImported(subject: Subject, carried: Omit<Row, 'path'>[]): Promise<Decision> {
  const { request, trail, present } = subject;
  const modes = new Set(carried.flatMap(({ state }) => ('mode' in state ? state.mode : [])));
  const withLocalMode = (state: FileState): FileState =>
    modes.size === 1 && 'mode' in state && 'mode' in present && state.type === present.type
      ? { ...state, mode: present.mode }
      : state;
  const rows = carried.map((row) => ({ ...row, state: withLocalMode(row.state) }));
  const { start: checkpoint, changes } = trailOf(rows, request.target.position);
  const { stepIds } = request.own;
  // The steps came from a session with another id, so they are known by their own ids alone.
  const runs = stepIds && runsOf(changes, ({ author }) => 'stepId' in author && isAmong(stepIds, author));
  if (runs?.length === 0) return undefined;
  const unreachable = firstUncovered(present, checkpoint, ...(runs ?? []).map((run) => run.before));
  if (unreachable) return unreachable;
  if (runs)
    return takingBack(runs, subject, checkpoint, sameState(present, runs.at(-1)?.after ?? checkpoint));
  if (sameState(present, checkpoint)) return undefined;

  const versions = [trailOf(rows, 0).start, ...rows.map((row) => row.state)];

  const before = await takeBack(runsOf(trail.changes, ownership(request)), present, subject);
  const known = [present, ...(before.conflict ? [] : [before.state])].some((state) =>
    versions.some((version) => sameContent(version, state)),
  );
  if (known) return { status: 'own', ticked: true, result: checkpoint, checkpoint };
  const forced = request.scope.kind !== 'own';
  return { status: forced ? 'overwrites' : 'conflict', ticked: forced, result: checkpoint, checkpoint };
}
