// What can be done from a checkpoint.
import { t } from '@vscode/l10n';
import type { Point, RewindMode, TimelineNode } from '../../src/protocol/timeline.ts';
import { host } from '../host.ts';
import { hasFiles } from './describe.ts';

export interface Action {
  glyph: string;
  label: string;
  hint: string;
  disabled?: boolean;
  run(): Promise<unknown>;
}

export function actionsAt(node: TimelineNode, to: Point): { main: Action; common: Action[]; more: Action[] } {
  const noFiles = !hasFiles(node);
  const rewind = (mode: RewindMode, lesson?: boolean) => () =>
    host.rewind({ kind: 'rewind', to, mode, lesson });
  return {
    main: {
      glyph: 'discard',
      label: t('Rewind code and conversation'),
      hint: t('Go back to this point. You see what changes first.'),
      disabled: noFiles,
      run: rewind('both'),
    },
    common: [
      {
        glyph: 'comment-discussion',
        label: t('Rewind conversation only'),
        hint: t('The agent forgets what came later. Files stay as they are.'),
        run: rewind('conversation'),
      },
      {
        glyph: 'code',
        label: t('Rewind code only'),
        hint: t('Put the files back and keep the conversation.'),
        disabled: noFiles,
        run: rewind('code'),
      },
      {
        glyph: 'fold-down',
        label: t('Summarize from here'),
        hint: t('A summary replaces what came later. Files stay as they are.'),
        disabled: !node.onBranch,
        run: rewind('summarize'),
      },
    ],
    more: [
      {
        glyph: 'lightbulb',
        label: t('Rewind and keep the lesson'),
        hint: t('Go back, and tell the agent what was tried and why it failed.'),
        run: rewind(noFiles ? 'conversation' : 'both', true),
      },
      ...(node.agent ? [] : [revert(node)]),
      {
        glyph: 'fold-up',
        label: t('Summarize up to here'),
        hint: t('A summary replaces what came earlier. Files stay as they are.'),
        disabled: !node.onBranch,
        run: rewind('summarizeBefore'),
      },
      {
        glyph: 'repo-forked',
        label: t('Fork a new session'),
        hint: t('Go on from this point in a new session, and leave this one as it is.'),
        run: () => host.forkSession(to),
      },
    ],
  };
}

export function revert(node: TimelineNode): Action {
  return {
    glyph: 'debug-step-back',
    label: node.agent ? t('Revert this subagent') : t('Revert this step'),
    hint: t('Take back these changes alone and keep the later ones.'),
    disabled: !hasFiles(node) || node.kind !== 'tool' || node.changes.files === 0,
    run: () => host.rewind({ kind: 'revert', number: node.number }),
  };
}

export function openAgent(id: string): Action {
  return {
    glyph: 'list-tree',
    label: t('Open its steps'),
    hint: t('Show this subagent’s own timeline and transcript.'),
    run: () => host.openAgent({ id }),
  };
}

export function stopAgent(id: string): Action {
  return {
    glyph: 'debug-stop',
    label: t('Stop this subagent'),
    hint: t('The others go on.'),
    run: () => host.stopAgent({ id }),
  };
}
