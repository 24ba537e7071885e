// The hooks around a session's start and end, a compaction and a change of model.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { textOf } from '../../agent/context.ts';
import { SUBAGENT_BRIEF } from '../../agent/subagents.ts';
import type { ModelReply } from '../../model/model.ts';
import { UserError } from '../../platform/errors.ts';
import type { Options } from '../../session/records.ts';
import type { Session } from '../session/session.ts';
import { Step } from '../session/step.ts';
import { offerProjectSettings } from '../turn/approvals.ts';
import type { ModelCalls } from '../turn/model-calls.ts';
import type { TurnScope } from '../turn/scope.ts';
import { loadSkill } from './skills.ts';

/** A session starts with its first turn in this process: merely showing one runs nothing. */
export async function startSessionOnce(scope: TurnScope): Promise<void> {
  const { session, signal } = scope;
  const { hooks, conversation, delegation, workspace } = session;
  for (const rules of hooks.rules) session.rights.extend(rules);
  if (session.hasStarted) return;
  session.hasStarted = true;
  if (delegation) return startSubagent(scope);
  const known = conversation.branch.setup?.roots;
  for (const directory of workspace.roots.filter((root) => known?.length && !known.includes(root)))
    hooks.observe('DirectoryAdded', { directory });
  const isFork = conversation.header?.inherits !== undefined && conversation.usage.cost === 0;
  await hooks.run(
    'SessionStart',
    { source: isFork ? 'fork' : conversation.branch.lastReply ? 'resume' : 'startup' },
    signal,
  );
}

/** Lets the hooks of the settings in force judge what has changed in them since. */
export async function reviewSettings(session: Session, signal: AbortSignal): Promise<void> {
  const { hooks, workspace } = session;
  const released = await workspace.settingsGate.review(async (change, isHeld) => {
    const { blocked } = await hooks.run('ConfigChange', change, signal);
    hooks.log();
    // A change whose hook was stopped waits for the next turn.
    signal.throwIfAborted();
    if (blocked === undefined || !isHeld) return true;
    const text = t(
      '{0} counts as it was before the change, until it changes again or the window is reloaded.',
      change.file_path,
    );
    session.tellUser({ level: 'warning', text });
    return false;
  });
  if (released) await workspace.reloadSettings();
}

async function startSubagent(scope: TurnScope): Promise<void> {
  const { session, signal } = scope;
  const { name, skills = [] } = session.delegation!.kind;
  session.addNews({ type: 'notice', forModel: SUBAGENT_BRIEF });
  await session.hooks.run('SubagentStart', { agent_type: name }, signal);
  for (const skill of session.workspace.settings.skills.filter((each) => skills.includes(each.name))) {
    const step = new Step(session, `skill-${randomUUID()}`);
    session.addNews({
      type: 'notice',
      forModel: `The skill ${skill.name}:\n\n${await loadSkill(scope, skill, '', step)}`,
    });
    await step.logIfChanged('Skill', skill.name);
  }
}

export async function endSession(session: Session): Promise<void> {
  const { hooks } = session;
  if (!session.hasStarted || session.delegation || !hooks.has('SessionEnd')) return;
  await session.run(async (signal) => {
    await hooks.run('SessionEnd', { reason: 'other' }, signal);
    hooks.log();
  });
}

/** `/setup`, which stands for starting Claude Code with `--init` or `--maintenance`. */
export async function runSetup(session: Session, args: string): Promise<void> {
  const { hooks } = session;
  const details = { trigger: args || 'init' };
  if (!/^(init|maintenance)$/.test(details.trigger))
    throw new UserError(t('Use /setup or /setup maintenance.'));
  await session.run(async (signal) => {
    await offerProjectSettings(session, signal);
    if (!hooks.has('Setup', details)) throw new UserError(t('No Setup hook is configured and approved.'));
    await hooks.run('Setup', details, signal);
    hooks.log();
  });
}

/** What MessageDisplay hooks want shown in place of a reply's text, if anything. */
export async function displayedText(
  { session, signal }: TurnScope,
  key: string,
  { content }: ModelReply,
): Promise<string | undefined> {
  const delta = textOf(content);
  if (!delta) return undefined;
  const turn_id = String(session.conversation.branch.turn);
  const details = { turn_id, message_id: key, index: 0, final: true, delta };
  return (await session.hooks.run('MessageDisplay', details, signal)).displayContent?.toWellFormed();
}

/** With a `focus`, even an empty one, it is the user who asked. */
export async function compactWithHooks(
  session: Session,
  models: ModelCalls,
  signal: AbortSignal,
  focus?: string,
): Promise<void> {
  const { hooks, conversation } = session;
  const trigger = focus === undefined ? 'auto' : 'manual';
  try {
    const { blocked } = await hooks.run('PreCompact', { trigger, custom_instructions: focus ?? '' }, signal);
    if (blocked !== undefined) throw new UserError(t('A hook prevented the compaction: {0}', blocked));
    await models.compact(focus);
    await hooks.run(
      'PostCompact',
      { trigger, compact_summary: conversation.branch.compaction?.text },
      signal,
    );
    await hooks.run('SessionStart', { source: 'compact' }, signal);
  } finally {
    hooks.log();
  }
}

/** The user's choice of mode, model or effort. */
export async function configureWithHooks(session: Session, options: Options): Promise<void> {
  const { hooks, closed, log } = session;
  const change = { from_model: session.model, to_model: options.model };
  const isHeard = hooks.has('PreModelSwitch') || hooks.has('PostModelSwitch');
  if (!isHeard || options.model === undefined || options.model === session.model)
    return session.configure(options);
  const release = log.hold();
  try {
    const { blocked } = await hooks.run('PreModelSwitch', change, closed);
    if (blocked !== undefined) throw new UserError(t('A hook prevented the change of model: {0}', blocked));
    session.configure(options);
    await hooks.run('PostModelSwitch', change, closed);
  } finally {
    hooks.log();
    release();
  }
}
