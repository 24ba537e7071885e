import { randomUUID } from 'node:crypto';
import { contentHash } from '../../platform/hash.ts';
import type { FileState, GitHead, PlannedFile, Position, RestorePlan, RestoreRequest } from '../api.ts';
import { NEW_FILE_MODE } from '../capture.ts';
import { addDraft, type Drafts } from '../contents.ts';
import { tryLstat } from '../disk.ts';
import type { Import } from '../imports.ts';
import { endOf, type Trail } from '../journal.ts';
import type { Parts } from '../parts.ts';
import { StoreProblem } from '../problems.ts';
import {
  appearsOrGoes,
  byPath,
  distinctAuthors,
  foldersAbove,
  hashOf,
  isWithin,
  OUTSIDE,
  sameState,
} from '../states.ts';
import { arrange } from './arrange.ts';
import {
  decideExact,
  decideImported,
  decideOwn,
  type Decision,
  type Proposal,
  type Subject,
} from './decide.ts';
import { decideIncoming } from './incoming.ts';
import { isForeign, ownTarget, type Survey } from './survey.ts';

const NEW_FOLDER_MODE = 0o755;

export interface Entry extends Proposal, Pick<PlannedFile, 'path' | 'present' | 'authors'> {
  /** `present` without unsaved text. */
  disk: FileState;
  /** A folder that is not listed, and comes or goes with the files in it. */
  implied?: boolean;
}

export interface Plan {
  request: RestoreRequest;
  shown: RestorePlan;
  entries: Entry[];
  drafts: Drafts;
  /** Everything that it was worked out from. While that stays the same, so does the plan. */
  basis: string;
}

/** Paths that were asked for by name, and of which the store knows no version. */
function uncoveredAmong(
  { journal }: Parts,
  named: string[],
  { paths, imported }: Survey,
): RestorePlan['leftAlone'] {
  return named.flatMap((path) => {
    if (paths.some((planned) => isWithin([path], planned))) return [];
    const state = imported ? undefined : journal.last(path)?.state;
    if (state?.type === 'uncovered') return { path, reason: state.reason };
    return !state && tryLstat(path) ? { path, reason: 'notScanned' as const } : [];
  });
}

export async function makePlan(parts: Parts, request: RestoreRequest, surveyed: Survey): Promise<Plan> {
  const { db, journal, contents } = parts;
  const drafts: Drafts = new Map();
  const unsaved = new Map(request.unsaved?.map((file) => [file.path, file.bytes]));
  const { headMoved, branchSwitched } = compareHeads(parts, request, surveyed.heads);
  const leftAlone =
    request.scope.kind === 'files' ? uncoveredAmong(parts, request.scope.paths, surveyed) : [];
  const proposed: Entry[] = [];
  for (const path of surveyed.paths) {
    const imported = surveyed.imported?.rows.has(path) ? surveyed.imported : undefined;
    const from = imported ? surveyed.from : (request.target.base ?? surveyed.from);
    const trail = journal.trail(path, Math.max(from, ownTarget(request, path)));
    const disk = endOf(trail);
    const present = withUnsaved(disk, unsaved.get(path), drafts);
    const dirty = !sameState(present, disk);
    const subject = { path, contents, drafts, request, trail, present, dirty };
    const decision = isForeign(parts, path)
      ? ({ leftAlone: 'notScanned' } as const)
      : await decide(subject, imported);
    if (!decision) continue;
    if ('leftAlone' in decision) leftAlone.push({ path, reason: decision.leftAlone });
    else {
      const ticked = decision.ticked && !branchSwitched;
      proposed.push({ ...decision, path, present, disk, ticked, authors: authorsOf(trail, dirty) });
    }
  }
  if (db.meta.overflow)
    leftAlone.push(...db.meta.roots.map((path) => ({ path, reason: 'notScanned' as const })));

  const entries = fitToDisk(proposed.sort(byPath), leftAlone, folderMaker(parts, surveyed.from));
  const files: PlannedFile[] = [];
  for (const entry of entries) if (!entry.implied) files.push(await show(parts, entry, drafts));
  const shown = { id: randomUUID(), files, leftAlone: leftAlone.sort(byPath), headMoved, branchSwitched };
  return { request, shown, entries, drafts, basis: surveyed.basis };
}

function withUnsaved(disk: FileState, bytes: Uint8Array | undefined, drafts: Drafts): FileState {
  if (!bytes || (disk.type !== 'file' && disk.type !== 'absent')) return disk;
  return addDraft(drafts, bytes, disk.type === 'file' ? disk.mode : NEW_FILE_MODE);
}

function authorsOf({ changes }: Trail, dirty: boolean): PlannedFile['authors'] {
  return distinctAuthors(dirty ? [...changes, { author: OUTSIDE, position: Infinity }] : changes);
}

async function decide(subject: Subject, imported: Import | undefined): Promise<Decision> {
  const { request, present, path, drafts } = subject;
  const { scope } = request;
  if (imported) return decideImported(subject, imported.rows.get(path) ?? []);
  if (scope.kind === 'own') return decideOwn(subject);
  if (scope.kind === 'incoming') return decideIncoming(subject, scope);
  if (scope.kind !== 'content') return decideExact(subject);
  if (present.type === 'uncovered') return { leftAlone: present.reason };
  const hash = present.type === 'absent' ? contentHash('') : hashOf(present);
  if (hash !== scope.basedOn) throw new StoreProblem({ code: 'staleContent' });
  const result = addDraft(drafts, scope.bytes, present.type === 'file' ? present.mode : NEW_FILE_MODE);
  return sameState(result, present) ? undefined : { status: 'own', ticked: true, result, checkpoint: result };
}

function compareHeads({ git }: Parts, { target, scope, own }: RestoreRequest, heads: GitHead[]) {
  const headMoved = (scope.kind === 'content' ? [] : target.git).flatMap((then) => {
    const now = heads.find((head) => head.root === then.root);
    // oxlint-disable-next-line unicorn/no-thenable -- `then` is a head, never a function.
    return now && (now.branch !== then.branch || now.commit !== then.commit) ? [{ then, now }] : [];
  });
  const branchSwitched =
    scope.kind === 'own' && headMoved.some(({ then, now }) => git.switchedByOthers(then, now, own));
  return { headMoved, branchSwitched };
}

/** A folder that has to be made again for a file gets the mode that it had. */
export function folderMaker({ journal }: Parts, from: Position): (folder: string) => FileState {
  return (folder) =>
    journal.rows(folder, from).find((row) => row.state.type === 'directory')?.state ?? {
      type: 'directory',
      mode: NEW_FOLDER_MODE,
    };
}

/** Drops what could not be written whatever is ticked, and folds folders into the files that they come with. */
function fitToDisk(
  proposed: Entry[],
  leftAlone: RestorePlan['leftAlone'],
  newFolder: (folder: string) => FileState,
) {
  const fit = (entries: Entry[]) =>
    arrange(
      entries.map(({ path, disk, result }) => ({ path, before: disk, after: result })),
      newFolder,
    );
  const { writes, blocked } = fit(proposed);
  leftAlone.push(...blocked.map((path) => ({ path, reason: 'blocked' as const })));
  const entries = proposed.filter((entry) => writes.has(entry.path));
  const ticked = entries.filter((entry) => entry.ticked);
  if (ticked.length < entries.length) {
    const waiting = new Set(fit(ticked).blocked);
    for (const entry of ticked) entry.ticked = !waiting.has(entry.path);
  }
  const parents = foldersAbove(entries);
  const parentsOfActive = foldersAbove(
    entries.filter((entry) => entry.ticked || entry.status === 'conflict'),
  );
  for (const entry of entries) {
    entry.implied =
      appearsOrGoes(entry.disk, entry.result) && (entry.ticked ? parentsOfActive : parents).has(entry.path);
  }
  return entries;
}

async function show({ contents }: Parts, entry: Entry, drafts: Drafts): Promise<PlannedFile> {
  const { path, present, result, ticked, status, authors, markedUp, checkpoint } = entry;
  const hash = hashOf(result);
  if (ticked && hash !== undefined && !drafts.has(hash) && !contents.has(hash)) {
    throw new StoreProblem({ code: 'contentGone', path });
  }
  return {
    path,
    present,
    result,
    ticked,
    status,
    authors,
    ...(await contents.count(present, result, drafts)),
    ...(markedUp !== undefined && { markedUp }),
    ...(!sameState(result, checkpoint) && { checkpointVersion: checkpoint }),
  };
}
