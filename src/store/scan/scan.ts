import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { tryLstat } from '../disk.ts';
import { fileCap } from '../limits.ts';
import type { Parts } from '../parts.ts';
import { isWithin } from '../states.ts';
import { authorship, type Authorship, type Ending, type RunningStep } from '../steps.ts';
import { overflowOf, sizeLimit, stillOverflows } from './overflow.ts';
import { Recorder, type RecordOptions } from './recorder.ts';
import { isNeverCovered, outerIgnoreFiles, pathJudge } from './rules.ts';
import { look, type Sighting } from './sighting.ts';
import { STAMP_LENGTH, stampMatches, writeStamp } from './stamps.ts';
import { Walk } from './walk.ts';

const MAX_NESTED_REPOSITORIES = 20;

export interface ScanOptions extends Pick<RecordOptions, 'onProgress' | 'signal'> {
  /** The step that this scan closes. */
  ending?: Ending;
  running?: RunningStep[];
}

/** Brings the journal up to date with the whole workspace. Gives what it could not record. */
export async function scan(parts: Parts, options: ScanOptions = {}): Promise<Recorder['skipped']> {
  const { db, journal, steps, listings } = parts;
  const { ending, running = steps.all() } = options;
  const time = Date.now();
  const { roots, limits, scan: previous } = db.meta;
  const settings = JSON.stringify([
    roots,
    limits.maxFileMb,
    limits.exclude,
    roots.map((root) => outerIgnoreFiles(root)),
  ]);
  const walk = await walkWorkspace(parts, settings, options);
  const pins = parts.pins.load();

  const sightings = walk?.sightings ?? [];
  for (const sighting of sightings) {
    if (sighting.kind !== 'directory' && pins.has(sighting.path)) sighting.verdict = 'covered';
  }
  // Stamps say nothing about a path that has had a row since they were taken, nor about one in no listing.
  const doubted = new Set(walk ? [...walk.vanished, ...journal.pathsSince(previous?.position ?? 0)] : []);
  for (const folder of walk?.unlisted ?? []) for (const file of journal.below(folder)) doubted.add(file);
  const restamped = changedLoosePins(pins, walk, time);
  for (const file of restamped.keys()) doubted.add(file);
  if (doubted.size > 0) for (const sighting of sightings) doubted.delete(sighting.path);
  const judge = pathJudge(roots, limits.exclude);
  for (const file of doubted) {
    const sighting = look(file);
    if (sighting.kind === 'directory') sighting.verdict = folderVerdict(file, walk, roots);
    else if (!pins.has(file)) sighting.verdict = judge(file, false);
    sightings.push(sighting);
  }

  const recorder = new Recorder(parts, {
    ...options,
    authorship: authorship(running, ending),
    notBefore: walk && previous?.time,
  });
  const committed = await recorder.record(sightings, () => {
    steps.remove(running.filter((step) => step.dead || step === ending?.step));
    if (!walk) return undefined;
    db.updateMeta({
      scan: { position: journal.tip, time, settings, files: walk.size.files },
      overflow: undefined,
      ...(walk.changesRepositories && { nestedRepositories: nestedRepositories(walk, roots) }),
    });
    // The first snapshot is the present tree, which does not count as history.
    if (!previous) db.updateMeta({ pruning: { time, bytes: db.bytes, historyBytes: 0 } });
    return listings.save([...walk.updated.values()], [...walk.dropped.values()]);
  });
  committed?.();
  for (const [file, stamp] of restamped) pins.set(file, stamp);
  return recorder.skipped;
}

/** Nothing if the workspace is past the limits. */
async function walkWorkspace(
  { db, listings, helpers }: Parts,
  settings: string,
  { signal, onProgress }: ScanOptions,
): Promise<Walk | undefined> {
  const { roots, limits, overflow, scan: previous } = db.meta;
  if (overflow && stillOverflows(overflow, roots, settings)) return undefined;
  listings.load();
  const afresh = settings !== previous?.settings;
  const limit = sizeLimit(roots, limits.exclude);
  const walk = new Walk(listings, {
    roots,
    exclude: limits.exclude,
    storeDirectory: db.directory,
    fileCap: fileCap(limits),
    afresh,
    shouldStop: limit.shouldStop,
    async takeBreak({ files }) {
      if (afresh) {
        helpers.expect(files);
        onProgress?.({ files: 0, totalFiles: files, bytes: 0 });
      }
      await setImmediate();
      signal?.throwIfAborted();
    },
  });
  await walk.run(afresh ? [] : listings.changed());
  const reason = limit.reason(walk.size);
  if (!reason) return walk;
  db.updateMeta({ overflow: overflowOf(reason, walk.listings(), roots, settings) });
  return undefined;
}

function nestedRepositories(walk: Walk, roots: string[]): string[] {
  return [...walk.listings()]
    .filter((listing) => listing.repository && !roots.includes(listing.path))
    .slice(0, MAX_NESTED_REPOSITORIES)
    .map((listing) => listing.path);
}

function folderVerdict(folder: string, walk: Walk | undefined, roots: string[]): Sighting['verdict'] {
  return !walk || !isWithin(roots, folder) || walk.listingOf(folder) ? 'unchanged' : 'hidden';
}

/** Pinned files that no listing watches, and that may have changed, with their new stamps. */
function changedLoosePins(pins: Map<string, Float64Array | undefined>, walk: Walk | undefined, time: number) {
  const changed = new Map<string, Float64Array | undefined>();
  for (const [file, stamp] of pins) {
    if (walk?.listingOf(path.dirname(file))) continue;
    const stats = tryLstat(file);
    if (stamp && stampMatches(stamp, 0, stats)) continue;
    const fresh = stats && new Float64Array(STAMP_LENGTH);
    if (fresh) writeStamp(fresh, 0, stats, time);
    changed.set(file, fresh);
  }
  return changed;
}

/**
 * Brings the journal up to date with single paths, without a scan. `forced` ones are saved even if they are ignored.
 * Gives what was seen of each.
 */
export async function observe(
  parts: Parts,
  files: Iterable<string>,
  options: { forced?: boolean; authorship?: Authorship } = {},
): Promise<Sighting[]> {
  const { db, journal, steps, pins } = parts;
  const { roots, limits, overflow } = db.meta;
  const judge = pathJudge(roots, limits.exclude);
  const realFolders = new Set<string>();
  const sightings = [...new Set(files)].flatMap((file) => {
    if (isNeverCovered(file, roots, db.directory)) return [];
    const sighting = look(file, realFolders);
    const isFolder = sighting.kind === 'directory';
    const verdict =
      options.forced || pins.has(file) ? 'covered' : overflow ? 'hidden' : judge(file, isFolder);
    if (verdict === 'hidden' && !journal.last(file)) return [];
    sighting.verdict = isFolder && verdict === 'covered' ? 'unchanged' : verdict;
    return [sighting];
  });
  await new Recorder(parts, { authorship: options.authorship ?? authorship(steps.all()) }).record(
    sightings,
    () => undefined,
  );
  return sightings;
}
