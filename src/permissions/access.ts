/** What a tool call would reach. Rules and modes are judged against this. Paths are absolute. */
export type Access =
  /** Touches only the conversation: the task list, a question, a plan. */
  | { kind: 'none' }
  | { kind: 'read'; path: string }
  | { kind: 'edit'; path: string }
  | { kind: 'command'; command: string; cwd: string; shell: 'bash' | 'powershell' }
  | { kind: 'fetch'; url: string; privateAddress: boolean }
  /** Judged by the tool's name and, if there is one, a specifier such as a skill's name. */
  | { kind: 'named'; specifier?: string; readOnly: boolean };

export interface PermissionQuery {
  tool: string;
  input: Record<string, unknown>;
  access: Access;
}

export type Decision =
  | { behavior: 'allow' }
  /** `reason` is for the model. */
  | { behavior: 'deny'; reason: string }
  | {
      behavior: 'ask';
      /** Why the user is asked. */
      reason: string;
      /** The rules that "always" would save. Empty when no safe rule can be offered. */
      rules: string[];
      /** Effects that a rewind cannot take back, in the user's words. */
      irreversible: string[];
    };
