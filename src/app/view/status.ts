import { t } from '@vscode/l10n';
import { contextTokens } from '../../agent/context.ts';
import { DEFAULT_MODEL } from '../../model/model.ts';
import type { Notice } from '../../protocol/chat.ts';
import { PermissionMode, type Todo } from '../../protocol/interaction.ts';
import type { PanelState, Status } from '../../protocol/state.ts';
import { NO_USAGE } from '../../protocol/usage.ts';
import type { Task } from '../../session/team.ts';
import type { Delegation } from '../agents/subagents.ts';
import { NOTHING_TO_REVIEW } from '../changes/review.ts';
import type { Session } from '../session/session.ts';
import type { Sessions } from '../session/sessions.ts';
import { newestNodes } from './search.ts';

/** With no workspace there is no session, only the reason. */
export function emptyState(needs: Status['needs'], notices: Notice[]): PanelState {
  const status: Status = {
    needs,
    notices,
    demo: false,
    sessionId: null,
    title: '',
    activity: 'idle',
    elsewhere: { working: 0, waiting: 0 },
    progress: null,
    retry: null,
    ask: null,
    agents: [],
    viewing: null,
    queue: [],
    todos: [],
    mode: 'default',
    modes: ['default'],
    model: DEFAULT_MODEL,
    effort: null,
    context: null,
    usage: NO_USAGE,
    rateLimits: [],
    head: null,
    canUndo: false,
    lastGreen: null,
    unreviewed: NOTHING_TO_REVIEW,
  };
  return { status, chat: { items: [], more: false }, timeline: { nodes: [], more: false }, preview: null };
}

export function stateOf(sessions: Sessions): PanelState {
  const { shown } = sessions;
  return {
    status: statusOf(sessions),
    chat: shown.transcript.page(),
    timeline: newestNodes(shown),
    preview: shown.preview?.view ?? null,
  };
}

export function statusOf({ shown: session, main, others, workspace }: Sessions): Status {
  const { conversation, live } = session;
  const { branch } = conversation;
  const count = (activity: Status['activity']) =>
    others.filter((other) => other.activity === activity).length;
  return {
    needs: workspace.hasModel ? null : 'apiKey',
    demo: workspace.host.demoModel !== undefined,
    notices: [...workspace.notices, ...placeNotices(session), ...damageNotices(session)],
    sessionId: main.id,
    title: main.title,
    activity: session.activity,
    elsewhere: { working: count('working'), waiting: count('waiting') },
    progress: live.progress ?? workspace.store.progress,
    retry: live.retry,
    ask: main.asks.current,
    agents: main.subagents.descendants.flatMap(({ delegation, conversation: own }) =>
      delegation ? [{ ...agentView(delegation), steps: Math.max(0, own.checkpoints.length - 1) }] : [],
    ),
    viewing: session.delegation ? agentView(session.delegation) : null,
    queue: session.queue.map(({ id, draft }) => ({ id, text: draft.text })),
    todos: session.team.state ? [...session.team.state.tasks.values()].map(todoOf) : branch.todos,
    mode: session.rights.mode,
    modes: PermissionMode.options.filter(
      (mode) => mode !== 'bypassPermissions' || !workspace.settings.bypassDisabled,
    ),
    model: session.model,
    effort: session.effort ?? null,
    context:
      live.contextWindow && branch.setup ? { used: contextTokens(branch), window: live.contextWindow } : null,
    usage: conversation.usage,
    rateLimits: live.rateLimits,
    head: branch.checkpoint,
    canUndo: conversation.lastRewind !== undefined,
    lastGreen: branch.testsFail ? branch.lastGreen : null,
    unreviewed: main.review.status,
  };
}

function agentView({ stepId, kind, label }: Delegation) {
  return { id: stepId, name: kind.name, label };
}

function todoOf({ subject, owner, status }: Task): Todo {
  const content = owner ? `${subject} (${owner})` : subject;
  return { content, activeForm: content, status };
}

function placeNotices({ team, workspace: { worktree }, delegation }: Session): Notice[] {
  const texts = [
    team.state && t('Team {0}. /team off ends it.', team.state.name),
    worktree && t('In the worktree {0}. /worktree merge brings its changes back.', worktree.name),
  ];
  return delegation ? [] : texts.flatMap((text) => (text ? [{ level: 'info', text }] : []));
}

function damageNotices({ log: { file } }: Session): Notice[] {
  const lines = file.damagedLines + (file.torn ? 1 : 0);
  if (lines === 0) return [];
  const text = t(
    "Damaged lines in this session's log: {0}. The rest has loaded, and the file is kept as it is: {1}",
    lines,
    file.path,
  );
  return [{ level: 'warning', text }];
}
