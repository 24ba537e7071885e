// /team and /worktree.
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import { planWhenStill } from '../rewind/rewinds.ts';
import type { Invocation } from '../slash/commands.ts';
import { table } from '../slash/reports.ts';
import { sendMessage } from '../turn/turn.ts';
import { mergeIntent } from './merge.ts';
import { Worktree } from './worktree.ts';

function firstWord(args: string): [string, string] {
  const [, word = '', rest = ''] = /^(\S*)\s*([^]*)$/.exec(args) ?? [];
  return [word, rest];
}

export async function teamCommand({ session, args, draft }: Invocation): Promise<string | void> {
  const { team } = session;
  const { state } = team;
  const [name, task] = firstWord(args);
  if (name === '' || name === 'off') {
    if (!state) throw new UserError(t('This session has no team. Start one with /team <name> [task].'));
    if (name === 'off') return team.end();
    if (state.members.size === 0) return t('The team has no teammates yet.');
    const rows = [...state.members.values()].map((member) => [
      member.name,
      member.agent,
      session.subagents.running.has(member.stepId)
        ? t('working')
        : member.awaitsVerdict
          ? t('waits for approval')
          : t('idle'),
      state.unread(member.name).size,
    ]);
    return table([t('Teammate'), t('Agent'), t('State'), t('Unread')], rows);
  }
  if (!/^[\p{L}\p{N}_-]{1,40}$/u.test(name))
    throw new UserError(t("A team's name is one word of at most 40 letters and digits: /team <name> [task]"));
  team.start(name);
  if (task) await sendMessage(session, { ...draft, expand: () => task });
}

export async function worktreeCommand({
  session,
  sessions,
  args,
  draft,
}: Invocation): Promise<string | void> {
  const [action, rest] = firstWord(args);
  const here = session.workspace.worktree;
  const all = Worktree.all(sessions.workspace);
  const chosen = () => {
    const own = all.filter(({ sessionId }) => sessionId === session.id);
    const [only, another] = own.length > 0 ? own : all;
    const found = rest ? all.find(({ name }) => name === rest) : (here ?? (another ? undefined : only));
    if (found?.exists) return found;
    if (all.length === 0) throw new UserError(t('There are no worktrees.'));
    throw new UserError(t('Name one of these worktrees: {0}', all.map(({ name }) => name).join(', ')));
  };

  // A task may begin with any word, as in "remove the dead code".
  switch (/\s/.test(rest) ? '' : action) {
    case 'list':
      if (all.length === 0) return t('There are no worktrees.');
      return table(
        [t('Worktree'), t('Folder')],
        all.map(({ name, root }) => [name, root]),
      );
    case 'merge': {
      const worktree = chosen();
      sessions.requireStill(worktree);
      const intent = await mergeIntent(worktree);
      const target = await sessions.leaveWorktree();
      return (await planWhenStill(target, () => intent(target))).show();
    }
    case 'leave': {
      if (!here) throw new UserError(t('This session is not in a worktree.'));
      await session.stop();
      await session.stopBackground();
      const origin = here.sessionId;
      const isKept = here.exists && !(await here.removeIfMerged(session));
      const text = isKept
        ? here.keptText
        : t('The worktree {0} held nothing new, and was removed.', here.name);
      return (await sessions.leaveWorktree(origin)).transcript.addAside({
        kind: 'notice',
        level: 'info',
        text,
      });
    }
    case 'remove': {
      const worktree = chosen();
      sessions.requireStill(worktree);
      if (!(await worktree.removeIfMerged(session))) throw new UserError(worktree.keptText);
      return t('The worktree {0} was removed.', worktree.name);
    }
    default: {
      if (here)
        throw new UserError(t('This session is in a worktree. Use /worktree merge or /worktree leave.'));
      const worktree = await session.run((signal) => Worktree.create(session, args, signal));
      const inside = sessions.create(worktree);
      if (args) await sendMessage(inside, { ...draft, expand: () => args });
    }
  }
}
