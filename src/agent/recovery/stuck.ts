// Notices a turn that goes nowhere, from its recent attempts alone.
import { basename } from 'node:path';
import { t } from '@vscode/l10n';
import type { Point } from '../../protocol/timeline.ts';
import { actionOf, type Attempt } from './attempt.ts';
import { stepsOf } from './command-line.ts';
import { evidenceOf, failedAlike, isFailure, isRegression } from './failure.ts';
import { REPLAY_CAPACITY } from './replay-buffer.ts';
import { callSignature } from './signature.ts';
import { runsLike, testRunOf, trendBetween } from './test-runs.ts';

const WARN_AT = 3;
const STOP_AT = 5;
const MAX_TRIED = 8;

export interface Stuck {
  kind: 'repeating' | 'flipping' | 'worsening';
  occurrences: number;
  /** `warn`: tell the model, and go on. `stop`: end the turn. */
  action: 'warn' | 'stop';
  forModel: string;
  /** Plain text: where it is stuck, what was tried, and the proposal. */
  forUser: string;
  proposal: Point;
}

interface Pattern extends Pick<Stuck, 'kind' | 'occurrences' | 'proposal' | 'forModel' | 'forUser'> {
  /** The checkpoint of the first attempt that is part of it. */
  since: number;
}

const WAITS = /^(?:sleep|wait|watch|until|while|Start-Sleep)\b/;
const ASKS_FOR_STATUS =
  /^(?:gh (?:pr checks|run (?:view|watch))|kubectl (?:wait|rollout status)|pg_isready)\b/;

function waits(attempt: Attempt): boolean {
  return attempt.tool === 'TaskOutput' || stepsOf(attempt).some(({ call }) => WAITS.test(call));
}

/** A command that is run again until something outside is ready. */
function isPolling(last: Attempt, attempts: readonly Attempt[], since: number): boolean {
  if (last.exitCode === undefined || testRunOf(last)) return false;
  if (stepsOf(last).some(({ call }) => ASKS_FOR_STATUS.test(call))) return true;
  const refused = /refused|couldn't connect|failed to connect|not ready|pending/i.test(last.output);
  return attempts.some(
    (attempt) =>
      (attempt.checkpoint >= since && waits(attempt)) || (refused && attempt.status === 'background'),
  );
}

function repeating(last: Attempt, attempts: readonly Attempt[]): Pattern | undefined {
  if (!isFailure(last)) return undefined;
  const repeats: Attempt[] = [];
  for (const attempt of attempts.toReversed()) {
    // What the failing call itself writes, such as its log, is no progress.
    if (failedAlike(attempt, last)) repeats.push(attempt);
    else if (attempt.changed || callSignature(attempt) === callSignature(last)) break;
    // A change with no write of its own came from outside, before the call.
    if (attempt.changed && attempt.writes.length === 0) break;
  }
  const since = (repeats.at(-1) ?? last).checkpoint;
  if (isPolling(last, attempts, since)) return undefined;
  const run = testRunOf(last);
  const green = run && runsLike(run, attempts).findLast(({ passed }) => passed);
  const [action, count] = [actionOf(last), repeats.length];
  return {
    kind: 'repeating',
    occurrences: count,
    since: green ? green.attempt.checkpoint + 1 : since,
    proposal: green ? { number: green.attempt.checkpoint } : { number: since, before: true },
    forModel: `${action} has failed the same way ${count} times, and nothing changed in between.`,
    forUser: t('{0} failed the same way {1} times: {2}', action, count, evidenceOf(last)),
  };
}

/** Counts the writes in a row that took a file back to earlier contents. New contents, or passing tests, start afresh. */
function flipping(path: string, attempts: readonly Attempt[]): Pattern {
  const leftAt = new Map<string | undefined, number>();
  let count = 0;
  let since = Infinity;
  for (const attempt of attempts) {
    const write = attempt.writes.find((candidate) => candidate.path === path);
    if (write && write.before !== write.after) {
      if (!leftAt.has(write.before)) leftAt.set(write.before, attempt.checkpoint);
      const earlier = leftAt.get(write.after);
      [count, since] = earlier === undefined ? [0, Infinity] : [count + 1, Math.min(since, earlier)];
    }
    if (testRunOf(attempt)?.passed) [count, since] = [0, Infinity];
  }
  return {
    kind: 'flipping',
    occurrences: count,
    since,
    proposal: { number: since, before: true },
    forModel: `${path} has gone back to earlier contents ${count} times in a row.`,
    forUser: t('{0} went back to earlier contents {1} times.', basename(path), count),
  };
}

/** Counts the rounds that broke more tests, since the run that last passed or improved. */
function worsening(last: Attempt, attempts: readonly Attempt[]): Pattern | undefined {
  const run = testRunOf(last);
  if (!run || !isRegression(attempts)) return undefined;
  const runs = runsLike(run, attempts).filter(({ report }) => report?.broken === false);
  let count = 0;
  let best = run;
  for (const [index, now] of [...runs.entries()].toReversed()) {
    const before = runs[index - 1];
    if (!before || now.passed || trendBetween(before, now) === 'fewer') break;
    if (!isRegression(attempts.slice(0, attempts.indexOf(now.attempt) + 1))) continue;
    count++;
    best = before;
  }
  const [from = 0, to = 0] = [best.report?.failures, run.report?.failures];
  return {
    kind: 'worsening',
    occurrences: count,
    since: best.attempt.checkpoint + 1,
    proposal: { number: best.attempt.checkpoint },
    forModel: `The tests have got worse in ${count} rounds, from ${from} failing to ${to}.`,
    forUser: t('The tests got worse in {0} rounds, from {1} failing to {2}.', count, from, to),
  };
}

function whatWasTried(attempts: readonly Attempt[]): string[] {
  const steps = new Map<string, number[]>();
  for (const attempt of attempts.filter((each) => each.changed || isFailure(each))) {
    steps.set(actionOf(attempt), [...(steps.get(actionOf(attempt)) ?? []), attempt.checkpoint]);
  }
  return [...steps].slice(-MAX_TRIED).map(([action, numbers]) => `• ${action} (#${numbers.join(', #')})`);
}

/** Whether the last attempt shows the turn to be stuck. `turn` holds the attempts since the user last spoke. */
export function detectStuck(turn: readonly Attempt[]): Stuck | undefined {
  const attempts = turn.slice(-REPLAY_CAPACITY);
  const last = attempts.at(-1);
  if (!last) return undefined;
  // A command that rewrites many files, or a test run's own output, is not an idea tried again.
  const written = last.writes.length > 20 || testRunOf(last) ? [] : last.writes;
  const [worst] = [
    repeating(last, attempts),
    worsening(last, attempts),
    ...written.map(({ path }) => flipping(path, attempts)),
  ]
    .filter((pattern) => pattern !== undefined)
    .toSorted((a, b) => b.occurrences - a.occurrences);
  if (!worst || worst.occurrences < WARN_AT) return undefined;

  const { since, ...pattern } = worst;
  const { number, before } = pattern.proposal;
  const place = `${before ? 'just before ' : ''}checkpoint ${number}`;
  const stops = pattern.occurrences >= STOP_AT;
  const advice = stops
    ? `The turn was stopped for that, and the user was offered a rewind to ${place}. Do not go on the same way.`
    : `Change your approach: work out why this fails before you try again, or ask the user. If your changes are the trouble, propose a rewind to ${place}. The turn will be stopped if this reaches ${STOP_AT}.`;
  const forUser = [
    t('Mulligan is stuck. {0}', pattern.forUser),
    t('It tried:'),
    ...whatWasTried(attempts.filter(({ checkpoint }) => checkpoint >= since)),
    before
      ? t('It proposes a rewind to just before checkpoint {0}.', number)
      : t('It proposes a rewind to checkpoint {0}.', number),
  ];
  return {
    ...pattern,
    action: stops ? 'stop' : 'warn',
    forModel: `${pattern.forModel} ${advice}`,
    forUser: forUser.join('\n'),
  };
}
