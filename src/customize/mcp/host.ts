import type { ElicitRequestFormParams, ElicitResult } from '@modelcontextprotocol/client';

/** VS Code's SecretStorage has this shape. */
export interface Secrets {
  get(key: string): PromiseLike<string | undefined>;
  store(key: string, value: string): PromiseLike<void>;
  delete(key: string): PromiseLike<void>;
}

/** A server's request for input from the user. The signal tells that the server no longer waits for it. */
export type Elicit = (form: ElicitRequestFormParams, withdrawn: AbortSignal) => Promise<ElicitResult>;

/** What MCP servers need from the app. */
export interface McpHost {
  roots: readonly string[];
  /** For child processes and variable expansion. It holds no API key. */
  environment(): Promise<NodeJS.ProcessEnv>;
  /** Without these two, nobody can sign in. */
  secrets?: Secrets;
  openBrowser?(url: string): PromiseLike<unknown>;
}
