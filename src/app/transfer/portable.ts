// A log's records on their way out of one workspace and into another.
import path from 'node:path';
import { isInside } from '../../platform/paths.ts';
import type { Checkpoint } from '../../session/checkpoint.ts';
import { isEntry, type LogRecord } from '../../session/records.ts';

/** All that is known of these checkpoints, for a copy of their entries. `lost` says why one has no files there. */
export function checkpointNotes(
  checkpoints: readonly Checkpoint[],
  lost: (checkpoint: Checkpoint) => string | undefined,
): LogRecord[] {
  return checkpoints.flatMap((checkpoint): LogRecord[] => {
    const { number, name, entry, files } = checkpoint;
    // What a background command goes on to do is no part of the copy.
    const ended = entry.type === 'result' && entry.status === 'background' && { until: files?.position };
    const note = { type: 'checkpoint', number, name, files: files && { ...ended, ...files } } as const;
    const problem = lost(checkpoint);
    return problem === undefined ? [note] : [note, { type: 'lostFiles', number, problem }];
  });
}

/**
 * The part of a record that means something elsewhere. What it leaves out is also what somebody else's file may
 * not decide: the mode, the system prompt, work to resume.
 */
export function portable(record: LogRecord): LogRecord[] {
  switch (record.type) {
    case 'begun':
    case 'ended':
    case 'reviewed':
    case 'keptHunk':
      return [];
    case 'session':
      return [{ ...record, inherits: undefined }];
    case 'options':
      return record.title === undefined ? [] : [{ type: 'options', title: record.title }];
    case 'setup':
      // With no roots, the other workspace's own prompt and tools take its place at the first request.
      return [{ ...record, system: [], tools: [], roots: [], told: {} }];
    case 'notice':
      return [record.told ? { ...record, told: undefined, forModel: undefined } : record];
    case 'prompt':
      return [
        { ...record, state: undefined, attachments: record.attachments.filter((each) => !('path' in each)) },
      ];
    case 'reply': {
      // Thinking is bound to the system prompt. Without its signature it is shown, and never sent.
      const content = record.content
        .filter((block) => block.type !== 'redacted_thinking')
        .map((block) => (block.type === 'thinking' ? { ...block, signature: '' } : block));
      return [{ ...record, content }];
    }
    case 'result':
      return [{ ...record, state: { todos: record.state?.todos }, backgroundId: undefined }];
    case 'compaction':
      return [{ ...record, reminders: [] }];
    case 'checkpoint':
      return [{ ...record, files: record.files && { ...record.files, writes: undefined, git: undefined } }];
    default:
      return [record];
  }
}

interface Arrival {
  importId: string;
  time: number;
  /** The workspace folders where the export was made, and here. */
  from: readonly string[];
  roots: readonly [string, ...string[]];
}

/** Points a record at this workspace, and nowhere else. */
export function localized(record: LogRecord, { importId, time, from, roots }: Arrival): LogRecord {
  const rebase = (foreign: string) => {
    const index = from.findIndex(
      (root) => foreign.startsWith(root) && /^([\\/]|$)/.test(foreign.slice(root.length)),
    );
    const root = roots[index];
    const local = root && path.join(root, ...foreign.slice(from[index]!.length).split(/[\\/]/));
    return local && isInside(root, local) ? [local] : [];
  };
  if (record.type === 'checkpoint' && record.files) {
    const { changes, outside } = record.files;
    const files = {
      ...record.files,
      // A checkpoint that was itself imported there keeps to the rows that it came with.
      importId: record.files.importId || importId,
      ...(changes && { changes: { ...changes, paths: changes.paths.flatMap(rebase) } }),
      ...(outside && { outside: { ...outside, paths: outside.paths.flatMap(rebase) } }),
    };
    return { ...record, files };
  }
  if (!isEntry(record)) return record;
  return {
    ...record,
    // A date in the future would keep it "the latest session".
    time: Math.min(Math.max(0, record.time), time),
    ...('mark' in record && record.mark && { mark: { ...record.mark, cwd: roots[0] } }),
    ...(record.type === 'result' && record.path !== undefined && { path: rebase(record.path)[0] }),
  };
}
