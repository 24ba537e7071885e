// The list of a workspace's sessions. Each log has a small index beside it, which is only a cache.
import { readdir, readFile, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { t } from '@vscode/l10n';
import { z } from 'zod';
import { hasCode, messageOf } from '../platform/errors.ts';
import { addUsage, NO_USAGE, Usage } from '../protocol/usage.ts';
import { parseLines, piecesOf, readFrom } from './lines.ts';
import { isEntry, type LogRecord } from './records.ts';
import { sessionFile } from './session-log.ts';

/** What a session needs besides its log: subagents by their steps, worktrees by name, and imports by id. */
const Uses = z.object({
  agents: z.array(z.string()),
  worktrees: z.array(z.string()),
  imports: z.array(z.string()),
});
export type Uses = z.infer<typeof Uses>;

const Index = z.object({
  /** How much of the log it sums up. */
  length: z.number(),
  title: z.string().optional(),
  updated: z.number(),
  prompts: z.array(z.object({ text: z.string(), time: z.number() })),
  usage: Usage,
  uses: Uses,
});
type Index = z.infer<typeof Index>;

/** `uses` is absent for a log that cannot be read. */
type CatalogEntry = Omit<Index, 'length' | 'uses'> & { id: string; title: string; uses?: Uses };

/** A session's name until the model or the user gives it one. */
export function titleFromPrompt(text: string | undefined): string {
  const line = text?.trim().split('\n', 1)[0];
  return line ? line.slice(0, 80).toWellFormed() : t('Untitled session');
}

export async function sessionIds(directory: string): Promise<string[]> {
  const names = await readdir(path.join(directory, 'sessions')).catch((error: unknown) => {
    if (hasCode(error, 'ENOENT')) return [];
    throw error;
  });
  return names.filter((name) => name.endsWith('.jsonl')).map((name) => path.basename(name, '.jsonl'));
}

/** Newest first. */
export async function listSessions(directory: string): Promise<CatalogEntry[]> {
  const entries = await Promise.all((await sessionIds(directory)).map((id) => catalogEntry(directory, id)));
  return entries.toSorted((a, b) => b.updated - a.updated);
}

async function catalogEntry(directory: string, id: string): Promise<CatalogEntry> {
  try {
    const index = await updatedIndex(directory, id);
    return { ...index, id, title: index.title ?? titleFromPrompt(index.prompts[0]?.text) };
  } catch (error) {
    // It hides no other log and keeps its place, or "the latest session" would silently mean an older one.
    const found = await stat(sessionFile(directory, id, 'jsonl')).catch(() => undefined);
    return {
      id,
      title: messageOf(error),
      updated: Math.floor(found?.mtimeMs ?? 0),
      prompts: [],
      usage: NO_USAGE,
    };
  }
}

async function updatedIndex(directory: string, id: string): Promise<Index> {
  const [logFile, indexFile] = [sessionFile(directory, id, 'jsonl'), sessionFile(directory, id, 'index')];
  const [{ size }, cached] = await Promise.all([
    stat(logFile),
    readFile(indexFile, 'utf8')
      .then((text) => Index.parse(JSON.parse(text)))
      .catch(() => undefined),
  ]);
  if (cached?.length === size) return cached;

  const uses = { agents: [], worktrees: [], imports: [] };
  const index: Index =
    cached && cached.length < size ? cached : { length: 0, updated: 0, prompts: [], usage: NO_USAGE, uses };
  for (const piece of piecesOf(readFrom(logFile, index.length))) {
    const { records, length } = parseLines(piece, logFile);
    index.length += length;
    addTo(index, records);
    await setImmediate();
  }
  // The list is right without its cache, so a full disk is no reason to fail.
  await writeFile(indexFile, JSON.stringify(index), { mode: 0o600 }).catch(() => undefined);
  return index;
}

function addTo(index: Index, records: readonly LogRecord[]): void {
  for (const record of records) {
    if (isEntry(record)) index.updated = Math.max(index.updated, record.time);
    if (record.type === 'session') index.updated = record.created;
    if (record.type === 'prompt') index.prompts.push({ text: record.text, time: record.time });
    if (record.type === 'options') index.title = record.title ?? index.title;
    if (record.type === 'reply' || record.type === 'spent') index.usage = addUsage(index.usage, record.usage);
    if (record.type === 'result' && record.agent) addOnce(index.uses.agents, record.stepId);
    if (record.type === 'options') addOnce(index.uses.worktrees, record.worktree);
    if (record.type === 'checkpoint') addOnce(index.uses.imports, record.files?.importId);
  }
}

function addOnce(names: string[], name: string | undefined): void {
  if (name !== undefined && !names.includes(name)) names.push(name);
}
