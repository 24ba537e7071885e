import path from 'node:path';
import type { Author, FileState, Ownership, Position, StepRef, UncoveredReason } from './api.ts';

export const ABSENT: FileState = { type: 'absent' };
export const OUTSIDE: Author = { kind: 'outside' };
export const MODE_BITS = 0o7777;

/** Text settled by hand is the user's, but undoing the restore that it was `settledIn` takes it back too. */
export type RowAuthor = Author | { kind: 'outside'; settledIn: string };

export function uncovered(reason: UncoveredReason): FileState {
  return { type: 'uncovered', reason };
}

export function sameState(a: FileState, b: FileState): boolean {
  switch (a.type) {
    case 'absent':
      return b.type === 'absent';
    case 'file':
      return b.type === 'file' && a.hash === b.hash && a.mode === b.mode;
    case 'link':
      return b.type === 'link' && a.target === b.target;
    case 'directory':
      return b.type === 'directory' && a.mode === b.mode;
    case 'uncovered':
      return b.type === 'uncovered' && a.reason === b.reason;
  }
}

/** Whether the store could put this state on disk. */
export function isSaved(state: FileState): boolean {
  return state.type !== 'absent' && state.type !== 'uncovered';
}

export function hashOf(state: FileState | undefined): string | undefined {
  return state?.type === 'file' ? state.hash : undefined;
}

export function sameStep(a: StepRef, b: StepRef): boolean {
  return a.stepId === b.stepId && a.sessionId === b.sessionId;
}

export function stepAuthor(kind: 'step' | 'restore', { sessionId, stepId }: StepRef): Author {
  return { kind, sessionId, stepId };
}

interface Authored {
  author: RowAuthor;
  position: Position;
}

export function isAmong(stepIds: string[], { stepId }: StepRef): boolean {
  return stepIds.some((id) => stepId === id || stepId.startsWith(`${id}/`));
}

function ownsStep(own: Ownership, step: StepRef, position: Position): boolean {
  return (
    own.sessions.some(({ id, upTo }) => id === step.sessionId && position <= (upTo ?? Infinity)) &&
    (!own.stepIds || isAmong(own.stepIds, step)) &&
    !isAmong(own.exceptStepIds ?? [], step)
  );
}

export function owns(own: Ownership, { author, position }: Authored): boolean {
  if (author.kind === 'unknown') {
    return author.oneOfThem === true && author.suspects.every((step) => ownsStep(own, step, position));
  }
  return author.kind !== 'outside' && ownsStep(own, author, position);
}

/** Whether the author cannot be told, and one of the suspects is `own`. */
export function mayOwn(own: Ownership, { author, position }: Authored): boolean {
  return author.kind === 'unknown' && author.suspects.some((step) => ownsStep(own, step, position));
}

export function publicAuthor(author: RowAuthor): Author {
  return author.kind === 'outside' ? OUTSIDE : author;
}

export function distinctAuthors(rows: Authored[]): Author[] {
  const authors = rows.map((row) => publicAuthor(row.author));
  return [...new Map(authors.map((author) => [JSON.stringify(author), author])).values()];
}

/** Nearest first. */
export function* ancestorsOf(file: string): Generator<string> {
  for (let child = file, parent = path.dirname(file); parent !== child; parent = path.dirname(child)) {
    yield parent;
    child = parent;
  }
}

/** What every path below `folder` starts with. */
export function prefixOf(folder: string): string {
  return folder.endsWith(path.sep) ? folder : folder + path.sep;
}

/** `isInside` for paths that are already normal, at a fraction of its cost. */
export function isWithin(folders: readonly string[], file: string): boolean {
  return folders.some((folder) => file === folder || file.startsWith(prefixOf(folder)));
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

export function appearsOrGoes(before: FileState, after: FileState): boolean {
  const types = [before.type, after.type];
  return types.includes('directory') && types.includes('absent');
}

export function foldersAbove(entries: Iterable<{ path: string }>): Set<string> {
  const folders = new Set<string>();
  for (const entry of entries) {
    for (const folder of ancestorsOf(entry.path)) {
      if (folders.has(folder)) break;
      folders.add(folder);
    }
  }
  return folders;
}
