// The words and glyphs for a checkpoint.
import { t } from '@vscode/l10n';
import type { ChangeSize, Point, TimelineNode } from '../../src/protocol/timeline.ts';
import { callTitle, toolLook } from '../chat/tool-names.ts';
import { fileCount, splitPath } from '../controls/format.ts';

/** Each tone has its own colour and shape on the rail. */
type Tone =
  'prompt' | 'change' | 'quiet' | 'failure' | 'manual' | 'restore' | 'summary' | 'outside' | 'agent';

export interface Look {
  tone: Tone;
  glyph: string;
  /** The kind, in words. */
  kind: string;
}

export function lookOf(node: TimelineNode): Look {
  if (node.kind === 'prompt') return { tone: 'prompt', glyph: 'comment', kind: t('Prompt') };
  if (node.kind === 'manual') return { tone: 'manual', glyph: 'bookmark', kind: t('Checkpoint') };
  if (node.rewind?.kind === 'merge') return { tone: 'restore', glyph: 'git-merge', kind: t('Merge') };
  if (node.kind === 'rewind') {
    return node.rewind?.kind.startsWith('summarize')
      ? { tone: 'summary', glyph: 'fold', kind: t('Summary') }
      : { tone: 'restore', glyph: 'discard', kind: t('Rewind') };
  }
  const glyph = node.test ? 'beaker' : toolLook(node.tool ?? '').glyph;
  if (node.failure) return { tone: 'failure', glyph, kind: t('Failed step') };
  if (node.agent) return agentLook();
  return { tone: node.changes.files > 0 ? 'change' : 'quiet', glyph, kind: t('Step') };
}

export function agentLook(running = false): Look {
  return { tone: 'agent', glyph: running ? 'loading' : toolLook('Agent').glyph, kind: t('Subagent') };
}

export function titleOf({ tool, label }: TimelineNode): string {
  return tool ? callTitle({ tool, label }) : label;
}

export function outsideLook(): Look {
  return { tone: 'outside', glyph: 'person', kind: t('Changed by you or another program') };
}

export function outsideLabel(changes: ChangeSize): string {
  const files = filesOf(changes);
  return changes.files === 1 ? t('Outside edit to {0}', files) : t('Outside edits to {0}', files);
}

/** The name of the only file, or else how many there are. */
export function filesOf({ files, paths: [first] }: ChangeSize): string {
  return files === 1 && first ? splitPath(first).base : fileCount(files);
}

export function pointName({ number, before }: Point): string {
  return before ? t('before #{0}', number) : `#${number}`;
}

/** Whether the checkpoint's files can be shown and restored. */
export function hasFiles(node: TimelineNode): boolean {
  return node.files !== 'failed' && node.files !== 'pruned';
}

/** Nothing when the files are saved. */
export function filesState({ files }: TimelineNode): string | undefined {
  return {
    saved: undefined,
    pending: t('Saving files…'),
    partial: t('Some files not saved'),
    failed: t('Files not saved'),
    pruned: t('Files pruned'),
  }[files];
}
