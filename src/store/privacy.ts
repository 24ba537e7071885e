// Which files an export must keep to itself.
import { spawnSync } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';
import type { Ownership, Position } from './api.ts';
import { readSettingsFile, tryLstat } from './disk.ts';
import { gitFolders } from './git.ts';
import type { Parts } from './parts.ts';
import { IGNORE_FILE, isNeverCovered, pathJudge, readIgnoreFile } from './scan/rules.ts';
import { hashOf } from './states.ts';

export function sessionsOf(own: Ownership): string {
  return JSON.stringify(own.sessions.map((session) => session.id));
}

export function beginningOf({ db }: Parts, own: Ownership): Position {
  const sql = 'SELECT min(start) FROM checkpoints WHERE session IN (SELECT value FROM json_each(?))';
  return Math.max(db.column<Position | null>(sql, sessionsOf(own))[0] ?? 0, db.meta.floor);
}

export function privateAmong(parts: Parts, own: Ownership, paths: string[]): string[] {
  const { db } = parts;
  const wasIgnored = ignoredAtAnyTime(parts, beginningOf(parts, own));
  return paths.filter(
    (file) =>
      isNeverCovered(file, db.meta.roots, db.directory) ||
      wasIgnored(file, tryLstat(file)?.isDirectory() ?? false),
  );
}

export function privateVersions(parts: Parts, own: Ownership): string[] {
  const { journal, contents } = parts;
  const from = beginningOf(parts, own);
  const wasIgnored = ignoredAtAnyTime(parts, from);
  const hashes = [...new Set(journal.pathsSince(0))]
    .filter((file) => wasIgnored(file, false))
    .flatMap((file) => journal.rows(file, from).flatMap(({ state }) => hashOf(state) ?? []));
  return [...new Set(hashes)].filter((stored) => contents.has(stored));
}

/** A secret stays one though a step, or a rewind, has since taken its line out of `.gitignore`. */
export function ignoredAtAnyTime({ db, journal, contents }: Parts, from: Position) {
  const { roots, limits } = db.meta;
  const edits = [...journal.between(from, journal.tip)].filter(
    ([file]) => path.basename(file) === IGNORE_FILE,
  );
  const positions = [from, ...edits.flatMap(([, rows]) => rows.map((row) => row.position))];
  const rulesAt = (position: Position) => (folder: string) => {
    const stored = hashOf(journal.stateAt(path.join(folder, IGNORE_FILE), position));
    return stored === undefined ? '' : (contents.find(stored)?.toString() ?? '');
  };
  const judges = [rulesAsGitSeesThem, ...positions.map(rulesAt)].map((read) =>
    pathJudge(roots, limits.exclude, read),
  );
  return (file: string, isFolder: boolean) => judges.some((judge) => judge(file, isFolder) !== 'covered');
}

/** Checkpoints cover what only the user's own rules ignore, but that is where many people hide their secrets. */
function rulesAsGitSeesThem(folder: string): string {
  const shared = readIgnoreFile(folder);
  if (!tryLstat(path.join(folder, '.git'))) return shared;
  const query = ['-C', folder, 'config', '--path', '--get', 'core.excludesFile'];
  const configured = spawnSync('git', query, { cwd: os.homedir(), encoding: 'utf8' }).stdout?.trim();
  const usual = path.join(process.env.XDG_CONFIG_HOME || path.join(os.homedir(), '.config'), 'git', 'ignore');
  const personal = [
    path.resolve(folder, configured || usual),
    path.join(gitFolders(folder).common, 'info', 'exclude'),
  ];
  return [...personal.map(readSettingsFile), shared].join('\n');
}
