// Checkpoints as the timeline shows them.
import { t } from '@vscode/l10n';
import { failureForUser } from '../../agent/recovery/failure-text.ts';
import { displayPath } from '../../platform/paths.ts';
import type { ChangeSize, TimelineNode } from '../../protocol/timeline.ts';
import type { Checkpoint } from '../../session/checkpoint.ts';
import { clipEnd } from '../../text/clip.ts';
import type { Session } from '../session/session.ts';
import { headText } from './authors.ts';
import { agentOf, entryItemId } from './chat-items.ts';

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

export function failureOf({ entry }: Checkpoint): string | undefined {
  if (entry.type !== 'result') return undefined;
  if (entry.failure) return failureForUser(entry.failure);
  return entry.status === 'stopped' ? t('Stopped') : undefined;
}
