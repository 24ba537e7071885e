import { randomBytes } from 'node:crypto';
import { ToolError } from '../tool.ts';
import type { Command } from './command.ts';

const MAX_RUNNING = 16;
const MAX_FINISHED_KEPT = 32;

interface Task {
  command: Command;
  line: string;
}

/** One session's commands that outlive their tool call. */
export class Tasks {
  readonly #running = new Map<string, Task>();
  readonly #finished = new Map<string, Task>();

  checkRoom(): void {
    if (this.#running.size < MAX_RUNNING) return;
    throw new ToolError(
      'badParameters',
      `Too many commands are running. End one with TaskStop. ${this.#listing()}`,
    );
  }

  /** Ids are random, so that one from before a restart never names another command. */
  add(command: Command, line: string): string {
    const id = `task-${randomBytes(3).toString('hex')}`;
    this.#running.set(id, { command, line });
    void command.closed.then(() => {
      this.#running.delete(id);
      this.#finished.set(id, { command, line });
      for (const old of [...this.#finished.keys()].slice(0, -MAX_FINISHED_KEPT)) this.#finished.delete(old);
    });
    return id;
  }

  get(id: string): { command: Command; running: boolean } {
    const task = this.#running.get(id) ?? this.#finished.get(id);
    if (task) return { command: task.command, running: this.#running.has(id) };
    throw new ToolError(
      'badParameters',
      `There is no task ${id}; tasks end when a session closes. ${this.#listing()}`,
    );
  }

  async stop(id: string): Promise<void> {
    await this.#running.get(id)?.command.stop();
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((id) => this.stop(id)));
  }

  #listing(): string {
    const lines = [...this.#running].map(([id, { line }]) => `${id}: ${line}`);
    return lines.length > 0 ? `Running now:\n${lines.join('\n')}` : 'None is running now.';
  }
}
