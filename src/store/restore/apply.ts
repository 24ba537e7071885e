import { randomBytes } from 'node:crypto';
import { messageOf } from '../../platform/errors.ts';
import type {
  ApplyRequest,
  ApplyResult,
  FileChoice,
  FileState,
  RestorePlan,
  RestoreRequest,
} from '../api.ts';
import { NEW_FILE_MODE, recordUnsaved } from '../capture.ts';
import { addDraft } from '../contents.ts';
import { tryLstat } from '../disk.ts';
import type { Parts } from '../parts.ts';
import { StoreProblem } from '../problems.ts';
import { observe } from '../scan/scan.ts';
import { byPath, foldersAbove, hashOf, sameState } from '../states.ts';
import { statsOf, worthShowing, type Difference } from '../stats.ts';
import { arrange } from './arrange.ts';
import { changedSoFar, closeInterrupted, conclude, declare, driveTo, type Intent } from './intent.ts';
import { folderMaker, makePlan, type Entry, type Plan } from './plan.ts';
import { survey, type Survey } from './survey.ts';
import { versionReader } from './versions.ts';
import { perform } from './write.ts';

/** Previews that were never applied or discarded must not pile up. */
const OPEN_PLANS = 8;

export class Restores {
  readonly #parts: Parts;
  readonly #plans = new Map<string, Plan>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async plan(request: RestoreRequest): Promise<RestorePlan> {
    return this.#keep(await makePlan(this.#parts, request, await survey(this.#parts, request)));
  }

  #keep(plan: Plan): RestorePlan {
    this.#plans.set(plan.shown.id, plan);
    for (const id of [...this.#plans.keys()].slice(0, -OPEN_PLANS)) this.discard(id);
    return plan.shown;
  }

  discard(planId: string): void {
    this.#plans.delete(planId);
  }

  draft(hash: string): Buffer | undefined {
    return [...this.#plans.values()].find((plan) => plan.drafts.has(hash))?.drafts.get(hash);
  }

  async apply(apply: ApplyRequest): Promise<ApplyResult> {
    const previewed = this.#plans.get(apply.planId);
    if (!previewed) throw new StoreProblem({ code: 'planExpired' });
    const request = {
      ...previewed.request,
      unsaved: apply.unsaved ?? previewed.request.unsaved,
      asRecorded: false,
    };
    const surveyed = await survey(this.#parts, request);
    const plan =
      surveyed.basis === previewed.basis ? previewed : await makePlan(this.#parts, request, surveyed);
    if (plan !== previewed && outline(plan) !== outline(previewed)) {
      this.discard(apply.planId);
      return { applied: false, replanned: this.#keep(plan) };
    }
    const result = await carryOut(this.#parts, plan, surveyed, apply);
    this.discard(apply.planId);
    return result;
  }
}

function outline({ shown }: Plan): string {
  return JSON.stringify(
    shown.files.map(({ path, present, result, status, ticked }) => [path, present, result, status, ticked]),
  );
}

function chosenState(entry: Entry, choice: FileChoice, { drafts }: Plan): FileState {
  if (choice === 'keep') return entry.present;
  if (choice === 'apply') return entry.result;
  if (choice === 'take') return entry.checkpoint;
  const model = [entry.present, entry.checkpoint].find((state) => state.type === 'file');
  return addDraft(drafts, choice.bytes, model?.mode ?? NEW_FILE_MODE);
}

function chosenWrites(plan: Plan, choices: ApplyRequest['choices']): Difference[] {
  const listed = plan.entries.filter((entry) => !entry.implied);
  const unsettled = listed.filter(({ status, path }) => status === 'conflict' && !choices[path]);
  if (unsettled.length > 0)
    throw new StoreProblem({ code: 'unsettled', paths: unsettled.map(({ path }) => path) });
  const files = listed.flatMap((entry) => {
    const after = chosenState(entry, choices[entry.path] ?? (entry.ticked ? 'apply' : 'keep'), plan);
    return sameState(after, entry.present) ? [] : { path: entry.path, before: entry.disk, after };
  });
  const parents = foldersAbove(files);
  const folders = plan.entries.filter((entry) => entry.implied && parents.has(entry.path));
  return [...files, ...folders.map(({ path, disk, result }) => ({ path, before: disk, after: result }))];
}

async function carryOut(
  parts: Parts,
  plan: Plan,
  surveyed: Survey,
  apply: ApplyRequest,
): Promise<ApplyResult> {
  const { db, journal, contents } = parts;
  const arranged = arrange(chosenWrites(plan, apply.choices), folderMaker(parts, surveyed.from));
  const writes = [...arranged.writes.values()]
    .sort(byPath)
    .map((write, index) => ({ ...write, index, settled: typeof apply.choices[write.path] === 'object' }));
  const saved = new Map(surveyed.sightings.map((sighting) => [sighting.path, sighting]));
  // The journal must know that these folders are missing, or making them could not be undone.
  await observe(
    parts,
    writes.map((write) => write.path).filter((file) => !saved.has(file)),
    { forced: true },
  );

  const intent: Intent = {
    step: apply.step,
    token: randomBytes(8).toString('hex'),
    before: journal.tip,
    writes,
  };
  db.transaction('durable', () => {
    if (writes.length === 0) return;
    recordUnsaved(
      parts,
      (plan.request.unsaved ?? []).filter(({ path }) => arranged.writes.has(path)),
    );
    for (const { before, after } of writes) {
      const draft = plan.drafts.get(hashOf(after) ?? '');
      if (draft) contents.put(draft, hashOf(before));
    }
    intent.before = journal.tip;
    declare(parts, intent);
  });
  try {
    await perform(writes, {
      token: intent.token,
      saved,
      readVersions: versionReader(parts),
    });
    // A folder that someone has just put a file in stays.
    const done = writes.filter(
      ({ path, before, after }) =>
        !(before.type === 'directory' && after.type === 'absent' && tryLstat(path)),
    );
    db.transaction('durable', () => conclude(parts, intent, done));
  } catch (error) {
    throw await rollBack(parts, intent, error);
  }

  const presents = new Map(plan.entries.map((entry) => [entry.path, entry.present]));
  const differences = writes.map((write) => ({ ...write, before: presents.get(write.path) ?? write.before }));
  return {
    applied: true,
    before: intent.before,
    after: journal.tip,
    written: worthShowing(differences).map((write) => write.path),
    ...(arranged.blocked.length > 0 && { blocked: arranged.blocked }),
    stats: await statsOf(contents, differences, plan.drafts),
    git: surveyed.heads,
  };
}

async function rollBack(parts: Parts, intent: Intent, error: unknown): Promise<StoreProblem> {
  await driveTo(parts, intent, 'before');
  const left = changedSoFar(intent);
  let cause = messageOf(error);
  try {
    if (left.length > 0) closeInterrupted(parts, intent, left);
    else parts.db.transaction('durable', () => conclude(parts, intent, []));
  } catch (second) {
    // The intent stays, and the next operation closes it.
    if (messageOf(second) !== cause) cause += `; ${messageOf(second)}`;
  }
  if (error instanceof StoreProblem && left.length === 0) return error;
  return new StoreProblem({ code: 'restoreFailed', cause, changed: left.map((write) => write.path) });
}
