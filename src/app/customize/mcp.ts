import type { ElicitResult } from '@modelcontextprotocol/client';
import { t } from '@vscode/l10n';
import type { HookEvent } from '../../customize/hooks/events.ts';
import type { Outcome } from '../../customize/hooks/outcome.ts';
import type { McpStatus } from '../../customize/mcp/server.ts';
import { messageOf, UserError } from '../../platform/errors.ts';
import type { Attachment } from '../../protocol/chat.ts';
import { askForm } from '../../tools/mcp-form.ts';
import type { ElicitationHook } from '../../tools/mcp.ts';
import type { Session } from '../session/session.ts';
import { plain } from '../slash/reports.ts';
import { offerProjectSettings } from '../turn/approvals.ts';
import type { TurnScope } from '../turn/scope.ts';
import { toolContext } from '../turn/tool-context.ts';
import type { Workspace } from '../workspace.ts';

const RESOURCES_SUGGESTED = 5;
const PATIENCE_MS = 3000;

/** Puts a server's request for input to the user. Hooks may answer it instead, or change the answer. */
export function elicitationHook({ session, models, signal: turn }: TurnScope): ElicitationHook {
  const answerOf = ({ blocked, elicitation }: Outcome) =>
    (blocked === undefined ? elicitation : { action: 'decline' }) as ElicitResult | undefined;
  return async (mcp_server_name, form, withdrawn) => {
    const signal = AbortSignal.any([turn, withdrawn]);
    const fromHooks = async (event: HookEvent, details: object) =>
      answerOf(await session.hooks.runWithinStep(event, { mcp_server_name, ...details }, signal));
    const result =
      (await fromHooks('Elicitation', { message: form.message, requested_schema: form.requestedSchema })) ??
      (await askForm(mcp_server_name, form, toolContext(session, models, signal).askUser));
    return (await fromHooks('ElicitationResult', result)) ?? result;
  };
}

export function suggestResources({ mcp }: Workspace, query: string): Attachment[] {
  const wanted = query.toLowerCase();
  const all = mcp.all.flatMap(({ config: { name: server }, resources }) =>
    resources.map(({ uri }) => ({ kind: 'resource' as const, label: `${server}:${uri}`, server, uri })),
  );
  return wanted
    ? all.filter(({ label }) => label.toLowerCase().includes(wanted)).slice(0, RESOURCES_SUGGESTED)
    : [];
}

function stateText(state: McpStatus['state']): string {
  const texts = {
    connecting: t('connecting'),
    connected: t('connected'),
    needsSignIn: t('needs a sign-in'),
    failed: t('failed'),
    barred: t('barred by a policy'),
    awaitingApproval: t('waits for your approval'),
  };
  return texts[state];
}

/** Asks about the project's servers that wait for approval, also if the user has put that off. */
async function offerServers(session: Session): Promise<void> {
  const { workspace } = session;
  await workspace.reloadSettings();
  if (workspace.settings.heldMcpServers.length === 0) return;
  workspace.declinedSettings = undefined;
  await offerProjectSettings(session, session.closed);
}

/** `/mcp`, and `/mcp reconnect|login|logout <server>`. */
export async function mcpCommand(session: Session, args: string): Promise<string> {
  const { workspace, transcript } = session;
  await offerServers(session);
  workspace.startServers();
  if (!args) {
    await workspace.mcp.settled(PATIENCE_MS);
    return statusReport(workspace.mcp.status());
  }
  const [, action, name] = /^(reconnect|login|logout)\s+(.+)$/.exec(args) ?? [];
  if (!name)
    throw new UserError(t('Use /mcp, or /mcp reconnect, login or logout with the name of a server.'));
  const server = workspace.mcp.get(name);
  if (action !== 'reconnect') server.assertHasSignIn();
  const work =
    action === 'login' ? server.signIn() : action === 'logout' ? server.signOut() : server.connect();
  // A server may take a minute and a sign-in five, and the composer must not wait for either.
  work.then(
    () => transcript.addAside({ kind: 'report', text: describeServer(server.status) }),
    (error: unknown) => transcript.addAside({ kind: 'notice', level: 'error', text: messageOf(error) }),
  );
  return action === 'login'
    ? t('Sign in to {0} in your browser.', plain(name))
    : t('Connecting to {0} again…', plain(name));
}

function describeServer({ name, state, tools, prompts, resources, problem }: McpStatus): string {
  return [
    `**${plain(name)}**: ${stateText(state)}`,
    state === 'connected' && t('Tools: {0} · Prompts: {1} · Resources: {2}', tools, prompts, resources),
    problem && plain(problem),
  ]
    .filter(Boolean)
    .join('  \n');
}

function statusReport(servers: McpStatus[]): string {
  if (servers.length === 0) return t('No MCP server is configured. Add one to `.mcp.json`.');
  return [
    ...servers.map(describeServer),
    t('`/mcp reconnect <server>` connects again, and `/mcp login <server>` signs in.'),
  ].join('\n\n');
}
