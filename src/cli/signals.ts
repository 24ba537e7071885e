import { constants } from 'node:os';
import { UserError } from '../platform/errors.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export class Interrupted extends UserError {
  /** What a shell reports for a program that the signal has ended. */
  readonly exitCode: number;

  constructor(signal: NodeJS.Signals) {
    super('Stopped.');
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** Runs `work` to its end. A first signal calls `stop` and is returned; a second one ends the process. */
export async function despiteSignals(
  work: () => Promise<void>,
  stop?: () => void,
): Promise<Interrupted | undefined> {
  let interrupted: Interrupted | undefined;
  const release = () => SIGNALS.forEach((signal) => process.off(signal, onSignal));
  const onSignal = (signal: NodeJS.Signals) => {
    interrupted = new Interrupted(signal);
    release();
    stop?.();
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  await work().finally(release);
  return interrupted;
}
