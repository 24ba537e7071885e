// Fallback: says what kind of failure a step was, and what could come next.
import { t } from '@vscode/l10n';
import { clipEnd } from '../../text/clip.ts';
import { actionOf, oncePerAttempt, type Attempt } from './attempt.ts';
import { stepsOf } from './command-line.ts';
import { callSignature, outcomeSignature } from './signature.ts';
import { testMarkOf, testRunOf, type TestMark } from './test-runs.ts';

type FailureType =
  | 'transient'
  | 'badParameters'
  | 'commandFailed'
  | 'testFailed'
  | 'permissionDenied'
  | 'missingContext'
  | 'wrongDirection';

type Option = 'retry' | 'changeParameters' | 'readMore' | 'narrowScope' | 'ask' | 'rewind' | 'stop';

interface Diagnosis {
  type: FailureType;
  nature: 'transient' | 'recoverable' | 'needsUser' | 'terminal';
  /** The most promising first. */
  options: Option[];
}

/** Plain data, fit to be logged. */
export interface FailureEvent extends Diagnosis {
  checkpoint: number;
  action: string;
  evidence: string;
  /** How often this call has failed this way, this time included. */
  occurrences: number;
  test?: TestMark;
}

const DIAGNOSES = {
  transient: { type: 'transient', nature: 'transient', options: ['retry', 'ask'] },
  badParameters: { type: 'badParameters', nature: 'recoverable', options: ['changeParameters'] },
  missingContext: {
    type: 'missingContext',
    nature: 'recoverable',
    options: ['readMore', 'changeParameters'],
  },
  denied: { type: 'permissionDenied', nature: 'needsUser', options: ['narrowScope', 'ask', 'stop'] },
  locked: { type: 'commandFailed', nature: 'needsUser', options: ['ask', 'stop'] },
  full: { type: 'commandFailed', nature: 'terminal', options: ['stop'] },
  timedOut: { type: 'commandFailed', nature: 'recoverable', options: ['narrowScope', 'changeParameters'] },
  command: { type: 'commandFailed', nature: 'recoverable', options: ['readMore', 'changeParameters'] },
  test: { type: 'testFailed', nature: 'recoverable', options: ['readMore', 'narrowScope'] },
  worse: { type: 'wrongDirection', nature: 'recoverable', options: ['rewind', 'readMore', 'ask'] },
} satisfies Record<string, Diagnosis>;

const CAUSES: [RegExp, Diagnosis][] = [
  [/No space left on device|ENOSPC|EDQUOT|quota exceeded|Read-only file system/i, DIAGNOSES.full],
  [
    /Permission denied|EACCES|Authentication failed|terminal prompts disabled|a password is required/i,
    DIAGNOSES.locked,
  ],
  [
    /ECONNRESET|ETIMEDOUT|EAI_AGAIN|Connection reset|Temporary failure in name|Service Unavailable|Too Many Requests|index\.lock/i,
    DIAGNOSES.transient,
  ],
  [/No such file or directory|ENOENT/, DIAGNOSES.missingContext],
];

/** For these, exit code 1 is an answer: no match, or a difference. */
const ANSWERS_WITH_ONE = /^(?:[ef]?grep|rg|git grep|pgrep|diff|cmp|test|\[\[?|which|command -v)(?= )/;
const TELLING_LINE = /error|fail|fatal|panic|exception|cannot|denied|not found|no such/i;
const MAX_EVIDENCE_CHARS = 300;
const MAX_TESTS_NAMED = 5;
const TEST_FILE =
  /(?:^|[/\\])(?:tests?|__tests__|specs?)[/\\]|[._-](?:test|spec)\.\w+$|(?:^|[/\\])test_[^/\\]*$/;

export const isFailure = oncePerAttempt((attempt) => {
  const run = testRunOf(attempt);
  if (run) return !run.passed;
  if (attempt.status !== 'failed') return attempt.status === 'denied';
  const steps = stepsOf(attempt).filter(({ call }) => !call.startsWith('cd '));
  const last = steps.at(-1);
  const answered =
    last && ANSWERS_WITH_ONE.test(last.call) && steps.slice(0, -1).every(({ masked }) => masked);
  return !(attempt.exitCode === 1 && answered);
});

export function failedAlike(a: Attempt, b: Attempt): boolean {
  if (!isFailure(a) || !isFailure(b)) return false;
  const [first, second] = [testRunOf(a), testRunOf(b)];
  if (first?.report?.failed.length && second?.report && !first.report.broken) {
    return first.key === second.key && first.report.failed.join('\n') === second.report.failed.join('\n');
  }
  return callSignature(a) === callSignature(b) && outcomeSignature(a) === outcomeSignature(b);
}

/**
 * Whether the last attempt is a test run in which the changes since the run before broke tests that passed.
 * New tests that fail, and code that does not compile yet, are ordinary steps on the way.
 */
export function isRegression(attempts: readonly Attempt[]): boolean {
  const last = attempts.at(-1);
  const run = last && testRunOf(last);
  if (!run?.report || run.report.broken) return false;
  const index = attempts.slice(0, -1).findLastIndex((attempt) => {
    const earlier = testRunOf(attempt);
    return earlier?.key === run.key && earlier.report?.broken === false;
  });
  const before = attempts[index] && testRunOf(attempts[index])?.report;
  if (!before || run.report.failures <= before.failures) return false;
  if (run.report.passes !== undefined && run.report.passes >= (before.passes ?? Infinity)) return false;
  const since = attempts.slice(index + 1);
  const written = since.flatMap(({ writes }) => writes.map(({ path }) => path.replace(run.attempt.cwd, '')));
  if (written.length === 0) return since.some(({ changed }) => changed);
  // With no count of passes, a round that wrote a test may only have added a failing one.
  const isTest = (path: string) => TEST_FILE.test(path);
  return run.report.passes === undefined ? !written.some(isTest) : !written.every(isTest);
}

export function evidenceOf(attempt: Attempt): string {
  const report = testRunOf(attempt)?.report;
  if (report?.failed.length && !report.broken) {
    const named = report.failed.slice(0, MAX_TESTS_NAMED).join('; ');
    return clipEnd(t('{0} failing: {1}', report.failures, named), MAX_EVIDENCE_CHARS);
  }
  const lines = attempt.output.split('\n').filter((line) => line.trim() !== '');
  const telling =
    attempt.tool === 'Bash'
      ? (lines.find((line) => TELLING_LINE.test(line)) ?? lines.slice(-2).join(' '))
      : lines[0];
  return clipEnd((telling ?? '').trim(), MAX_EVIDENCE_CHARS);
}

function diagnose(attempt: Attempt, attempts: readonly Attempt[]): Diagnosis {
  if (attempt.status === 'denied') return DIAGNOSES.denied;
  if (attempt.errorKind) return DIAGNOSES[attempt.errorKind];
  if (testRunOf(attempt)) return isRegression(attempts) ? DIAGNOSES.worse : DIAGNOSES.test;
  if (attempt.tool === 'Bash' && attempt.output.includes('[The command timed out')) return DIAGNOSES.timedOut;
  const ending = attempt.output.slice(-2000);
  return CAUSES.find(([pattern]) => pattern.test(ending))?.[1] ?? DIAGNOSES.command;
}

/** The failure of the last attempt, or nothing if it did not fail. A call that the user stopped did not. */
export function failureOf(attempts: readonly Attempt[]): FailureEvent | undefined {
  const last = attempts.at(-1);
  if (!last || !isFailure(last)) return undefined;
  return {
    ...diagnose(last, attempts),
    checkpoint: last.checkpoint,
    action: actionOf(last),
    evidence: evidenceOf(last),
    occurrences: attempts.filter((attempt) => failedAlike(attempt, last)).length,
    test: testMarkOf(attempts),
  };
}
