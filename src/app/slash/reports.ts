// The Markdown that answers a slash command.
import { t } from '@vscode/l10n';
import { COMPACT_AT } from '../../agent/compaction.ts';
import { contextTokens, entryTokens, setupTokens } from '../../agent/context.ts';
import { addUsage, NO_USAGE, type Usage } from '../../protocol/usage.ts';
import { listSessions } from '../../session/catalog.ts';
import { clipEnd } from '../../text/clip.ts';
import type { Session } from '../session/session.ts';
import { describe, nodeOf } from '../view/timeline.ts';

const CHECKPOINTS_LISTED = 30;

/** Keeps text from users, files and models from being read as Markdown. */
export function plain(text: string): string {
  return text.replaceAll(/[!-/:-@[-`{-~]/g, '\\$&').replaceAll(/\s+/g, ' ');
}

export function table(head: string[], rows: (string | number)[][]): string {
  const line = (cells: (string | number)[]) =>
    `| ${cells.map((cell) => plain(cell.toLocaleString())).join(' | ')} |`;
  return [line(head), `|${' --- |'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}

export async function checkpointsReport(session: Session): Promise<string> {
  await session.checkpointer.settled();
  const { checkpoints } = session.conversation;
  if (checkpoints.length === 0)
    return t('There are no checkpoints yet. Every prompt and tool call adds one.');
  const rows = checkpoints.slice(-CHECKPOINTS_LISTED).map((checkpoint) => {
    const { changes, onBranch } = nodeOf(session, checkpoint);
    const label = clipEnd(describe(checkpoint), 60);
    return [
      String(checkpoint.number),
      onBranch ? label : t('{0} (other branch)', label),
      changes.files > 0 ? `+${changes.added} −${changes.removed}` : '',
    ];
  });
  const hint = t(
    '`/rollback N` rewinds to a checkpoint, `/rollback diff N` compares it with now, and `/rollback N <file>` restores one file.',
  );
  return `${table(['#', t('Checkpoint'), t('Lines')], rows)}\n\n${hint}`;
}

export function contextReport({ conversation: { branch } }: Session, window: number): string {
  const used = contextTokens(branch);
  const said = branch.entries.slice(branch.contextStart).reduce((sum, entry) => sum + entryTokens(entry), 0);
  const estimate = setupTokens(branch);
  // Estimates err high. Both parts shrink to fit the server's count, or the setup would swallow a short conversation.
  const setup = estimate * Math.min(1, used / (estimate + said || 1));
  const row = (name: string, tokens: number) => [
    name,
    Math.round(tokens),
    `${((100 * tokens) / window).toFixed(1)}%`,
  ];
  const rows = [
    row(t('System prompt and tools (estimated)'), setup),
    row(t('Conversation'), used - setup),
    row(t('Left before compaction'), Math.max(0, window * COMPACT_AT - used)),
    row(t('Context window'), window),
  ];
  return table([t('Context'), t('Tokens'), t('Share')], rows);
}

export async function costReport({ conversation, workspace, live }: Session): Promise<string> {
  const lastTurn =
    conversation.branch.entries.findLast((entry) => entry.type === 'turnEnd')?.usage ?? NO_USAGE;
  const project = (await listSessions(workspace.directory))
    .map(({ usage }) => usage)
    .reduce(addUsage, NO_USAGE);
  const row = (name: string, figure: (usage: Usage) => string) => [
    name,
    ...[lastTurn, conversation.usage, project].map(figure),
  ];
  // Short figures, so that all columns fit a side bar.
  const tokens = (count: number) => count.toLocaleString(undefined, { notation: 'compact' });
  const costs = table(
    ['', t('Last turn'), t('Session'), t('Project')],
    [
      row(t('Cost'), ({ cost }) => (cost === null ? t('unknown') : `$${cost.toFixed(cost < 1 ? 4 : 2)}`)),
      row(t('Input'), ({ input, cacheWrite }) => tokens(input + cacheWrite)),
      row(t('Cached'), ({ cacheRead }) => tokens(cacheRead)),
      row(t('Output'), ({ output }) => tokens(output)),
    ],
  );
  const limits = live.rateLimits.map(({ name, remaining, limit }) => [name, remaining, limit]);
  return limits.length > 0 ? `${costs}\n\n${table([t('Rate limit'), t('Left'), t('Limit')], limits)}` : costs;
}

export function permissionsReport({ workspace: { settings }, rights }: Session): string {
  const rules = (['deny', 'ask', 'allow'] as const).flatMap((kind) =>
    settings.rules[kind].map((rule) => [kind, rule.text]),
  );
  const waiting = settings.awaitingApproval?.items.map((item) => `- ${plain(item)}`) ?? [];
  return [
    t('The mode is **{0}**. Switch it in the composer, or with `/permissions <mode>`.', rights.mode),
    rules.length > 0
      ? table([t('Effect'), t('Rule')], rules)
      : t('There are no rules. "Always" on an approval adds one to `.claude/settings.local.json`.'),
    ...(waiting.length > 0
      ? [t('The project asks for these, and does not have them:'), waiting.join('\n')]
      : []),
  ].join('\n\n');
}
