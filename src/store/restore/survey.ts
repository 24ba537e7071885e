import { contentHash } from '../../platform/hash.ts';
import type { GitHead, Position, RestoreRequest } from '../api.ts';
import { loadImport, type Import } from '../imports.ts';
import type { Parts } from '../parts.ts';
import { refresh, requireKept } from '../queries.ts';
import { isNeverCovered } from '../scan/rules.ts';
import { observe, scan } from '../scan/scan.ts';
import type { Sighting } from '../scan/sighting.ts';
import { isSaved, isWithin, mayOwn } from '../states.ts';
import { ownership } from './decide.ts';

/** The present state of all that a restore may touch, recorded in the journal. */
export interface Survey {
  paths: string[];
  sightings: Sighting[];
  imported?: Import;
  /** Trails start here. */
  from: Position;
  heads: GitHead[];
  basis: string;
}

export async function survey(parts: Parts, request: RestoreRequest): Promise<Survey> {
  const { db, journal } = parts;
  const { target, scope } = request;
  const imported =
    target.importId === undefined || scope.kind === 'content' ? undefined : loadImport(db, target.importId);
  if (!imported && scope.kind !== 'content') requireKept(parts, target.position);
  const from =
    scope.kind === 'content' ? journal.tip : Math.max(imported?.position ?? target.position, db.meta.floor);
  const within = scope.kind === 'own' || scope.kind === 'files' ? scope.paths : undefined;
  const position = imported ? target.base : target.position;
  const local =
    position === undefined
      ? []
      : await candidates(parts, { ...request, target: { ...target, position } }, within);
  const found = imported ? [...new Set([...imported.rows.keys(), ...local])] : local;
  const paths = found.filter(
    (file) => (!within || isWithin(within, file)) && !isNeverCovered(file, db.meta.roots, db.directory),
  );
  // An ignored file is saved now only if there is a version to bring back over it.
  const restorable = (file: string) => {
    const carried = imported?.rows.get(file);
    if (carried) return carried.some((row) => isSaved(row.state));
    if (scope.kind === 'incoming') return true;
    return scope.kind === 'content' || journal.hasVersion(file, from);
  };
  const looked = request.asRecorded
    ? []
    : paths.filter((file) => !isForeign(parts, file) && restorable(file));
  const sightings = await observe(parts, looked, { forced: true });
  const heads = parts.git.read();
  const unsaved = request.unsaved?.map(({ path, bytes }) => [path, contentHash(bytes)]);
  return {
    paths,
    sightings,
    imported,
    from,
    heads,
    basis: JSON.stringify([journal.tip, heads, unsaved ?? []]),
  };
}

async function candidates(parts: Parts, request: RestoreRequest, within?: string[]): Promise<string[]> {
  const { journal } = parts;
  const { scope, target, own, unsaved = [] } = request;
  if (scope.kind === 'content') return [scope.path];
  if (scope.kind === 'incoming') return [...scope.files.keys()];
  if (!request.asRecorded) await catchUp(parts, request);
  const touched = journal.between(target.position, journal.tip, within);
  if (scope.kind === 'exact') return [...touched.keys()];
  if (scope.kind === 'files') return [...new Set([...touched.keys(), ...unsaved.map((file) => file.path)])];
  const isOwn = ownership(request);
  return [...touched]
    .filter(([file, rows]) =>
      rows.some((row) => row.position > ownTarget(request, file) && (isOwn(row) || mayOwn(own, row))),
    )
    .map(([file]) => file);
}

async function catchUp(parts: Parts, { scope, own }: RestoreRequest): Promise<void> {
  if (scope.kind === 'files') return refresh(parts, scope.paths);
  // Only a scan shows what a step has done that is still running, or that died with its process.
  const unfinished = parts.steps.all().some(({ ref }) => own.sessions.some(({ id }) => id === ref.sessionId));
  if (scope.kind === 'exact' || unfinished) await scan(parts);
}

export function ownTarget({ scope }: RestoreRequest, file: string): Position {
  return (scope.kind === 'own' ? scope.positions?.[file] : undefined) ?? 0;
}

export function isForeign({ db }: Parts, file: string): boolean {
  return isWithin(db.meta.formerRoots, file) && !isWithin(db.meta.roots, file);
}
