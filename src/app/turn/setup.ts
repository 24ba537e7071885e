// The system prompt and tools are stored with the conversation and stay as they are. Later news is appended.
import type { ToolUnion } from '@anthropic-ai/sdk/resources/messages';
import { t } from '@vscode/l10n';
import { modeNotice } from '../../agent/prompt/modes.ts';
import { buildSystemPrompt, describeInstructions } from '../../agent/prompt/system.ts';
import { COORDINATOR_PROMPT, TEAMMATE_PROMPT } from '../../agent/prompt/team.ts';
import { type InstructionFile, instructionsFor, loadInstructions } from '../../customize/instructions.ts';
import { contentHash } from '../../platform/hash.ts';
import type { NewEntry, Told } from '../../session/records.ts';
import { AGENT_TOOL, describeAgents } from '../../tools/agent.ts';
import { toolDefinition, WEB_SEARCH } from '../../tools/index.ts';
import { mcpNotice } from '../../tools/mcp.ts';
import { describeSkills } from '../../tools/skill.ts';
import type { Tool } from '../../tools/tool.ts';
import { describeTeam, SEND_MESSAGE } from '../agents/team-tools.ts';
import { nameInTeam } from '../agents/team.ts';
import type { Session } from '../session/session.ts';
import { startupStep } from '../startup-step.ts';

type Setup = Extract<NewEntry, { type: 'setup' }>;

const today = () => new Date().toDateString();

function hashes(files: readonly InstructionFile[]): Told['instructions'] {
  return Object.fromEntries(files.map(({ path, text }) => [path, contentHash(text)]));
}

/** What a conversation that began now would be given. */
export interface Briefing {
  setup: Setup;
  instructions: InstructionFile[];
}

/** Lists that stand in tool descriptions, which cannot change under a conversation. */
function listsOf(session: Session): Record<string, string> {
  return {
    skills: session.rights.mayUse('Skill') ? describeSkills(session.workspace.settings.skills) : '',
    agents: session.rights.mayUse(AGENT_TOOL) ? describeAgents(session.subagents.kinds) : '',
  };
}

export function loadBriefing(session: Session, offered: readonly Tool[]): Promise<Briefing> {
  const { workspace, delegation, conversation } = session;
  const { roots, settings, preferences } = workspace;
  return startupStep(t('the system prompt'), async () => {
    const { files, problems } = await loadInstructions({ root: workspace.home.roots[0], settings });
    workspace.setInstructionProblems(problems);
    if (delegation?.kind.forks && conversation.branch.setup)
      return { setup: conversation.branch.setup, instructions: files };
    const system = buildSystemPrompt({
      override: delegation?.kind.prompt ? undefined : preferences['systemPrompt.override'],
      agent: delegation?.kind.prompt,
      custom: preferences['systemPrompt.custom'],
      role: nameInTeam(session) && (delegation ? TEAMMATE_PROMPT : COORDINATOR_PROMPT),
      append: preferences['systemPrompt.append'],
      roots,
      date: today(),
      instructions: files,
    });
    const tools: ToolUnion[] = offered.map(toolDefinition);
    if (session.rights.mayUse('WebSearch') && (await maySearchTheWeb(session))) tools.push(WEB_SEARCH);
    const lists = Object.fromEntries(
      Object.entries(listsOf(session)).map(([name, text]) => [name, contentHash(text)]),
    );
    const told = { date: today(), instructions: hashes(files), lists };
    return { setup: { type: 'setup', system, tools, roots: [...roots], told }, instructions: files };
  });
}

function describeWorktree({ workspace: { worktree, roots, home } }: Session): string {
  if (!worktree) return '';
  return `You work in a git worktree at ${roots[0]}, a copy of ${home.roots[0]} without the files that git ignores. Use the copy for every path, and change nothing in the original. The user brings your changes back, so there is no need to commit.`;
}

function toolNames(setup: Setup | undefined): string[] {
  return setup?.tools.flatMap((tool) => ('name' in tool ? [tool.name] : [])) ?? [];
}

/** The server runs searches without asking. Other servers may lack them, so there it takes an allow rule. */
async function maySearchTheWeb({ workspace }: Session): Promise<boolean> {
  const { preferences, policy, baseUrl } = workspace;
  if (!preferences.webSearch) return false;
  if (baseUrl) return policy.allowsUnasked('WebSearch');
  const query = { tool: 'WebSearch', input: {}, access: { kind: 'named', readOnly: true } } as const;
  return (await policy.decide(query, 'default')).behavior === 'allow';
}

/** Brings the model up to date, by a new setup where that loses nothing and by notices otherwise. */
export function brief(session: Session, { setup, instructions }: Briefing): void {
  const { conversation } = session;
  const { branch } = conversation;
  const stored = branch.setup;
  const differs = (pick: (each: Setup) => unknown) =>
    !stored || JSON.stringify(pick(stored)) !== JSON.stringify(pick(setup));
  const hasThinking = (branch.lastReply?.id ?? 0) > branch.thinkingAfter;
  // No notice can make up for these, so they are worth the earlier thinking.
  const mustChange = differs((each) => [
    each.roots,
    ...[WEB_SEARCH.name, 'CallMcpTool', SEND_MESSAGE].map((name) => toolNames(each).includes(name)),
  ]);
  if (mustChange || (!hasThinking && differs(({ system, tools }) => [system, tools])))
    conversation.append(setup);

  const lists = {
    ...listsOf(session),
    mcp: mcpNotice(session.mcp, toolNames(branch.setup)),
    team: describeTeam(session),
    worktree: describeWorktree(session),
  };
  for (const [name, text] of Object.entries(lists)) {
    if (text === '' || branch.told.lists?.[name] === contentHash(text)) continue;
    conversation.append({ type: 'notice', forModel: text, told: { lists: { [name]: contentHash(text) } } });
  }
  const { told } = branch;
  if (told.date !== today()) {
    conversation.append({ type: 'notice', forModel: `Today is ${today()}.`, told: { date: today() } });
  }
  if (session.rights.mode !== (told.mode ?? 'default')) {
    const next = session.rights.isPlanning
      ? 'send your plan for approval with ExitPlanMode'
      : 'report what you find';
    const forModel =
      session.delegation && session.rights.mode === 'plan'
        ? `Plan mode is on: change nothing, and ${next}.`
        : modeNotice(session.rights.mode);
    conversation.append({ type: 'notice', forModel, told: { mode: session.rights.mode } });
  }
  tellInstructions(
    session,
    instructions.filter(({ path, text }) => told.instructions?.[path] !== contentHash(text)),
  );
}

/** Instructions for the part of the project that these files are in. */
export async function briefOnFiles(session: Session, paths: readonly string[]): Promise<void> {
  const { conversation, workspace } = session;
  for (const path of paths) {
    const loaded = Object.keys(conversation.branch.told.instructions ?? {});
    const { files } = await instructionsFor(path, loaded, {
      root: workspace.roots[0],
      settings: workspace.settings,
    });
    tellInstructions(session, files);
  }
}

function tellInstructions({ conversation }: Session, files: readonly InstructionFile[]): void {
  if (files.length === 0) return;
  const forModel = `These instructions are new or have changed.\n\n${describeInstructions(files)}`;
  conversation.append({ type: 'notice', forModel, told: { instructions: hashes(files) } });
}
