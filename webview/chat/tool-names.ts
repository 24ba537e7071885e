import { t } from '@vscode/l10n';

interface ToolLook {
  glyph: string;
  name: string;
  /** The call's label is a file's path. */
  onFile?: boolean;
}

const TOOLS: Record<string, ToolLook> = {
  Read: { glyph: 'file', name: t('Read'), onFile: true },
  Write: { glyph: 'new-file', name: t('Write'), onFile: true },
  Edit: { glyph: 'edit', name: t('Edit'), onFile: true },
  NotebookEdit: { glyph: 'notebook', name: t('Edit'), onFile: true },
  Glob: { glyph: 'search', name: t('Find') },
  Grep: { glyph: 'search', name: t('Search') },
  Bash: { glyph: 'terminal', name: t('Run') },
  TaskOutput: { glyph: 'output', name: t('Check') },
  TaskStop: { glyph: 'stop-circle', name: t('Stop') },
  WebFetch: { glyph: 'globe', name: t('Fetch') },
  WebSearch: { glyph: 'globe', name: t('Search the web') },
  TodoWrite: { glyph: 'checklist', name: t('Tasks') },
  AskUserQuestion: { glyph: 'question', name: t('Ask') },
  EnterPlanMode: { glyph: 'checklist', name: t('Start') },
  ExitPlanMode: { glyph: 'checklist', name: t('Plan') },
  Agent: { glyph: 'hubot', name: t('Agent') },
  SendMessage: { glyph: 'comment', name: t('Message') },
  TaskCreate: { glyph: 'checklist', name: t('Add task') },
  TaskUpdate: { glyph: 'checklist', name: t('Task') },
  TaskList: { glyph: 'checklist', name: t('Tasks') },
  ReviewPlan: { glyph: 'checklist', name: t('Answer plan') },
  ShutdownTeammate: { glyph: 'stop-circle', name: t('Shut down') },
  Skill: { glyph: 'book', name: t('Skill') },
};

/** The icon and the word that stand before a call's label. */
export function toolLook(tool: string): ToolLook {
  return TOOLS[tool] ?? { glyph: 'tools', name: tool.replace(/^mcp__(.+?)__/, '$1: ') };
}

export function callTitle({ tool, label }: { tool: string; label: string }): string {
  return `${toolLook(tool).name} ${label}`.trim();
}
