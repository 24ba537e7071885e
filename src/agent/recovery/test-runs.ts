import type { TimelineNode } from '../../protocol/timeline.ts';
import { oncePerAttempt, type Attempt } from './attempt.ts';
import { stepsOf } from './command-line.ts';
import { outcomeSignature } from './signature.ts';
import { readTestOutput, type TestReport } from './test-output.ts';

export type TestMark = NonNullable<TimelineNode['test']>;

export interface TestRun {
  attempt: Attempt;
  /** Equal for runs of the same tests. */
  key: string;
  passed: boolean;
  /** Absent when only the exit code tells how it went. */
  report?: TestReport;
}

const TEST_COMMAND = new RegExp(
  [
    /(?:vitest|jest|mocha|ava|pytest|py\.test|unittest|tox|rspec|phpunit|ctest|bats)(?:\.[cm]?js)?(?= |$)/,
    /(?:npm|pnpm|yarn|bun|make|just|rake|turbo|nx|gradlew?|mvnw?) (?:-\S+ (?:[^-\s]\S* )?)*(?:run )?(?:tests?|t|vitest|jest)(?:[:_-]\S*)?(?= |$)/,
    /(?:go|cargo|deno|dotnet|swift|mix|flutter|dart|bazel|playwright|rails) (?:\+\S+ )?(?:test|nextest run)(?= |$)/,
    /(?:node|tsx) (?:\S+ )*--test(?= |$)/,
    /(?:(?:ba)?sh (?:\S*\/)?)?(?:run[_-]?)?tests?\.(?:sh|py)(?= |$)/,
  ]
    .map(({ source }) => `^${source}`)
    .join('|'),
);

/** These can print a runner's output without running a test. */
const ONLY_SHOWS =
  /^(?:cat|head|tail|grep|rg|sed|awk|less|tee|echo|printf|cd|ls|git|gh|curl|sleep|sort|wc|find|diff)(?= |$)/;
const RUNS_NO_TEST =
  / (?:--version|--help|--list(?:Tests)?|--collect-only|--co|--no-run)(?= |$)|^vitest list/;
const COULD_NOT_START = [126, 127];

/** The test run that an attempt was, if it was one and its result can be told. */
export const testRunOf = oncePerAttempt((attempt): TestRun | undefined => {
  const { exitCode, output, cwd } = attempt;
  if (exitCode === undefined || COULD_NOT_START.includes(exitCode)) return undefined;
  const steps = stepsOf(attempt);
  const candidates = steps.filter(({ call }) => !ONLY_SHOWS.test(call) && !RUNS_NO_TEST.test(call));
  if (candidates.length === 0) return undefined;
  const known = candidates.filter(({ call }) => TEST_COMMAND.test(call));
  const report = readTestOutput(output);
  if (!report && (known.length === 0 || known.some(({ masked }) => masked))) return undefined;
  if (exitCode === 0 && report?.failures === 0 && report.passes === 0) return undefined;

  // A directory entered in a subshell does not show in `cwd`.
  const places = steps.filter(({ text }) => /^\( ?cd /.test(text));
  const commands = [...places, ...(known.length > 0 ? known : candidates)].map(({ text }) => text);
  const passed = exitCode === 0 && !report?.failures;
  // A run can fail with no failing test, as for its coverage; then the counts say nothing about it.
  return {
    attempt,
    key: [cwd, ...commands].join('\n'),
    passed,
    report: passed || report?.failures ? report : undefined,
  };
});

export function trendBetween(before: TestRun, now: TestRun): TestMark['trend'] {
  if (before.passed) return now.passed ? undefined : 'more';
  if (now.passed) return 'fewer';
  const [old, fresh] = [before.report, now.report];
  if (!old || !fresh)
    return outcomeSignature(before.attempt) === outcomeSignature(now.attempt) ? 'same' : 'different';
  // Code that does not load counts as one failure but hides any number.
  if (old.broken !== fresh.broken) return fresh.broken ? 'more' : 'different';
  if (fresh.failures !== old.failures) return fresh.failures < old.failures ? 'fewer' : 'more';
  return fresh.failed.join('\n') === old.failed.join('\n') ? 'same' : 'different';
}

/** The runs of the same tests as `run`, oldest first. */
export function runsLike(run: TestRun, attempts: readonly Attempt[]): TestRun[] {
  return attempts.flatMap((attempt) => testRunOf(attempt) ?? []).filter(({ key }) => key === run.key);
}

/** How the last attempt's tests went, against their run before. Nothing if it was no test run. */
export function testMarkOf(attempts: readonly Attempt[]): TestMark | undefined {
  const last = attempts.at(-1);
  const run = last && testRunOf(last);
  if (!run) return undefined;
  const before = runsLike(run, attempts).at(-2);
  return { passed: run.passed, failures: run.report?.failures, trend: before && trendBetween(before, run) };
}
