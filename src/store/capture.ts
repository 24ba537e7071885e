// Checkpoints: what is recorded around a step, and who is credited with it.
import type { Author, Capture, Position, StepRef, StepScope, UnsavedFile } from './api.ts';
import { tryLstat, tryRealPath } from './disk.ts';
import type { Row } from './journal.ts';
import { fileCap } from './limits.ts';
import { asBuffer } from './packing.ts';
import type { Parts } from './parts.ts';
import type { Overflow } from './scan/overflow.ts';
import { Recorder } from './scan/recorder.ts';
import { isNeverCovered } from './scan/rules.ts';
import { observe, scan, type ScanOptions } from './scan/scan.ts';
import { look, type Sighting } from './scan/sighting.ts';
import { ancestorsOf, hashOf, OUTSIDE, sameStep, stepAuthor } from './states.ts';
import { LISTED_PATHS, statsOf } from './stats.ts';
import { authorship, type Ending, type Step } from './steps.ts';

export const NEW_FILE_MODE = 0o644;

/** As it leaves the worker, which cannot word `limited`. */
export type RawCapture = Omit<Capture, 'limited'> & { overflow?: Overflow };

type Skipped = Capture['skipped'];

async function describe(parts: Parts, from: Position, skipped: Skipped, step?: Step): Promise<RawCapture> {
  const { db, journal, contents, git } = parts;
  const position = journal.tip;
  const isOwn = ({ author }: Pick<Row, 'author'>) =>
    !!step && author.kind === 'step' && sameStep(author, step.ref);
  const start = step?.position ?? from;
  const trails = [...journal.between(start, position).keys()].map((path) => ({
    path,
    ...journal.trail(path, start),
  }));
  const stats = (counts: (row: Pick<Row, 'author' | 'position'>) => boolean) => {
    const differences = trails.flatMap(({ path, changes }) => {
      const first = changes.find(counts);
      const last = changes.findLast(counts);
      return first && last ? { path, before: first.before, after: last.after } : [];
    });
    return statsOf(contents, differences);
  };
  const switcher: Author = step && !step.paths ? stepAuthor('step', step.ref) : OUTSIDE;
  return {
    position,
    own: await stats(isOwn),
    others: await stats((row) => row.position > from && !isOwn(row)),
    skipped: skipped.slice(0, LISTED_PATHS),
    git: git.note(switcher, position),
    overflow: db.meta.overflow,
  };
}

export function captureNothing({ db, journal, git }: Parts): RawCapture {
  const none = () => ({ files: 0, added: 0, removed: 0, paths: [] });
  return {
    position: journal.tip,
    own: none(),
    others: none(),
    skipped: [],
    git: git.read(),
    overflow: db.meta.overflow,
  };
}

export async function captureWorkspace(parts: Parts, options?: ScanOptions): Promise<RawCapture> {
  const from = parts.journal.tip;
  return describe(parts, from, await scan(parts, options));
}

export function hasSnapshot({ db }: Parts): boolean {
  return db.meta.scan !== undefined || db.meta.overflow !== undefined;
}

export async function beginStep(parts: Parts, ref: StepRef, scope: StepScope): Promise<RawCapture> {
  const { journal, steps } = parts;
  if (scope.kind === 'files') return beginFileStep(parts, ref, scope.paths, scope.unsaved ?? []);
  const from = journal.tip;
  const shared = scope.shareScan && hasSnapshot(parts) && !steps.all().some((step) => step.dead);
  const capture = await describe(parts, from, shared ? [] : await scan(parts));
  steps.register({ ref, position: capture.position });
  return capture;
}

async function beginFileStep(parts: Parts, ref: StepRef, named: string[], unsaved: UnsavedFile[]) {
  const { db, journal, steps, pins } = parts;
  if (!hasSnapshot(parts)) await scan(parts);
  const from = journal.tip;
  const targets = [...new Set(named.flatMap(writtenThrough))];
  const files = targets.filter((file) => !isNeverCovered(file, db.meta.roots, db.directory));
  const paths = [...new Set([...files, ...files.flatMap(missingFolders)])];
  const recorder = new Recorder(parts, { authorship: authorship(steps.all()), pinning: true });
  await recorder.record(paths.map(lookAtTarget), () => pins.add(files));

  const dirty = unsaved.filter((file) => files.includes(file.path));
  const onDisk = Object.fromEntries(dirty.map(({ path }) => [path, hashOf(journal.last(path)?.state)]));
  const skipped = targets.flatMap((path): Skipped => {
    const state = journal.last(path)?.state;
    if (!files.includes(path)) return [{ path, reason: 'ignored' }];
    return state?.type === 'uncovered' ? [{ path, reason: state.reason }] : [];
  });
  const storable = dirty.filter(({ bytes }) => bytes.length <= fileCap(db.meta.limits));
  if (storable.length > 0) db.transaction('durable', () => recordUnsaved(parts, storable));
  const capture = await describe(parts, from, skipped);
  steps.register({ ref, position: capture.position, paths, onDisk });
  return capture;
}

/** Call within a transaction, with the files' states on disk already recorded. */
export function recordUnsaved({ journal, contents }: Parts, unsaved: UnsavedFile[]): void {
  const rows = unsaved.flatMap(({ path, bytes }) => {
    const disk = journal.last(path)?.state;
    if (disk && disk.type !== 'file' && disk.type !== 'absent') return [];
    const hash = contents.put(asBuffer(bytes), hashOf(disk));
    if (hash === hashOf(disk)) return [];
    const mode = disk?.type === 'file' ? disk.mode : NEW_FILE_MODE;
    const state = { type: 'file', hash, size: bytes.length, mode } as const;
    return { path, state, author: OUTSIDE, found: false, dated: Date.now() };
  });
  journal.append(rows);
}

/** Writing to a link changes what it points to, and on some systems a name can be spelled in another case. */
function writtenThrough(file: string): string[] {
  const real = tryRealPath(file) ?? file;
  return real !== file && tryLstat(file)?.isSymbolicLink() ? [file, real] : [real];
}

function missingFolders(file: string): string[] {
  const missing = [];
  for (const folder of ancestorsOf(file)) {
    if (tryLstat(folder)) break;
    missing.push(folder);
  }
  return missing;
}

function lookAtTarget(file: string): Sighting {
  const sighting = look(file);
  return sighting.kind === 'directory' ? { ...sighting, verdict: 'unchanged' } : sighting;
}

export async function endStep(parts: Parts, ref: StepRef, end: Omit<Ending, 'step'>): Promise<RawCapture> {
  const { journal, steps } = parts;
  const running = steps.all();
  const step = running.findLast((candidate) => !candidate.dead && sameStep(candidate.ref, ref));
  // The history was cleared while it ran, or it could not be registered.
  if (!step) return captureWorkspace(parts);
  const from = journal.tip;
  const ending = { ...end, step };
  if (!step.paths) return describe(parts, from, await scan(parts, { ending, running }), step);
  const recorder = new Recorder(parts, { authorship: authorship(running, ending), watched: true });
  await recorder.record(step.paths.map(lookAtTarget), () => steps.remove([step]));
  return describe(parts, from, recorder.skipped, step);
}

export async function noteEditorSave(parts: Parts, file: string): Promise<void> {
  // With no command running, the next capture credits the user anyway.
  const running = parts.steps.all();
  if (running.every((step) => step.paths)) return;
  // A file tool may write through the editor, which then reports that save too.
  if (running.some((step) => !step.dead && step.paths?.includes(file))) return;
  await observe(parts, [file], { authorship: () => OUTSIDE });
}
