// Reads what test runners print. Counts come from the summary, which survives when the middle of the output is cut.

export interface TestReport {
  failures: number;
  /** Absent where the runner does not say. */
  passes?: number;
  /** The names of the failures that the output shows. */
  failed: string[];
  /** Some code did not compile or load, so its tests are in neither count. */
  broken: boolean;
}

type Reader = (output: string) => TestReport | undefined;

/** The first group of each match. */
function captures(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), (match) => (match[1] ?? '').trim());
}

const sum = (numbers: string[]) => numbers.reduce((total, number) => total + Number(number), 0);

/** Adds up "2 failed" and the like over summary lines; a monorepo prints several. */
function tally(summaries: string[], word: string): number {
  return sum(captures(summaries.join('\n'), new RegExp(`(\\d+) ${word}`, 'g')));
}

const vitest: Reader = (output) => {
  const summaries = captures(output, /^(?:\S+ (?:\S+: )?)? +Tests {2}(\d+ \w.*|no tests)$/gm);
  if (summaries.length === 0) return undefined;
  const crashes = sum(captures(output, /⎯ Failed Suites (\d+) ⎯/g));
  return {
    failures: tally(summaries, 'failed') + crashes + sum(captures(output, /^ +Errors {2}(\d+) errors?$/gm)),
    passes: tally(summaries, 'passed'),
    failed: captures(output, /^ FAIL {2}(.+)$/gm).map((name) => name.replace(/ \[ .* \]$/, '')),
    broken: crashes > 0,
  };
};

const jest: Reader = (output) => {
  const summaries = captures(output, /^(?:\S+ (?:\S+: )?)?Tests: +(.*\d+ total)$/gm);
  if (summaries.length === 0) return undefined;
  const failed = new Set<string>();
  const crashed = new Set<string>();
  let file = '';
  for (const [, failedFile, name] of output.matchAll(/^ ?FAIL +(\S+)|^ {2}● (?!Console$)(.+)$/gm)) {
    if (failedFile) file = failedFile;
    else if (name === 'Test suite failed to run') crashed.add(file);
    else failed.add(`${file} › ${name}`);
  }
  return {
    failures: tally(summaries, 'failed') + crashed.size,
    passes: tally(summaries, 'passed'),
    failed: [...failed, ...crashed],
    broken: crashed.size > 0,
  };
};

const nodeTest: Reader = (output) => {
  const failures = captures(output, /^[#ℹ] fail (\d+)$/gm);
  // The spec reporter lists the failures after its summary, so the end of its output may hold only those.
  const asSpec = captures(output, /^test at .+\n✖ (.+) \([\d.]+ms\)$/gm);
  if (failures.length === 0) {
    return asSpec.length > 0 ? { failures: asSpec.length, failed: asSpec, broken: false } : undefined;
  }
  const asTap = [...output.matchAll(/^ *not ok \d+ - (.+)\n(?:.*\n){0,5}? *failureType: '(\w+)'/gm)]
    .filter(([, name, type]) => type !== 'subtestsFailed' && !name?.includes(' # '))
    .map(([, name = '']) => name);
  const failed = [...asTap, ...asSpec];
  return {
    failures: sum(failures) + sum(captures(output, /^[#ℹ] cancelled (\d+)$/gm)),
    passes: sum(captures(output, /^[#ℹ] pass (\d+)$/gm)),
    failed,
    // A file that cannot be loaded is reported as a test that has the file's name.
    broken: failed.some((name) => /^\S+\.[cm]?[jt]s$/.test(name)),
  };
};

const pytest: Reader = (output) => {
  const summaries = captures(
    output,
    /^(?:=+ )?((?:\d+ [a-z]+, )*\d+ [a-z]+) in \d+\.\d\ds(?: \([\d:]+\))?(?: =+)?$/gm,
  ).filter((summary) => /passed|failed|error/.test(summary));
  if (summaries.length === 0) return undefined;
  return {
    failures: tally(summaries, 'failed') + tally(summaries, 'error'),
    passes: tally(summaries, 'passed'),
    failed: captures(output, /^(?:FAILED|ERROR) (\S+\.py[^\s[]*(?:\[.*?\](?= - |$))?)/gm),
    broken: /ERROR collecting|errors? during collection/.test(output),
  };
};

const goTest: Reader = (output) => {
  if (!/^(?:ok {2}|FAIL)\t\S+/m.test(output)) return undefined;
  const names = captures(output, /^ *--- FAIL: (\S+)/gm);
  const parents = new Set(names.map((name) => name.slice(0, Math.max(0, name.lastIndexOf('/')))));
  const unbuilt = captures(output, /^FAIL\t(\S+) \[(?:build|setup) failed\]/gm);
  const failed = [...names.filter((name) => !parents.has(name)), ...unbuilt];
  return {
    // There is no summary: a package that fails, as by a panic, counts though no test is named.
    failures: Math.max(
      failed.length,
      captures(output, /^FAIL\t(\S+)/gm).length,
      Number(/^FAIL$/m.test(output)),
    ),
    failed,
    broken: unbuilt.length > 0,
  };
};

const cargoTest: Reader = (output) => {
  const summaries = captures(output, /^test result: (?:ok|FAILED)\. (.+)$/gm);
  const unbuilt = captures(output, /^error: could not compile `(.+)` \(.*test.*\)/gm);
  if (summaries.length === 0 && unbuilt.length === 0) return undefined;
  const listed = captures(output, /^failures:\n((?: {4}.+\n)+)/gm).flatMap((list) => list.split(/\n +/));
  return {
    failures: tally(summaries, 'failed') + new Set(unbuilt).size,
    passes: tally(summaries, 'passed'),
    failed: [...listed, ...unbuilt],
    broken: unbuilt.length > 0,
  };
};

const READERS = [vitest, jest, nodeTest, pytest, goTest, cargoTest];

/** What the runners in this output report together, or nothing if no known runner wrote it. */
export function readTestOutput(output: string): TestReport | undefined {
  const reports = READERS.flatMap((read) => read(output) ?? []);
  if (reports.length === 0) return undefined;
  const counted = reports.every(({ passes }) => passes !== undefined);
  return {
    failures: reports.reduce((total, { failures }) => total + failures, 0),
    passes: counted ? reports.reduce((total, { passes = 0 }) => total + passes, 0) : undefined,
    failed: [...new Set(reports.flatMap(({ failed }) => failed))].toSorted(),
    broken: reports.some(({ broken }) => broken),
  };
}
