import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { killTree } from '../../platform/kill.ts';
import type { Shell } from '../../platform/shell.ts';
import { shellArguments, UNATTENDED } from './launch.ts';
import { BoundedOutput, LiveOutput } from './output.ts';

/** How long the rest of a command's processes get to follow its shell, or to obey a signal. */
const GRACE_MS = 1000;

export interface Launch {
  shell: Shell;
  command: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs?: number;
  onOutput?: (text: string) => void;
}

export interface Ending {
  exitCode: number;
  endedBy?: 'timeout' | 'stop';
  /** Where the shell was at the end, if it lived to say. */
  cwd?: string;
  /** Processes that it started are still running. */
  survivors: boolean;
}

/** Whether `promise` settles within the time. */
export function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    // On a busy host the timer may be due while the awaited event is already queued; let that run first.
    const timer = setTimeout(() => setImmediate(resolve, false), ms);
    const settled = () => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

/** A shell command and all the processes that it starts. */
export class Command {
  readonly output = new BoundedOutput();
  /** Settles soon after the shell exits, whatever it has left running. */
  readonly ended: Promise<Ending>;
  /** Settles when nothing is left to watch. */
  readonly closed: Promise<unknown>;
  readonly #child: ChildProcessByStdio<null, Readable, Readable>;
  #live: LiveOutput | undefined;
  #report = '';
  #endedBy: Ending['endedBy'];
  #stopping: Promise<boolean> | undefined;
  #isClosed = false;

  /** Rejects if the shell cannot be started. */
  static async start(launch: Launch): Promise<Command> {
    const child = spawn(launch.shell.program, shellArguments(launch.shell, launch.command), {
      cwd: launch.cwd,
      env: { ...launch.env, ...UNATTENDED, PWD: launch.cwd },
      stdio: ['ignore', 'pipe', 'pipe'],
      // A session of its own has no terminal to prompt on, and can be ended as a whole.
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    await once(child, 'spawn');
    return new Command(child, launch);
  }

  private constructor(child: ChildProcessByStdio<null, Readable, Readable>, { onOutput, timeoutMs }: Launch) {
    this.#child = child;
    this.#live = onOutput && new LiveOutput(onOutput);
    child.stdout.on('data', (chunk: Buffer) => {
      this.output.add(chunk);
      this.#live?.add(chunk);
    });
    child.stderr
      .setEncoding('utf8')
      .on('data', (text: string) => (this.#report = (this.#report + text).slice(-8192)));
    this.closed = once(child, 'close').then(() => (this.#isClosed = true));
    this.ended = this.#waitForEnd(timeoutMs);
  }

  /** Resolves to whether all of its processes have ended. */
  stop(reason: Ending['endedBy'] = 'stop'): Promise<boolean> {
    if (this.#child.exitCode === null && this.#child.signalCode === null) this.#endedBy ??= reason;
    return (this.#stopping ??= this.#kill());
  }

  async #kill(): Promise<boolean> {
    if (this.#isClosed || this.#child.pid === undefined) return true;
    await killTree(this.#child.pid, () => settlesWithin(this.closed, GRACE_MS));
    const allEnded = await settlesWithin(this.closed, GRACE_MS);
    this.#child.stdout.destroy();
    this.#child.stderr.destroy();
    return allEnded;
  }

  async #waitForEnd(timeoutMs: number | undefined): Promise<Ending> {
    const timer =
      timeoutMs === undefined ? undefined : setTimeout(() => void this.stop('timeout'), timeoutMs);
    await once(this.#child, 'exit');
    clearTimeout(timer);
    const closed = await settlesWithin(this.closed, GRACE_MS);
    const survivors = !(await (this.#stopping ?? closed));
    this.#live?.flush();
    this.#live = undefined;
    const { exitCode, signalCode } = this.#child;
    const cwd = this.#report.split('\0').slice(1).at(-1)?.replace(/\n$/, '');
    return {
      exitCode: exitCode ?? 128 + constants.signals[signalCode ?? 'SIGKILL'],
      endedBy: this.#endedBy,
      cwd: cwd && path.isAbsolute(cwd) ? path.resolve(cwd) : undefined,
      survivors,
    };
  }
}
