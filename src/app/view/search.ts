// Pages of the timeline, filtered or not.
import { setImmediate } from 'node:timers/promises';
import { displayPath } from '../../platform/paths.ts';
import type { TimelineFilter, TimelinePage } from '../../protocol/timeline.ts';
import type { Checkpoint } from '../../session/checkpoint.ts';
import type { Session } from '../session/session.ts';
import { failureOf, labelOf, nodeOf } from './timeline.ts';

const PAGE_SIZE = 100;
/** The first search of a long log also parses it, so other work gets a turn this often. */
const TURN_MS = 10;

export function newestNodes(session: Session): TimelinePage {
  return pageOf(session, session.conversation.checkpoints.slice(-PAGE_SIZE - 1));
}

/** The newest page of checkpoints that match, below `before`. */
export async function findNodes(
  session: Session,
  before = Infinity,
  filter: TimelineFilter = {},
): Promise<TimelinePage> {
  const search = new Search(session, filter);
  const found: Checkpoint[] = [];
  let turnEnds = performance.now() + TURN_MS;
  for (const checkpoint of session.conversation.checkpoints.toReversed()) {
    if (checkpoint.number >= before) continue;
    const matches = search.passes(checkpoint) && search.touchesFile(checkpoint);
    if (matches && (await matches) && found.push(checkpoint) > PAGE_SIZE) break;
    if (performance.now() < turnEnds) continue;
    await setImmediate();
    turnEnds = performance.now() + TURN_MS;
  }
  return pageOf(session, found.toReversed());
}

/** `found` has one checkpoint too many if there are more. */
function pageOf(session: Session, found: Checkpoint[]): TimelinePage {
  const nodes = found.slice(-PAGE_SIZE).map((checkpoint) => nodeOf(session, checkpoint));
  return { nodes, more: found.length > PAGE_SIZE };
}

class Search {
  readonly #session: Session;
  readonly #filter: TimelineFilter;
  readonly #text?: string;
  readonly #file?: string;
  /** A session changes the same few files again and again, and naming one costs more than all the rest. */
  readonly #names = new Map<string, string>();

  constructor(session: Session, filter: TimelineFilter) {
    this.#session = session;
    this.#filter = filter;
    this.#text = filter.text?.trim().toLowerCase();
    this.#file = filter.file?.trim().toLowerCase();
  }

  /** Every condition but the file. */
  passes(checkpoint: Checkpoint): boolean {
    const { number, files, name = '' } = checkpoint;
    if (this.#filter.changes && !files?.changes?.files && !files?.outside?.files) return false;
    if (this.#filter.failures && !failureOf(checkpoint)) return false;
    if (!this.#text || this.#text === String(number)) return true;
    let words = `${name} ${wordsOf(checkpoint)}`;
    for (const path of files?.changes?.paths ?? []) words += ` ${this.#nameOf(path)}`;
    return words.toLowerCase().includes(this.#text);
  }

  /** The log names a step's first few paths; the journal is asked about steps that changed more. */
  touchesFile(checkpoint: Checkpoint): boolean | Promise<boolean> {
    const part = this.#file;
    if (!part) return true;
    const { workspace, checkpointer } = this.#session;
    const matches = (path: string) => this.#nameOf(path).includes(part);
    const { changes, outside, from, position, until, importId } = checkpoint.files ?? {};
    if (changes?.paths.some(matches) || outside?.paths.some(matches)) return true;
    const isCutShort = changes && changes.files > changes.paths.length;
    if (!isCutShort || position === undefined || checkpointer.isPruned(checkpoint)) return false;
    return workspace
      .withStore((store) => store.changes({ from: from ?? position, to: until ?? position, importId }))
      .then((all) => all.some(({ path }) => matches(path)));
  }

  #nameOf(path: string): string {
    let name = this.#names.get(path);
    if (name === undefined) {
      name = displayPath(this.#session.workspace.roots, path).toLowerCase();
      this.#names.set(path, name);
    }
    return name;
  }
}

function wordsOf(checkpoint: Checkpoint): string {
  const { entry } = checkpoint;
  if (entry.type === 'result') return `${entry.tool} ${entry.label} ${entry.command ?? ''}`;
  return entry.type === 'prompt' ? entry.text : labelOf(checkpoint);
}
