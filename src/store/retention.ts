// What is kept, and for how long.
import type { Limits, Position, PruneResult, Store } from './api.ts';
import { importedHashes } from './imports.ts';
import { DAY, MB, withLimits } from './limits.ts';
import type { Parts } from './parts.ts';
import { isDiskFull } from './problems.ts';
import { keepReserve } from './reserve.ts';

/** Contents deleted, or pages moved, in one transaction. */
const PACE = { usual: 1000, diskFull: 4 };
/** A history that pruning could not bring within its limit must grow by this share of it before the next try. */
const REGROWTH = 0.1;

interface Checkpoint {
  id: number;
  session: string;
  start: Position;
  end: Position;
  time: number;
  named: number;
}

interface Content {
  id: number;
  hash: string;
  base: number | null;
  bytes: number;
  /** The first position at which no file has it any more, and nothing that is built on it. */
  until: Position;
}

/** A row that a later one has replaced. `boundary`: the later one is another session's, or nobody's. */
interface Superseded {
  hash: string;
  position: Position;
  until: Position;
  boundary: number;
}

export function retain(
  { db, journal }: Parts,
  { sessionId, number, from, named }: Parameters<Store['retain']>[0],
): void {
  db.transaction(named ? 'durable' : 'lazy', () => {
    db.run(
      'INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET named = excluded.named',
      sessionId,
      number,
      from,
      journal.tip,
      Date.now(),
      Number(named),
      Number(from < db.meta.floor),
    );
  });
}

export function hold({ db, journal, owners }: Parts, sessionId: string): void {
  db.transaction('lazy', () =>
    db.run('INSERT OR IGNORE INTO holds VALUES (?, ?, ?)', owners.claim(), sessionId, journal.tip),
  );
}

export function release({ db, owners }: Parts, sessionId: string): void {
  db.transaction('lazy', () =>
    db.run('DELETE FROM holds WHERE owner = ? AND session = ?', owners.claim(), sessionId),
  );
}

export function forget(parts: Parts, sessionId: string, heirs: string[]): void {
  const bequeath =
    'INSERT OR IGNORE INTO imports SELECT id, ?, position, files FROM imports WHERE session = ?';
  parts.db.transaction('durable', () => {
    for (const heir of heirs) parts.db.run(bequeath, heir, sessionId);
    for (const table of ['checkpoints', 'imports', 'recovered', 'holds']) {
      parts.db.run(`DELETE FROM ${table} WHERE session = ?`, sessionId);
    }
  });
  prune(parts);
}

export function isPruningDue({ db }: Parts): boolean {
  const { pruning, limits } = db.meta;
  const limit = limits.maxHistoryMb * MB;
  const growth = db.bytes - pruning.bytes;
  return (
    Date.now() - pruning.time >= DAY || (pruning.historyBytes + growth > limit && growth > limit * REGROWTH)
  );
}

/** Contents that neither a present file nor an import needs, by hash, and the rows that name them. */
function loadHistory({ db }: Parts): { contents: Map<string, Content>; rows: Superseded[] } {
  const sql = 'SELECT id, hash, base, length(data) AS bytes, 0 AS until FROM contents ORDER BY id DESC';
  const contents = new Map(db.all<Content>(sql).map((content) => [content.hash, content]));
  const rows: Superseded[] = [];
  const needed = (hash: string, until: Position) => {
    const content = contents.get(hash);
    if (content) content.until = Math.max(content.until, until);
  };
  for (const row of db.iterate<Omit<Superseded, 'until'> & { until: Position | null }>(
    `SELECT hash, position, until, session IS NOT next AS boundary FROM (
       SELECT value AS hash, type, position, author ->> 'sessionId' AS session,
         lead(position) OVER later AS until, lead(author ->> 'sessionId') OVER later AS next
       FROM journal WINDOW later AS (PARTITION BY path ORDER BY position)
     ) WHERE type = 'file'`,
  )) {
    needed(row.hash, row.until ?? Infinity);
    if (row.until !== null) rows.push({ ...row, until: row.until });
  }
  for (const hash of importedHashes(db)) needed(hash, Infinity);
  const byId = new Map([...contents.values()].map((content) => [content.id, content]));
  for (const { base, until } of contents.values()) needed(byId.get(base ?? 0)?.hash ?? '', until);
  for (const { hash, until } of contents.values()) if (until === Infinity) contents.delete(hash);
  return { contents, rows };
}

function sizeOf(contents: Iterable<Content>): number {
  return [...contents].reduce((bytes, content) => bytes + content.bytes, 0);
}

export function historyBytes(parts: Parts): number {
  return sizeOf(loadHistory(parts).contents.values());
}

/** Call with the lock held. */
export function prune(parts: Parts, overrides?: Partial<Limits>): PruneResult {
  const { db } = parts;
  const limits = withLimits(db.meta.limits, overrides);
  const before = { bytes: db.bytes, checkpoints: keptCheckpoints(parts) };
  try {
    pruneAt(PACE.usual, parts, limits);
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    pruneAt(PACE.diskFull, parts, limits);
  }
  keepReserve(db.directory);
  return {
    prunedCheckpoints: Math.max(0, before.checkpoints - keptCheckpoints(parts)),
    freedBytes: Math.max(0, before.bytes - db.bytes),
  };
}

export function keptCheckpoints({ db }: Parts): number {
  return db.column<number>('SELECT count(*) FROM checkpoints WHERE NOT pruned')[0] ?? 0;
}

/** Checkpoints go before their contents, so a kill leaves only contents that no checkpoint needs. */
function pruneAt(pace: number, parts: Parts, limits: Limits): void {
  const { db } = parts;
  const history = loadHistory(parts);
  const kept = db.transaction('durable', () => dropCheckpoints(parts, limits, history));
  // Newest first, so that a delta never outlives its base.
  const doomed = [...history.contents.values()].filter((content) => !kept.has(content));
  for (let start = 0; start < doomed.length; start += pace) {
    db.smallStep(() => {
      for (const { id } of doomed.slice(start, start + pace)) db.run('DELETE FROM contents WHERE id = ?', id);
    });
  }
  db.shrink(pace);
  db.smallStep(() => dropRows(parts));
  db.shrink(pace);
  db.updateMeta({ pruning: { time: Date.now(), bytes: db.bytes, historyBytes: sizeOf(kept) } });
}

function dropCheckpoints(parts: Parts, limits: Limits, history: ReturnType<typeof loadHistory>) {
  const { db, journal, steps, owners } = parts;
  db.run(
    'DELETE FROM holds WHERE owner NOT IN (SELECT value FROM json_each(?))',
    JSON.stringify(owners.living()),
  );
  const holds = db.all<{ session: string; position: Position }>('SELECT session, position FROM holds');
  const all = db.all<Checkpoint>(
    'SELECT rowid AS id, * FROM checkpoints WHERE NOT pruned ORDER BY start, rowid',
  );
  const isHeld = (checkpoint: Checkpoint) => holds.some(({ session }) => session === checkpoint.session);
  const named = all.filter((checkpoint) => checkpoint.named);
  const inUse = [
    journal.tip,
    all.find(isHeld)?.start ?? Infinity,
    ...[...holds, ...steps.all().filter((step) => !step.dead)].map(({ position }) => position),
  ];
  const ceiling = Math.min(...inUse);

  const loose = all.filter((checkpoint) => !checkpoint.named && !isHeld(checkpoint));
  const surplus = limits.maxCheckpoints > 0 ? all.length - limits.maxCheckpoints : 0;
  const oldest = Date.now() - limits.retentionDays * DAY;
  const remaining = loose.filter((checkpoint, index) => index >= surplus && checkpoint.time > oldest);
  const floorAt = (index: number) => Math.min(ceiling, remaining[index]?.start ?? Infinity);
  const fits = (kept: Set<Content>) => sizeOf(kept) <= limits.maxHistoryMb * MB;

  let first = 0;
  let kept = neededContents(history, floorAt(0), named, true);
  if (!fits(kept)) {
    // Dropping a checkpoint past the ceiling frees nothing.
    let last = remaining.filter((checkpoint) => checkpoint.start < ceiling).length;
    while (first < last) {
      const middle = (first + last) >> 1;
      if (fits(neededContents(history, floorAt(middle), named, false))) last = middle;
      else first = middle + 1;
    }
    kept = neededContents(history, floorAt(first), named, false);
  }

  const spared = new Set(remaining.slice(first));
  const dropped = loose.filter((checkpoint) => !spared.has(checkpoint));
  for (const { id } of dropped) db.run('UPDATE checkpoints SET pruned = 1 WHERE rowid = ?', id);
  db.updateMeta({ floor: Math.max(db.meta.floor, Math.min(floorAt(first), named[0]?.start ?? Infinity)) });
  return kept;
}

/**
 * Every version from `floor` on. Before it, a named checkpoint needs its own versions and, for a restore to merge
 * around other people's edits, the `boundaries` at which a file changed hands.
 */
function neededContents(
  { contents, rows }: ReturnType<typeof loadHistory>,
  floor: Position,
  named: Checkpoint[],
  boundaries: boolean,
): Set<Content> {
  const all = [...contents.values()];
  const kept = new Set(all.filter((content) => content.until > floor));
  const byId = new Map(all.map((content) => [content.id, content]));
  const earliest = named[0]?.start ?? Infinity;
  for (const { hash, position, until, boundary } of rows) {
    if (until <= earliest) continue;
    if (!(boundaries && boundary) && !named.some(({ start, end }) => position <= end && until > start))
      continue;
    for (
      let content = contents.get(hash);
      content && !kept.has(content);
      content = byId.get(content.base ?? 0)
    ) {
      kept.add(content);
    }
  }
  return kept;
}

/** Keeps each path's last row at or before the floor, unless that says only that the path is not there. */
function dropRows({ db }: Parts): void {
  const { floor, epoch, scan } = db.meta;
  db.run(
    `DELETE FROM journal WHERE position <= ? AND ((type = 'absent' AND position <= ?) OR EXISTS (
       SELECT 1 FROM journal AS later
       WHERE later.path = journal.path AND later.position > journal.position AND later.position <= ?
     ))`,
    floor,
    // The next scan learns from later rows which stamps it cannot trust.
    scan?.position ?? floor,
    floor,
  );
  db.run('DELETE FROM pins WHERE NOT EXISTS (SELECT 1 FROM journal WHERE journal.path = pins.path)');
  db.run('DELETE FROM switches WHERE position < ?', floor);
  db.updateMeta({ epoch: epoch + 1 });
}
