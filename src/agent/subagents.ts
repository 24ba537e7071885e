// The kinds of subagent, and the limits that keep one from being wider than its parent.
import type { AgentDefinition } from '../customize/agents.ts';
import { prefixOf } from '../customize/mcp/names.ts';
import { KNOWN_MODELS, parseModelId } from '../model/catalog.ts';
import type { PermissionMode } from '../protocol/interaction.ts';
import { AGENT_TOOL, GENERAL_AGENT } from '../tools/agent.ts';

export const MAX_DEPTH = 3;
export const MAX_RUNNING = 8;

export interface AgentKind
  extends
    Pick<AgentDefinition, 'name' | 'description'>,
    Partial<Omit<AgentDefinition, 'name' | 'description'>> {
  /** Any call that could write is refused. */
  readOnly?: boolean;
  /** It starts from its parent's conversation, and so from its cached prefix. */
  forks?: boolean;
}

export const SUBAGENT_BRIEF = `You are a subagent: another agent gave you the task, and your last message is what it gets back. You cannot ask the user, so make reasonable choices and name them. Other agents may be working in the same files; change only what the task needs. End with a short, complete report: what you found or changed, with paths, how you checked it, and what remains.`;

export const EXPLORE: AgentKind = {
  name: 'Explore',
  description:
    'Searches and reads the project, and changes nothing. For questions that take several rounds of looking.',
  tools: ['Read', 'Glob', 'Grep', 'Bash', 'WebFetch', 'WebSearch', 'Recall'],
  readOnly: true,
};

const BUILT_IN: AgentKind[] = [
  {
    name: GENERAL_AGENT,
    description: 'Has all your tools. For a self-contained piece of work of several steps.',
  },
  EXPLORE,
  {
    name: 'fork',
    description: 'Like general-purpose, but starts with this whole conversation, so the prompt can be short.',
    forks: true,
  },
];

/** A definition may take a built-in name. */
export function agentKinds(defined: readonly AgentDefinition[]): AgentKind[] {
  return [...new Map<string, AgentKind>([...BUILT_IN, ...defined].map((kind) => [kind.name, kind])).values()];
}

/** These speak to the user about the session as a whole. */
const MAIN_AGENT_ONLY = [
  'AskUserQuestion',
  'EnterPlanMode',
  'ExitPlanMode',
  'ListCheckpoints',
  'NameCheckpoint',
  'ProposeRewind',
];

function names(entry: string, tool: string): boolean {
  const name = entry === 'Task' ? AGENT_TOOL : entry.replace(/__\*$/, '');
  return name === tool || (name.startsWith('mcp__') && tool.startsWith(`${name}__`));
}

/** An entry such as `Bash(rm *)` restricts some calls only, and is left to the permission rules. */
export function kindAllows(
  { tools, disallowedTools = [], mcpServers = [] }: AgentKind,
  tool: string,
): boolean {
  if (MAIN_AGENT_ONLY.includes(tool) || disallowedTools.some((entry) => names(entry, tool))) return false;
  const prefixes = mcpServers.map((server) => prefixOf(typeof server === 'string' ? server : server.name));
  if (prefixes.some((prefix) => tool.startsWith(prefix) || /^(List|Call)McpTools?$/.test(tool))) return true;
  return tools?.some((entry) => names(entry.replace(/\(.*/s, ''), tool)) ?? true;
}

const NARROWEST_FIRST: PermissionMode[] = [
  'plan',
  'dontAsk',
  'default',
  'acceptEdits',
  'auto',
  'bypassPermissions',
];

export function narrowerMode(parent: PermissionMode, wanted = parent): PermissionMode {
  return NARROWEST_FIRST.find((mode) => mode === parent || mode === wanted) ?? parent;
}

/** A line's name, such as `opus`, stands for its newest model. */
export function modelNamed(name: string | undefined): string | undefined {
  if (name === undefined || name === 'inherit') return undefined;
  return KNOWN_MODELS.find((id) => parseModelId(id)?.line === name) ?? name;
}
