import { contentHash } from '../../platform/hash.ts';
import { oncePerAttempt } from './attempt.ts';

/** What differs between two runs that went the same way: times, durations, process ids, addresses, temporary names. */
const NOISE = new RegExp(
  [
    /\d{4}-\d\d-\d\d[T ]\d\d[\d:_.]+/,
    /\b\d\d:\d\d:\d\d(?:\.\d+)?/,
    /\b\d+(?:\.\d+)? ?(?:[nµm]?s|sec|seconds)\b/,
    /duration_ms:? [\d.]+/,
    /\b0x[\da-f]{6,}/,
    /\b(?:pid|seed)\W{1,2}\d+|\((?:node:)?\d{3,}\)/,
    /\/(?:tmp|var\/folders)\/[^\s/]+/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

/** Equal for calls that ask for the same thing. */
export const callSignature = oncePerAttempt(({ tool, input: { description: _forUser, ...input }, cwd }) =>
  contentHash(JSON.stringify([tool, cwd, Object.entries(input).toSorted(([a], [b]) => a.localeCompare(b))])),
);

/** Equal for calls that went the same way. Lines are sorted, as parallel workers print in any order. */
export const outcomeSignature = oncePerAttempt(({ status, exitCode, output }) =>
  contentHash(JSON.stringify([status, exitCode, output.replaceAll(NOISE, '').split('\n').toSorted()])),
);
