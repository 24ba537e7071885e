// Rewinding from the command palette, which works even if the panel cannot load.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { UserError } from '../../platform/errors.ts';
import type { AppRequests } from '../../protocol/requests.ts';
import type { RewindMode, RewindRequest, TimelineNode } from '../../protocol/timeline.ts';
import { throughPreview } from './preview.ts';
import type { Services } from './services.ts';
import { brief, lineCounts, when } from '../text.ts';

const ICONS = { prompt: 'comment', tool: 'tools', manual: 'bookmark', rewind: 'history' };

export function undoRewind(services: Services): Promise<void> {
  return throughPreview(services, (app) => app.requests.rewind({ kind: 'undo' }));
}

export async function rewind(services: Services): Promise<void> {
  const node = await pickNode((await services.live.get()).requests);
  const request = node && (await pickMode(node, node.kind === 'tool'));
  if (request) await throughPreview(services, (app) => app.requests.rewind(request));
}

async function pickNode(requests: AppRequests, before?: number): Promise<TimelineNode | undefined> {
  const { nodes, more } = await requests.findNodes({ before });
  if (nodes.length === 0) throw new UserError(t('This session has no checkpoints yet.'));
  const earlier = { label: `$(ellipsis) ${t('Earlier checkpoints…')}`, alwaysShow: true, node: undefined };
  const picked = await vscode.window.showQuickPick(
    [...nodes.toReversed().map(itemOf), ...(more ? [earlier] : [])],
    {
      title: t('Rewind'),
      placeHolder: t('Choose a checkpoint'),
      matchOnDescription: true,
    },
  );
  return picked === earlier ? pickNode(requests, nodes[0]?.number) : picked?.node;
}

function itemOf(node: TimelineNode) {
  const label = node.name ?? [node.tool, node.label].filter(Boolean).join(' ');
  const notes = [
    lineCounts(node.changes),
    node.failure,
    !node.onBranch && t('another branch'),
    when(node.time),
  ];
  return {
    label: `$(${ICONS[node.kind]}) #${node.number} ${brief(label)}`,
    description: brief(notes.filter(Boolean).join(' · ')),
    node,
  };
}

async function pickMode(node: TimelineNode, before: boolean): Promise<RewindRequest | undefined> {
  const items: (vscode.QuickPickItem & { mode?: RewindMode })[] = [
    { mode: 'both', label: `$(history) ${t('Rewind code and conversation')}` },
    { mode: 'conversation', label: `$(comment-discussion) ${t('Rewind conversation only')}` },
    { mode: 'code', label: `$(code) ${t('Rewind code only')}` },
  ];
  if (node.onBranch) items.push({ mode: 'summarize', label: `$(fold) ${t('Summarize from here')}` });
  if (node.kind === 'tool') {
    const other = before ? t('Go to just after this step instead') : t('Go to just before this step instead');
    items.push({ label: '', kind: vscode.QuickPickItemKind.Separator }, { label: `$(arrow-swap) ${other}` });
  }
  const picked = await vscode.window.showQuickPick(items, {
    title: before ? t('Rewind to just before #{0}', node.number) : t('Rewind to #{0}', node.number),
    placeHolder: node.problem ?? t('Choose what to take back'),
  });
  if (!picked) return undefined;
  return picked.mode
    ? { kind: 'rewind', to: { number: node.number, before }, mode: picked.mode }
    : pickMode(node, !before);
}
