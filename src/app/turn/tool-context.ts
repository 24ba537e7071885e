import { existsSync, statSync } from 'node:fs';
import type { ToolContext } from '../../tools/tool.ts';
import type { Session } from '../session/session.ts';
import type { ModelCalls } from './model-calls.ts';

/** A PermissionRequest hook may answer for the user. */
async function judgePlan(session: Session, plan: string, signal: AbortSignal): ReturnType<Session['ask']> {
  const request = { tool_name: 'ExitPlanMode', tool_input: { plan } };
  const { blocked, permission } = await session.hooks.run('PermissionRequest', request, signal);
  if (blocked !== undefined) return { kind: 'no', reason: blocked };
  return permission?.behavior === 'allow' ? { kind: 'yes' } : session.ask({ kind: 'plan', plan }, signal);
}

/** What a tool is given. Until a call overrides them, it has no card to write to and no further access. */
export function toolContext(session: Session, models: ModelCalls, signal: AbortSignal): ToolContext {
  const { workspace, conversation } = session;
  const { todos, seen } = conversation.branch;
  // The folder that the last command was left in may be gone, or out of reach.
  const cwd =
    existsSync(session.cwd) && statSync(session.cwd).isDirectory() ? session.cwd : workspace.roots[0];
  return {
    roots: workspace.roots,
    state: { cwd, todos, seen },
    signal,
    buffers: workspace.host.editor?.buffers,
    environment: () => workspace.environment(),
    mayRead: (path) => session.rights.policy.mayRead(path),
    requestAccess: () => Promise.resolve(false),
    onOutput: () => undefined,
    askSmallModel: (prompt) => models.askSmallModel(prompt),
    async askUser(questions) {
      const reply = await session.ask({ kind: 'questions', questions }, signal);
      return reply?.kind === 'answers' ? reply.answers : undefined;
    },
    enterPlanMode: () => session.configure({ mode: 'plan' }),
    async proposePlan(plan) {
      const reply = await judgePlan(session, plan, signal);
      if (reply?.kind !== 'yes')
        return { approved: false, feedback: reply?.kind === 'no' ? reply.reason : undefined };
      if (reply.always || session.rights.mode === 'plan')
        session.configure({ mode: reply.always ? 'acceptEdits' : 'default' });
      return { approved: true };
    },
  };
}
