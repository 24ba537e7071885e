// Checkpoints as the timeline shows them.
import { t } from '@vscode/l10n';
import { failureForUser } from '../../agent/recovery/failure-text.ts';
import { displayPath } from '../../platform/paths.ts';
import type { ChangeSize, TimelineFilter, TimelineNode, TimelinePage } from '../../protocol/timeline.ts';
import type { Checkpoint } from '../../session/conversation.ts';
import { clipEnd } from '../../text/clip.ts';
import type { Session } from '../session/session.ts';
import { headText } from './authors.ts';
import { agentOf, entryItemId } from './chat-items.ts';

const PAGE_SIZE = 100;
const LABEL_LENGTH = 200;
const PATHS_SHOWN = 5;

export function labelOf({ entry }: Checkpoint): string {
  const label =
    entry.type === 'prompt' ? entry.text : entry.type === 'manual' ? t('Checkpoint') : entry.label;
  return clipEnd(label.trim().replaceAll(/\s+/g, ' '), LABEL_LENGTH);
}

/** A checkpoint in a few words, for titles and lists. */
export function describe(checkpoint: Checkpoint): string {
  const { entry, name } = checkpoint;
  return (
    name ?? (entry.type === 'result' ? `${entry.tool} ${labelOf(checkpoint)}`.trim() : labelOf(checkpoint))
  );
}

export function nodeOf(session: Session, checkpoint: Checkpoint): TimelineNode {
  const { number, parent, turn, entry, files, name, cost, bisect } = checkpoint;
  const shown = (size: ChangeSize): ChangeSize => ({
    ...size,
    paths: size.paths.slice(0, PATHS_SHOWN).map((path) => displayPath(session.workspace.roots, path)),
  });
  return {
    number,
    parent,
    turn,
    kind: entry.type === 'result' ? 'tool' : entry.type,
    onBranch: session.conversation.branch.has(entry.id),
    time: entry.time,
    label: labelOf(checkpoint),
    name,
    cost,
    bisect,
    changes: shown(files?.changes ?? { files: 0, added: 0, removed: 0, paths: [] }),
    outside: files?.outside && shown(files.outside),
    taken: entry.mark && {
      cwd: entry.mark.cwd,
      model: entry.mark.model,
      git: files?.git?.[0] && headText(files.git[0]),
    },
    files: filesState(session, checkpoint),
    problem: session.checkpointer.problemOf(checkpoint) ?? files?.problem,
    ...(entry.type === 'prompt' && { itemId: entryItemId(entry) }),
    ...(entry.type === 'rewind' && { rewind: { kind: entry.kind, to: entry.to } }),
    ...(entry.type === 'result' && {
      itemId: entryItemId(entry),
      tool: entry.tool,
      toolUseId: entry.toolUseId,
      failure: failureOf(checkpoint),
      test: entry.test,
      agent: agentOf(entry),
    }),
  };
}

function filesState({ checkpointer }: Session, checkpoint: Checkpoint): TimelineNode['files'] {
  const { position, problem } = checkpoint.files ?? {};
  if (checkpointer.isPruned(checkpoint)) return 'pruned';
  if (position === undefined) return problem === undefined ? 'pending' : 'failed';
  return problem === undefined ? 'saved' : 'partial';
}

function failureOf({ entry }: Checkpoint): string | undefined {
  if (entry.type !== 'result') return undefined;
  if (entry.failure) return failureForUser(entry.failure);
  return entry.status === 'stopped' ? t('Stopped') : undefined;
}

/** The newest page of checkpoints that match, below `before`. */
export async function findNodes(
  session: Session,
  before = Infinity,
  filter: TimelineFilter = {},
): Promise<TimelinePage> {
  const matches = await matcher(session, filter);
  return pageOf(session, (checkpoint) => checkpoint.number < before && matches(checkpoint));
}

export function pageOf(
  session: Session,
  matches: (checkpoint: Checkpoint) => boolean = () => true,
): TimelinePage {
  const { checkpoints } = session.conversation;
  const found: Checkpoint[] = [];
  for (let index = checkpoints.length - 1; index >= 0 && found.length <= PAGE_SIZE; index--) {
    if (matches(checkpoints[index]!)) found.push(checkpoints[index]!);
  }
  const nodes = found.slice(0, PAGE_SIZE).map((checkpoint) => nodeOf(session, checkpoint));
  return { nodes: nodes.toReversed(), more: found.length > PAGE_SIZE };
}

async function matcher(
  session: Session,
  filter: TimelineFilter,
): Promise<(checkpoint: Checkpoint) => boolean> {
  const [text, file] = [filter.text?.trim().toLowerCase(), filter.file?.trim().toLowerCase()];
  const touching = file ? await checkpointsTouching(session, file) : undefined;
  return (checkpoint) => {
    const { number, entry, files, name } = checkpoint;
    if (filter.changes && !files?.changes?.files && !files?.outside?.files) return false;
    if (filter.failures && !failureOf(checkpoint)) return false;
    if (touching && !touching.has(number)) return false;
    if (!text || text === String(number)) return true;
    const words =
      entry.type === 'prompt'
        ? [entry.text]
        : entry.type === 'result'
          ? [entry.tool, entry.label, entry.command]
          : [labelOf(checkpoint)];
    return [
      name,
      ...words,
      ...(files?.changes?.paths ?? []).map((path) => displayPath(session.workspace.roots, path)),
    ]
      .join(' ')
      .toLowerCase()
      .includes(text);
  };
}

/** The log names a step's first few paths; the journal is asked about steps that changed more. */
async function checkpointsTouching(session: Session, part: string): Promise<Set<number>> {
  const { conversation, workspace, checkpointer } = session;
  const matches = (path: string) => displayPath(workspace.roots, path).toLowerCase().includes(part);
  const found = new Set<number>();
  for (const checkpoint of conversation.checkpoints) {
    const { changes, outside, from, position, until, importId } = checkpoint.files ?? {};
    let paths = [...(changes?.paths ?? []), ...(outside?.paths ?? [])];
    const isCutShort = changes && changes.files > changes.paths.length && !checkpointer.isPruned(checkpoint);
    if (isCutShort && position !== undefined && !paths.some(matches)) {
      const query = { from: from ?? position, to: until ?? position, importId };
      paths = (await workspace.withStore((store) => store.changes(query))).map((change) => change.path);
    }
    if (paths.some(matches)) found.add(checkpoint.number);
  }
  return found;
}
