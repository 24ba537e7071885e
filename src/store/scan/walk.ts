import fs from 'node:fs';
import path from 'node:path';
import { isGone, lstat, tryLstat } from '../disk.ts';
import { prefixOf } from '../states.ts';
import { addTo, type Listing, type Listings, type Size } from './listings.ts';
import { IGNORE_FILE, isNeverCoveredName, readIgnoreFile, Rules, type Verdict } from './rules.ts';
import { blankSighting, sightingOf, type Sighting } from './sighting.ts';
import { distrust, namesOf, pathsOf, STAMP_LENGTH, stampMatches, writeStamp } from './stamps.ts';

const FOLDERS_PER_BREAK = 100;
const VERDICTS: Record<string, Verdict> = { c: 'covered', i: 'ignored', e: 'excluded' };

export interface WalkSettings {
  roots: string[];
  exclude: string[];
  storeDirectory: string;
  fileCap: number;
  /** The settings have changed, so no verdict or stamp holds. */
  afresh: boolean;
  /** Asked after each folder, with the size of the whole workspace as far as it is known. */
  shouldStop: (size: Size) => boolean;
  /** Lets the thread answer other calls during a long walk. */
  takeBreak: (size: Size) => Promise<void>;
}

interface Visit {
  folder: string;
  /** The rules in its parent have changed. */
  rejudge: boolean;
}

interface Names {
  files: string[];
  folders: string[];
  repository: boolean;
}

/** Goes through the folders that have changed, and all new ones, and notes what must be recorded. Reads no content. */
export class Walk {
  readonly sightings: Sighting[] = [];
  /** Paths that have left a listing, and folders whose rows the listings say nothing about. */
  readonly vanished: string[] = [];
  readonly unlisted: string[] = [];
  readonly updated = new Map<string, Listing>();
  readonly dropped = new Map<string, Listing>();
  readonly size: Size;
  readonly #known: ReadonlyMap<string, Listing>;
  readonly #settings: WalkSettings;
  readonly #rules = new Map<string, Rules>();
  readonly #started = Date.now();
  readonly #queue: Visit[] = [];

  constructor(known: Listings, settings: WalkSettings) {
    this.#known = known.byPath;
    this.size = { ...known.size };
    this.#settings = settings;
  }

  /** Breadth first, so that every large folder has been sampled even if it is stopped. */
  async run(changed: Listing[]): Promise<void> {
    const { roots, afresh } = this.#settings;
    if (afresh) for (const listing of this.#known.values()) this.#drop(listing.path);
    const starts = [
      ...roots.filter((root) => !this.listingOf(root)),
      ...changed.map((listing) => listing.path),
    ];
    for (const start of starts.toSorted((a, b) => a.length - b.length)) {
      if (this.updated.has(start) || !(this.listingOf(start) || roots.includes(start))) continue;
      if (!this.listingOf(start)) this.unlisted.push(start);
      this.#queue.push({ folder: start, rejudge: false });
      for (const visit of this.#queue) {
        this.#visit(visit);
        if (this.#settings.shouldStop(this.size)) return;
        if (this.updated.size % FOLDERS_PER_BREAK === 0) await this.#settings.takeBreak(this.size);
      }
      this.#queue.length = 0;
    }
    this.#rules.clear();
  }

  listingOf(folder: string): Listing | undefined {
    return this.updated.get(folder) ?? (this.dropped.has(folder) ? undefined : this.#known.get(folder));
  }

  *listings(): Generator<Listing> {
    yield* this.updated.values();
    for (const [folder, listing] of this.#known) {
      if (!this.updated.has(folder) && !this.dropped.has(folder)) yield listing;
    }
  }

  get changesRepositories(): boolean {
    const differs = (listing: Listing) =>
      listing.repository !== (this.#known.get(listing.path)?.repository ?? false);
    return this.dropped.size > 0 || [...this.updated.values()].some(differs);
  }

  #drop(folder: string): void {
    const listing = this.listingOf(folder);
    if (!listing) return;
    addTo(this.size, listing, -1);
    this.dropped.set(folder, listing);
    for (const name of namesOf(listing.folders)) this.#drop(prefixOf(folder) + name);
  }

  #rulesIn(
    folder: string,
    own: Pick<Listing, 'rules' | 'repository'> | undefined = this.listingOf(folder),
  ): Rules {
    let rules = this.#rules.get(folder);
    if (!rules) {
      const outer = this.#settings.roots.includes(folder)
        ? Rules.above(folder, this.#settings.exclude)
        : this.#rulesIn(path.dirname(folder)).entering(folder);
      this.#rules.set(folder, (rules = outer.inside(folder, own?.rules ?? '', own?.repository ?? false)));
    }
    return rules;
  }

  #visit({ folder, rejudge }: Visit): void {
    const old = this.listingOf(folder);
    const stats = tryLstat(folder);
    if (!stats?.isDirectory()) {
      this.#missed(folder);
      return this.#lose(folder);
    }
    const sameNames = old !== undefined && stampMatches(old.stamps, 0, stats);
    const names = sameNames ? knownNames(old) : this.#readNames(folder);
    if (!names) return this.#keepUnreadable(folder, stats);
    if (!sameNames) this.sightings.push(sightingOf(folder, stats, 'covered'));

    const listing = emptyListing(folder, old, names.files.length);
    listing.rules = names.files.includes(IGNORE_FILE) ? readIgnoreFile(folder) : '';
    listing.repository = names.repository;
    writeStamp(listing.stamps, 0, stats, this.#started);
    const judgeAll = rejudge || listing.rules !== old?.rules || listing.repository !== old.repository;
    this.#listFiles(listing, names.files, old, judgeAll);
    if (sameNames && !judgeAll)
      Object.assign(listing, { folders: old.folders, ignoredFolders: old.ignoredFolders });
    else this.#listFolders(listing, names.folders, old, judgeAll);
    this.#keep(listing, old);
  }

  #keep(listing: Listing, old: Listing | undefined): void {
    if (old) addTo(this.size, old, -1);
    addTo(this.size, listing, 1);
    this.updated.set(listing.path, listing);
  }

  /** It was listed but is not there: it has just gone, or its name is not valid Unicode and cannot be reached. */
  #missed(file: string): void {
    if (file.includes('\uFFFD')) this.sightings.push(blankSighting(file, 'special'));
    else this.vanished.push(file);
  }

  #lose(folder: string): void {
    this.#drop(folder);
    this.vanished.push(folder);
    this.unlisted.push(folder);
  }

  /** Its listing stays, empty and untrusted, so that every scan tries it again. */
  #keepUnreadable(folder: string, stats: fs.Stats): void {
    this.#drop(folder);
    this.unlisted.push(folder);
    this.sightings.push(sightingOf(folder, stats, 'unreadable'));
    const listing = emptyListing(folder, undefined, 0);
    distrust(listing.stamps, 0);
    this.#keep(listing, undefined);
  }

  #readNames(folder: string): Names | undefined {
    const names: Names = { files: [], folders: [], repository: false };
    try {
      for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
        if (entry.name === '.git') names.repository = true;
        if (!isNeverCoveredName(entry.name))
          (entry.isDirectory() ? names.folders : names.files).push(entry.name);
      }
    } catch (error) {
      if (!isGone(error)) return undefined;
    }
    return names;
  }

  #listFiles(listing: Listing, names: string[], old: Listing | undefined, judgeAll: boolean): void {
    listing.files = names.join('/');
    const sameFiles = old?.files === listing.files;
    if (sameFiles) listing.paths = old.paths;
    const oldSlots = new Map(old && !sameFiles ? pathsOf(old).map((file, slot) => [file, slot]) : []);
    const verdicts = pathsOf(listing).map((file, slot) => {
      const oldSlot = sameFiles ? slot : oldSlots.get(file);
      oldSlots.delete(file);
      if (slot === 0) return '';
      const oldVerdict = oldSlot === undefined ? undefined : VERDICTS[old?.verdicts[oldSlot - 1] ?? ''];
      const verdict = (!judgeAll && oldVerdict) || this.#rulesIn(listing.path, listing).verdict(file, false);
      const stats = this.#stampFile(listing, slot, file);
      if (stats && !(old && oldSlot && verdict === oldVerdict && stampMatches(old.stamps, oldSlot, stats))) {
        const sighting = sightingOf(file, stats, verdict);
        sighting.stamps = listing.stamps;
        sighting.slot = slot;
        this.sightings.push(sighting);
      }
      if (stats && verdict === 'covered' && stats.size <= this.#settings.fileCap) listing.bytes += stats.size;
      return verdict[0];
    });
    listing.verdicts = verdicts.join('');
    for (const file of oldSlots.keys()) this.vanished.push(file);
  }

  #stampFile(listing: Listing, slot: number, file: string): fs.Stats | undefined {
    try {
      const stats = lstat(file);
      if (stats && !stats.isDirectory()) {
        writeStamp(listing.stamps, slot, stats, this.#started);
        return stats;
      }
      this.#missed(file);
    } catch {
      this.sightings.push(blankSighting(file, 'unreadable'));
    }
    distrust(listing.stamps, 0);
    return undefined;
  }

  #listFolders(listing: Listing, names: string[], old: Listing | undefined, judgeAll: boolean): void {
    const { roots, storeDirectory } = this.#settings;
    const wasCovered = new Set(namesOf(old?.folders ?? ''));
    const wasIgnored = new Set(namesOf(old?.ignoredFolders ?? ''));
    const covered: string[] = [];
    const ignored: string[] = [];
    for (const name of names) {
      const folder = prefixOf(listing.path) + name;
      if (folder === storeDirectory || roots.includes(folder)) continue;
      const known = wasCovered.has(name) || wasIgnored.has(name);
      const isCovered =
        known && !judgeAll
          ? wasCovered.has(name)
          : this.#rulesIn(listing.path, listing).verdict(folder, true) === 'covered';
      (isCovered ? covered : ignored).push(name);
      const listed = this.listingOf(folder) !== undefined;
      if (isCovered) {
        if (!listed && old) this.unlisted.push(folder);
        if (!listed || judgeAll) this.#queue.push({ folder, rejudge: true });
      } else if (!wasIgnored.has(name)) {
        this.#drop(folder);
        this.unlisted.push(folder);
        const stats = tryLstat(folder);
        if (stats) this.sightings.push(sightingOf(folder, stats, 'ignored'));
      }
      wasCovered.delete(name);
      wasIgnored.delete(name);
    }
    for (const name of [...wasCovered, ...wasIgnored]) this.#lose(prefixOf(listing.path) + name);
    listing.folders = covered.join('/');
    listing.ignoredFolders = ignored.join('/');
  }
}

function knownNames({ files, folders, ignoredFolders, repository }: Listing): Names {
  return { files: namesOf(files), folders: [...namesOf(folders), ...namesOf(ignoredFolders)], repository };
}

function emptyListing(folder: string, old: Listing | undefined, files: number): Listing {
  return {
    id: old?.id ?? 0,
    path: folder,
    files: '',
    verdicts: '',
    folders: '',
    ignoredFolders: '',
    rules: '',
    repository: false,
    bytes: 0,
    stamps: new Float64Array((files + 1) * STAMP_LENGTH),
  };
}
