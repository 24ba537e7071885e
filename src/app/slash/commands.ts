// Slash commands.
import path from 'node:path';
import { t } from '@vscode/l10n';
import { BUNDLED_PROMPTS } from '../../agent/prompt/bundled.ts';
import { modelNamed } from '../../agent/subagents.ts';
import { UserError } from '../../platform/errors.ts';
import { withRealParent } from '../../platform/paths.ts';
import type { Draft } from '../../protocol/chat.ts';
import { PermissionMode } from '../../protocol/interaction.ts';
import { teamCommand, worktreeCommand } from '../agents/commands.ts';
import { openDiff } from '../changes/diffs.ts';
import { compactWithHooks, configureWithHooks, runSetup } from '../customize/lifecycle.ts';
import { mcpCommand } from '../customize/mcp.ts';
import { memoryCommand } from '../customize/memory.ts';
import { requestRewind } from '../rewind/rewinds.ts';
import { takeCheckpoint } from '../session/manual.ts';
import type { Session } from '../session/session.ts';
import type { Sessions } from '../session/sessions.ts';
import { exportSession } from '../transfer/export.ts';
import { ModelCalls } from '../turn/model-calls.ts';
import { sendMessage } from '../turn/turn.ts';
import type { Workspace } from '../workspace.ts';
import { serverCommand, serverCommands, skillCommands } from './custom.ts';
import { checkpointsReport, contextReport, costReport, permissionsReport, table } from './reports.ts';

export interface Invocation {
  session: Session;
  sessions: Sessions;
  args: string;
  draft: Draft;
}

export interface SlashCommand {
  name: string;
  hint: string;
  description: string;
  /** Text that it returns is shown as a report. */
  run(invocation: Invocation): string | void | Promise<string | void>;
}

function command(name: string, hint: string, description: string, run: SlashCommand['run']): SlashCommand {
  return { name, hint, description, run };
}

function bundled(name: keyof typeof BUNDLED_PROMPTS, description: string): SlashCommand {
  return command(name, t('[notes]'), description, ({ session, args, draft }) =>
    sendMessage(session, { ...draft, expand: () => BUNDLED_PROMPTS[name](args) }),
  );
}

/** A skill or custom command may take the name of a bundled prompt or of `/setup`, but of no other command. */
export function slashCommands(workspace: Workspace): SlashCommand[] {
  const replaceable = [
    bundled('init', t('Write a CLAUDE.md for this project')),
    bundled('commit', t('Commit the present changes')),
    bundled('pr', t('Open a pull request')),
    bundled('review', t('Review changes')),
    command('setup', '[maintenance]', t('Run the Setup hooks'), ({ session, args }) =>
      runSetup(session, args),
    ),
  ];
  const all = [...ownCommands(), ...skillCommands(workspace), ...replaceable, ...serverCommands(workspace)];
  const names = new Set<string>();
  return all.filter(({ name }) => !names.has(name) && names.add(name));
}

function ownCommands(): SlashCommand[] {
  return [
    command('rewind', '', t('Open the timeline'), ({ session }) =>
      session.emit({ type: 'show', view: 'timeline' }),
    ),
    command(
      'rollback',
      t('[N | diff N | N <file>]'),
      t('List checkpoints, rewind to one, compare it with now, or restore one file'),
      rollback,
    ),
    command('undo', '', t('Take back the last rewind'), ({ session }) =>
      requestRewind(session, { kind: 'undo' }),
    ),
    command('checkpoint', t('[name]'), t('Take a checkpoint now'), async ({ session, args }) => {
      await takeCheckpoint(session, args);
      return t('Checkpoint {0} was taken.', session.conversation.branch.checkpoint ?? '');
    }),
    command(
      'clear',
      '',
      t('Start a new session; this one stays in the list'),
      ({ sessions }) => void sessions.create(),
    ),
    command('resume', '', t('Open an earlier session'), ({ session }) =>
      session.emit({ type: 'show', view: 'sessions' }),
    ),
    command(
      'compact',
      t('[focus]'),
      t('Summarize the older conversation to make room'),
      ({ session, args }) =>
        session.run((signal) => compactWithHooks(session, new ModelCalls(session, signal), signal, args)),
    ),
    command('context', '', t('Show how full the context window is'), async ({ session }) =>
      contextReport(session, await new ModelCalls(session, session.closed).contextWindow()),
    ),
    command('cost', '', t('Show tokens, cost and rate limits'), ({ session }) => costReport(session)),
    command('export', t('[file]'), t('Save this session as one file'), exportTo),
    command('model', t('[id]'), t('Choose the model'), ({ session, args }) =>
      args
        ? configureWithHooks(session, { model: modelNamed(args) })
        : session.emit({ type: 'show', view: 'models' }),
    ),
    command('permissions', t('[mode]'), t('Show the rules, or switch the mode'), permissions),
    command(
      'plan',
      t('[task]'),
      t('Agree on a plan before anything changes'),
      async ({ session, args, draft }) => {
        session.configure({ mode: 'plan' });
        if (args) await sendMessage(session, { ...draft, expand: () => args });
      },
    ),
    command(
      'team',
      t('[name [task] | off]'),
      t('Coordinate a team of agents, show it, or end it'),
      teamCommand,
    ),
    command(
      'worktree',
      t('[task | merge | leave | list | remove]'),
      t('Work in a separate git worktree, and bring changes back'),
      worktreeCommand,
    ),
    command(
      'mcp',
      t('[reconnect | login | logout <server>]'),
      t('Show the MCP servers'),
      ({ session, args }) => mcpCommand(session, args),
    ),
    command(
      'memory',
      t('[text]'),
      t("Open the project's instructions, or add a line to them"),
      ({ session, args }) => memoryCommand(session.workspace.home, args),
    ),
    command('help', '', t('List these commands'), ({ session }) =>
      table(
        [t('Command'), t('What it does')],
        slashCommands(session.workspace).map(({ name, hint, description }) => [
          `/${name} ${hint}`,
          description,
        ]),
      ),
    ),
  ];
}

/** Runs the draft as a command if it is one, and sends it otherwise. A path such as /etc/hosts is not a command. */
export async function submit(sessions: Sessions, draft: Draft): Promise<void> {
  // A running subagent that is on show can be steered.
  const { shown } = sessions;
  const session = shown.isBusy && !draft.text.startsWith('/') ? shown : sessions.mainOnShow();
  if (draft.text.trim() === '' && draft.attachments.every(({ kind }) => kind === 'editor')) {
    throw new UserError(t('The message is empty.'));
  }
  const [, name, args = ''] = /^\/([\w:.-]+)(?:\s+([^]*))?$/.exec(draft.text.trim()) ?? [];
  if (name === undefined) return sendMessage(session, draft);
  const { workspace } = session;
  const find = () => slashCommands(workspace).find((each) => each.name === name);
  if (!ownCommands().some((each) => each.name === name)) await workspace.reloadSettings();
  const found =
    find() ??
    (name.startsWith('mcp__') ? serverCommand({ name, description: '', argumentHint: '' }) : undefined);
  if (!found) throw new UserError(t('There is no command /{0}. /help lists them.', name));
  const report = await found.run({ session, sessions, args, draft });
  if (report) session.transcript.addAside({ kind: 'report', text: report });
}

async function rollback({ session, args }: Invocation): Promise<string | void> {
  if (!args) return checkpointsReport(session);
  const [, diff, digits, file] = /^(diff\s+)?(\d+)(?:\s+([^]+))?$/.exec(args) ?? [];
  if (digits === undefined || (diff && file)) {
    throw new UserError(
      t(
        'Use /rollback, /rollback N, /rollback diff N or /rollback N <file>, where N is a checkpoint number.',
      ),
    );
  }
  const to = { number: Number(digits) };
  if (diff) return openDiff(session, { kind: 'between', from: to });
  if (!file) return requestRewind(session, { kind: 'rewind', to, mode: 'both' });
  return requestRewind(session, {
    kind: 'files',
    to,
    paths: [resolveFile(session, file.replace(/^(["'])(.*)\1$/, '$2'))],
  });
}

/** In a workspace of several folders, a path may start with its folder's name, as the panel shows it. */
function resolveFile({ workspace: { roots } }: Session, file: string): string {
  const named =
    roots.length > 1 ? roots.find((root) => file.startsWith(`${path.basename(root)}/`)) : undefined;
  return withRealParent(path.resolve(named ? path.dirname(named) : roots[0], file));
}

async function exportTo({ session, args }: Invocation): Promise<string | void> {
  const { workspace } = session;
  if (!args && !workspace.host.editor) throw new UserError(t('Name the file: /export <file>'));
  const suggested = `${session.title.replaceAll(/[^\p{L}\p{N}]+/gu, '-').slice(0, 40) || 'session'}.mulligan`;
  const file = args
    ? path.resolve(workspace.home.roots[0], args.endsWith('.mulligan') ? args : `${args}.mulligan`)
    : await workspace.host.editor?.pickExportFile(suggested);
  if (file === undefined) return;
  await exportSession(session, file);
  session.transcript.addAside({
    kind: 'notice',
    level: 'info',
    text: t('Exported to {0}, without what commands printed.', file),
  });
}

async function permissions({ session, args }: Invocation): Promise<string | void> {
  await session.workspace.reloadSettings();
  if (!args) return permissionsReport(session);
  const mode = PermissionMode.safeParse(args).data;
  if (!mode)
    throw new UserError(
      t('There is no mode "{0}". The modes are: {1}', args, PermissionMode.options.join(', ')),
    );
  session.configure({ mode });
}
