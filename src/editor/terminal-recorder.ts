// VS Code gives a command's output only to whoever reads it as it runs, so each terminal's last one is kept in memory.
import { stripVTControlCharacters } from 'node:util';
import * as vscode from 'vscode';

const KEPT_CHARACTERS = 20_000;

interface Run {
  execution: vscode.TerminalShellExecution;
  output: string;
  cut: boolean;
  ending?: string;
}

export class TerminalRecorder implements vscode.Disposable {
  readonly #lastRuns = new WeakMap<vscode.Terminal, Run>();
  readonly #listeners = vscode.Disposable.from(
    vscode.window.onDidStartTerminalShellExecution((event) => this.#record(event)),
    vscode.window.onDidEndTerminalShellExecution(({ terminal, execution, exitCode }) => {
      const run = this.#lastRuns.get(terminal);
      if (run?.execution === execution) run.ending = `Exit code: ${exitCode ?? 'unknown'}`;
    }),
  );

  /** The active terminal's last command and the end of its output, for the model. */
  lastCommand(): string | undefined {
    const terminal = vscode.window.activeTerminal;
    const run = terminal && this.#lastRuns.get(terminal);
    if (!run) return undefined;
    const output = stripVTControlCharacters(run.output).replaceAll('\r\n', '\n').trim();
    return [
      `$ ${run.execution.commandLine.value}`,
      run.cut ? `[earlier output left out]\n${output}` : output,
      run.ending ?? 'Still running.',
    ].join('\n');
  }

  async #record({ terminal, execution }: vscode.TerminalShellExecutionStartEvent): Promise<void> {
    const run: Run = { execution, output: '', cut: false };
    this.#lastRuns.set(terminal, run);
    for await (const data of execution.read()) {
      const output = run.output + data;
      run.cut ||= output.length > KEPT_CHARACTERS;
      run.output = output.slice(-KEPT_CHARACTERS);
    }
  }

  dispose(): void {
    this.#listeners.dispose();
  }
}
