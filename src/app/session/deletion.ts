// Deletes a session, and what only it used. A fork or an import shares subagents, worktrees and imported files with it.
import { listSessions, type Uses } from '../../session/catalog.ts';
import type { SessionLog } from '../../session/session-log.ts';
import { agentLog } from '../agents/subagents.ts';
import { Worktree } from '../agents/worktree.ts';
import type { Sessions } from './sessions.ts';

/** The session must be closed. */
export async function deleteSession(sessions: Sessions, log: SessionLog): Promise<void> {
  const { workspace } = sessions;
  const all = await listSessions(workspace.directory);
  const others = all.filter(({ id }) => id !== log.id);
  const own = all.find(({ id }) => id === log.id)?.uses;
  // A log that cannot be read may use anything.
  const usersOf = (kind: keyof Uses, name: string) =>
    others.filter(({ uses }) => uses?.[kind].includes(name) ?? true).map(({ id }) => id);
  const onlyOwn = (kind: keyof Uses) => own?.[kind].filter((name) => usersOf(kind, name).length === 0) ?? [];

  const agents = onlyOwn('agents').flatMap((stepId) => agentAndItsOwn(workspace.directory, stepId));
  const worktrees = [
    ...onlyOwn('worktrees'),
    ...agents.map(({ conversation }) => conversation.options.worktree),
  ];
  const inUse = new Set(others.flatMap(({ uses }) => uses?.worktrees ?? []));
  log.delete();
  for (const agent of agents) agent.delete();
  await removeWorktrees(sessions, (name) => worktrees.includes(name) && !inUse.has(name));
  if (!workspace.preferences['checkpoints.enabled']) return;
  const heirs = own?.imports.flatMap((importId) => usersOf('imports', importId));
  await workspace.withStore((store) => store.forget(log.id, heirs));
}

function agentAndItsOwn(directory: string, stepId: string): SessionLog[] {
  const log = agentLog(directory, stepId);
  const below = log.conversation.checkpoints.flatMap(({ entry }) =>
    entry.type === 'result' && entry.agent && entry.stepId?.startsWith(`${stepId}/`) ? entry.stepId : [],
  );
  return [log, ...below.flatMap((each) => agentAndItsOwn(directory, each))];
}

/** Those that hold work stay. */
async function removeWorktrees(sessions: Sessions, isUnused: (name: string) => boolean): Promise<void> {
  for (const worktree of Worktree.all(sessions.workspace).filter(({ name }) => isUnused(name))) {
    try {
      sessions.requireStill(worktree);
      await worktree.removeIfMerged(sessions.main);
    } catch (error) {
      sessions.workspace.report(error);
    }
  }
}
