interface EventTraits {
  /** The field of the input that a matcher is tested on. Without one, matchers are ignored. */
  matches?: string;
  /** Exit code 2 and `decision: "block"` count. What that means is up to the caller. */
  blocks?: boolean;
  /** To block is to demand more work, so a hook that merely fails never blocks. */
  continues?: boolean;
  /** Plain output is context for the model. */
  speaks?: boolean;
  /** In seconds, in place of the handler's default. */
  timeout?: number;
}

const TRAITS = {
  SessionStart: { matches: 'source', speaks: true },
  SessionEnd: { matches: 'reason', timeout: 1.5 },
  Setup: { matches: 'trigger' },
  UserPromptSubmit: { blocks: true, speaks: true, timeout: 30 },
  UserPromptExpansion: { matches: 'command_name', blocks: true, speaks: true },
  PreToolUse: { matches: 'tool_name', blocks: true },
  PostToolUse: { matches: 'tool_name', blocks: true },
  PostToolUseFailure: { matches: 'tool_name', blocks: true },
  PostToolBatch: { blocks: true },
  PermissionRequest: { matches: 'tool_name' },
  PermissionDenied: { matches: 'tool_name' },
  PreSkillShellCommand: { blocks: true },
  Stop: { blocks: true, continues: true },
  StopFailure: { matches: 'error' },
  Interrupt: {},
  SubagentStart: { matches: 'agent_type' },
  SubagentStop: { matches: 'agent_type', blocks: true, continues: true },
  TeammateIdle: { blocks: true, continues: true },
  TaskCreated: { blocks: true },
  TaskCompleted: { blocks: true },
  PreCompact: { matches: 'trigger', blocks: true },
  PostCompact: { matches: 'trigger' },
  PreModelSwitch: { blocks: true, timeout: 30 },
  PostModelSwitch: { timeout: 30 },
  ConfigChange: { matches: 'source', blocks: true },
  InstructionsLoaded: { matches: 'load_reason' },
  CwdChanged: {},
  DirectoryAdded: {},
  FileChanged: { matches: 'file_path' },
  Notification: { matches: 'notification_type' },
  MessageDisplay: { timeout: 10 },
  Elicitation: { matches: 'mcp_server_name', blocks: true },
  ElicitationResult: { matches: 'mcp_server_name', blocks: true },
  WorktreeCreate: { blocks: true },
  WorktreeRemove: { blocks: true },
  Checkpoint: { matches: 'kind' },
  PreRewind: { matches: 'mode', blocks: true },
  PostRewind: { matches: 'mode' },
} satisfies Record<string, EventTraits>;

export type HookEvent = keyof typeof TRAITS;
export const EVENTS: Record<HookEvent, EventTraits> = TRAITS;
export const isHookEvent = (name: string): name is HookEvent => Object.hasOwn(EVENTS, name);

/** A list of exact names, or else a regular expression. Throws if it is neither. */
export function compileMatcher(matcher = ''): (value: string) => boolean {
  if (matcher.trim() === '' || matcher === '*') return () => true;
  if (/^[\w ,|-]+$/.test(matcher)) {
    const names = matcher.split(/[,|]/).map((name) => name.trim());
    return (value) => names.includes(value) || (value === 'Agent' && names.includes('Task'));
  }
  const pattern = new RegExp(matcher);
  return (value) => pattern.test(value);
}
