import { contentHash } from '../platform/hash.ts';
import type { FileState } from './api.ts';
import type { Database } from './database.ts';
import { asBuffer, free, pack, unpack, type Chain, type Packed } from './packing.ts';
import { StoreProblem } from './problems.ts';
import { hashOf } from './states.ts';
import { countChanges, NO_BYTES, type Counts } from './text.ts';

const SELECT = 'SELECT id, hash, base, serial, compressed, data FROM contents';
const REMEMBERED_COUNTS = 20_000;

/** Bytes that are not stored, by hash: unsaved text and the results of merges. */
export type Drafts = Map<string, Buffer>;

export function addDraft(drafts: Drafts, bytes: Uint8Array, mode: number): FileState {
  const hash = contentHash(bytes);
  drafts.set(hash, asBuffer(bytes));
  return { type: 'file', hash, size: bytes.length, mode };
}

/** File contents, addressed by SHA-256. Every read is checked against its hash. */
export class Contents {
  readonly #db: Database;
  readonly #counts = new Map<string, Counts>();

  constructor(db: Database) {
    this.#db = db;
  }

  has(hash: string): boolean {
    return this.#db.get('SELECT 1 FROM contents WHERE hash = ?', hash) !== undefined;
  }

  /** `known` are links that have been read already. */
  chain(hash: string | undefined, known: Chain = []): Chain {
    const chain: Chain = [];
    let link = hash === undefined ? undefined : this.#link(`${SELECT} WHERE hash = ?`, hash);
    while (link) {
      chain.unshift(link);
      const { id, base } = link;
      // A base is always older, which also ends a loop in a damaged table.
      if (base === null || base >= id) break;
      link = known.find((other) => other.id === base) ?? this.#link(`${SELECT} WHERE id = ?`, base);
    }
    return chain;
  }

  /** Two versions of one file, of which the second is usually the older. */
  chainPair(first: string | undefined, second: string | undefined): [Chain, Chain] {
    const older = this.chain(second);
    return [this.chain(first, older), older];
  }

  #link(sql: string, key: string | number): Chain[number] | undefined {
    const [row] = this.#db.tuples<[number, string, number | null, number, number, Uint8Array]>(sql, key);
    if (!row) return undefined;
    const [id, hash, base, serial, compressed, data] = row;
    return { id, hash, base, serial, compressed, data };
  }

  find(hash: string, drafts?: Drafts): Buffer | undefined {
    return drafts?.get(hash) ?? unpack(this.chain(hash))?.bytes;
  }

  /** `path` names the file in the error. */
  read(hash: string, path: string, drafts?: Drafts): Buffer {
    const bytes = this.find(hash, drafts);
    if (!bytes) throw new StoreProblem({ code: this.has(hash) ? 'contentDamaged' : 'contentGone', path });
    return bytes;
  }

  /** Call within a transaction, as for `put`. */
  insert({ hash, base, serial, compressed, data }: Packed): void {
    // An empty buffer is bound as NULL.
    const sql = "INSERT INTO contents VALUES (NULL, ?, ?, ?, ?, coalesce(?, x'')) ON CONFLICT DO NOTHING";
    this.#db.run(sql, hash, base, serial, compressed, data);
  }

  /** Stores these bytes, as a delta from `previous` if that pays, or mends a damaged copy of them. */
  put(bytes: Buffer, previous?: string): string {
    const hash = contentHash(bytes);
    if (!this.has(hash)) {
      this.insert(pack(bytes, hash, unpack(this.chain(previous))));
    } else if (!this.find(hash)) {
      const { compressed, data } = pack(bytes, hash);
      const sql =
        "UPDATE contents SET base = NULL, serial = 0, compressed = ?, data = coalesce(?, x'') WHERE hash = ?";
      this.#db.run(sql, compressed, data, hash);
    }
    return hash;
  }

  /** Counting needs both versions in hand, so whoever has them says what they found. */
  rememberCounts(before: string | undefined, after: string | undefined, counts: Counts): void {
    if (this.#counts.size >= REMEMBERED_COUNTS) this.#counts.clear();
    this.#counts.set(`${before}>${after}`, counts);
    this.#counts.set(`${after}>${before}`, { ...counts, added: counts.removed, removed: counts.added });
  }

  /** Nothing is counted for a version that is not covered or no longer kept. */
  async count(before: FileState, after: FileState, drafts?: Drafts): Promise<Counts> {
    const none = { added: 0, removed: 0, binary: false };
    const from = hashOf(before);
    const to = hashOf(after);
    if (from === to || before.type === 'uncovered' || after.type === 'uncovered') return none;
    const known = this.#counts.get(`${from}>${to}`);
    if (known) return known;
    const links = new Map<number, Buffer>();
    const stored = this.chainPair(from, to).map((chain) => unpack(chain, links)?.bytes);
    const [old, fresh] = [from, to].map((hash, index) =>
      hash === undefined ? NO_BYTES : (drafts?.get(hash) ?? stored[index]),
    );
    if (!old || !fresh) return none;
    const counts = await countChanges(old, fresh);
    for (const version of links.values()) free(version);
    this.rememberCounts(from, to, counts);
    return counts;
  }
}
