import { t } from '@vscode/l10n';
import type { FailureEvent } from './failure.ts';

const TYPES: Record<FailureEvent['type'], { forModel: string; forUser: () => string }> = {
  transient: { forModel: 'probably temporary', forUser: () => t('Temporary failure') },
  badParameters: { forModel: 'bad parameters', forUser: () => t('Bad parameters') },
  commandFailed: { forModel: 'the command failed', forUser: () => t('Command failed') },
  testFailed: { forModel: 'tests failed', forUser: () => t('Tests failed') },
  permissionDenied: {
    forModel: 'denied. This is a boundary: do not repeat the call, or reach the same end another way',
    forUser: () => t('Denied'),
  },
  missingContext: { forModel: 'missing context', forUser: () => t('Missing context') },
  wrongDirection: {
    forModel: 'the latest changes broke tests that passed',
    forUser: () => t('Tests got worse'),
  },
};

const OPTIONS: Record<FailureEvent['options'][number], string> = {
  retry: 'try once more if that is safe',
  changeParameters: 'correct the call',
  readMore: 'read the code or output involved',
  narrowScope: 'try something narrower',
  ask: 'ask the user',
  rewind: 'take those changes back, unless this was expected',
  stop: 'stop and tell the user',
};

const TRENDS = {
  fewer: 'Fewer fail than in the last run.',
  same: 'The same fail as in the last run.',
  different: 'The failures differ from those of the last run.',
  more: 'This is worse than the last run.',
};

/** The short form that goes to the model with the result. */
export function failureForModel({ type, occurrences, options, test }: FailureEvent): string {
  const choices = options.map((option) =>
    type === 'permissionDenied' && option === 'narrowScope'
      ? 'go on by a way of lower risk'
      : OPTIONS[option],
  );
  const sentences = [
    `Failure: ${TYPES[type].forModel}.`,
    test?.trend ? TRENDS[test.trend] : '',
    occurrences > 1 ? `It has failed this way ${occurrences} times.` : '',
    `Options: ${choices.join('; ')}.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

/** A few words for the timeline. */
export function failureForUser({ type }: Pick<FailureEvent, 'type'>): string {
  return TYPES[type].forUser();
}
