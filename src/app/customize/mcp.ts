import type { ElicitResult } from '@modelcontextprotocol/client';
import { t } from '@vscode/l10n';
import type { Outcome } from '../../customize/hooks/outcome.ts';
import type { McpStatus } from '../../customize/mcp/servers.ts';
import { UserError } from '../../platform/errors.ts';
import type { Attachment } from '../../protocol/chat.ts';
import type { ElicitationHook } from '../../tools/mcp.ts';
import type { Session } from '../session/session.ts';
import { plain } from '../slash/reports.ts';
import { offerProjectSettings } from '../turn/approvals.ts';
import type { TurnScope } from '../turn/scope.ts';
import type { Workspace } from '../workspace.ts';

const RESOURCES_SUGGESTED = 5;
const PATIENCE_MS = 3000;

/** Lets hooks answer a server's request for input, or change the user's answer. */
export function elicitationHook({ session, signal }: TurnScope): ElicitationHook {
  const answerOf = ({ blocked, elicitation }: Outcome) =>
    (blocked === undefined ? elicitation : { action: 'decline' }) as ElicitResult | undefined;
  return async (mcp_server_name, { message, requestedSchema }, ask) => {
    const asked = { mcp_server_name, message, requested_schema: requestedSchema };
    const result = answerOf(await session.hooks.runWithinStep('Elicitation', asked, signal)) ?? (await ask());
    return (
      answerOf(
        await session.hooks.runWithinStep('ElicitationResult', { mcp_server_name, ...result }, signal),
      ) ?? result
    );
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
    awaitingApproval: t('waits for your approval'),
  };
  return texts[state];
}

/** Asks about the project's servers that wait for approval, also if the user has put that off. */
export async function offerServers(session: Session): Promise<void> {
  const { workspace } = session;
  await workspace.reloadSettings();
  if (workspace.settings.heldMcpServers.length === 0) return;
  workspace.declinedSettings = undefined;
  await offerProjectSettings(session, session.closed);
}

/** `/mcp`, and `/mcp reconnect|login|logout <server>`. */
export async function mcpCommand(workspace: Workspace, args: string): Promise<string> {
  await workspace.reloadSettings();
  workspace.startServers();
  if (args) {
    const [, action, name] = /^(reconnect|login|logout)\s+(.+)$/.exec(args) ?? [];
    if (!name)
      throw new UserError(t('Use /mcp, or /mcp reconnect, login or logout with the name of a server.'));
    const server = workspace.mcp.get(name);
    await (action === 'login' ? server.signIn() : action === 'logout' ? server.signOut() : server.connect());
  }
  await workspace.mcp.settled(PATIENCE_MS);
  const servers = workspace.mcp.status();
  if (servers.length === 0) return t('No MCP server is configured. Add one to `.mcp.json`.');
  const entries = servers.map(({ name, state, tools, prompts, resources, problem }) =>
    [
      `**${plain(name)}**: ${stateText(state)}`,
      state === 'connected' && t('{0} tools, {1} prompts, {2} resources', tools, prompts, resources),
      problem && plain(problem),
    ]
      .filter(Boolean)
      .join('  \n'),
  );
  return [
    ...entries,
    t('`/mcp reconnect <server>` connects again, and `/mcp login <server>` signs in.'),
  ].join('\n\n');
}
