// Slash commands that come from skills, command files and MCP servers.
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import { expandMcpCommand, mcpCommands } from '../../tools/mcp-content.ts';
import { loadSkill } from '../customize/skills.ts';
import type { Message } from '../turn/prompt.ts';
import { sendMessage } from '../turn/turn.ts';
import type { Workspace } from '../workspace.ts';
import type { SlashCommand } from './commands.ts';

interface Listing {
  name: string;
  description: string;
  argumentHint?: string;
}

type Expand = (
  args: string,
  ...rest: Parameters<NonNullable<Message['expand']>>
) => ReturnType<NonNullable<Message['expand']>>;

function expanding({ name, description, argumentHint = '' }: Listing, expand: Expand): SlashCommand {
  return {
    name,
    description,
    hint: argumentHint,
    run: ({ session, args, draft }) =>
      sendMessage(session, {
        ...draft,
        async expand(scope, step) {
          const details = { command_name: name, command_args: args, prompt: draft.text };
          const { blocked } = await session.hooks.run('UserPromptExpansion', details, scope.signal, { step });
          if (blocked !== undefined) throw new UserError(t('A hook refused this message: {0}', blocked));
          return expand(args, scope, step);
        },
      }),
  };
}

export function skillCommands({ settings }: Workspace): SlashCommand[] {
  return settings.skills
    .filter((skill) => skill.userInvocable)
    .map((listed) =>
      expanding(listed, async (args, scope, step) => {
        // The user may have approved its rules and commands since it was listed.
        const skill =
          scope.session.workspace.settings.skills.find(({ name }) => name === listed.name) ?? listed;
        const text = await loadSkill(scope, skill, args, step);
        const agent = JSON.stringify({
          subagent_type: skill.fork?.agent,
          model: skill.model,
          run_in_background: skill.fork?.background,
        });
        return skill.fork
          ? `Hand the task below, word for word, to a subagent, with ${agent}. Then report its answer.\n\n${text}`
          : text;
      }),
    );
}

export function serverCommand(listing: Listing): SlashCommand {
  return expanding(listing, async (args, { session, signal }) => {
    const blocks = await expandMcpCommand(session.workspace.mcp, listing.name, args, signal);
    if (!blocks) throw new UserError(t('There is no command /{0}. /help lists them.', listing.name));
    return blocks;
  });
}

export function serverCommands({ mcp }: Workspace): SlashCommand[] {
  return mcpCommands(mcp).map(serverCommand);
}
