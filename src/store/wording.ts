import { t } from '@vscode/l10n';
import type { Problem } from './problems.ts';
import type { Overflow } from './scan/overflow.ts';

const LISTED_PATHS = 10;

function list(paths: string[]): string {
  const shown = paths.slice(0, LISTED_PATHS).join(', ');
  return paths.length > LISTED_PATHS ? t('{0} and {1} more', shown, paths.length - LISTED_PATHS) : shown;
}

export function describeProblem(problem: Problem): string {
  switch (problem.code) {
    case 'newer':
      return t(
        'The file history in {0} was written by a newer version of Mulligan. Update Mulligan to use it.',
        problem.directory,
      );
    case 'damaged':
      return t(
        'The file history in {0} is damaged. Run "mulligan store clear" to start a new one; conversations and the damaged file are kept.',
        problem.directory,
      );
    case 'missing':
      return t(
        'The file history in {0} has gone missing. Reopen the workspace to start a new one.',
        problem.directory,
      );
    case 'diskFull':
      return t(
        'The disk that holds {0} is full. Free some space, or run "mulligan store prune".',
        problem.directory,
      );
    case 'holdsWorkspace':
      return t(
        '{0} holds the workspace, so it cannot hold its history too. Choose another folder.',
        problem.directory,
      );
    case 'unusable':
      return t('The file history in {0} cannot be used: {1}', problem.directory, problem.cause);
    case 'pruned':
      return t("This checkpoint's files are no longer kept. Its conversation can still be restored.");
    case 'planExpired':
      return t('This preview is no longer open. Start the restore again.');
    case 'staleContent':
      return t('The file has changed since its diff was opened. Open the diff again.');
    case 'contentGone':
      return t(
        'A version of {0} that is needed is no longer in the file history. Nothing was changed.',
        problem.path,
      );
    case 'contentDamaged':
      return t(
        'A stored version of {0} is damaged. Nothing was changed. Run "mulligan store verify" to see what else is affected.',
        problem.path,
      );
    case 'unsettled':
      return t('Choose what to do with the conflicts in {0}. Nothing was changed.', list(problem.paths));
    case 'badBundle':
      return t('The file history in this export is damaged, so nothing was imported: {0}', problem.cause);
    case 'newerBundle':
      return t('This export was made by a newer version of Mulligan. Update Mulligan to import it.');
    case 'fewerRoots':
      return t(
        'This export comes from a workspace with more folders. Add them to this one, in the same order, and import again.',
      );
    case 'restoreFailed':
      return problem.changed.length === 0
        ? t('The restore failed, and the files are as they were before it: {0}', problem.cause)
        : t(
            'The restore failed: {0}. These files could not be put back: {1}',
            problem.cause,
            list(problem.changed),
          );
  }
}

export function describeOverflow({ reason, largest }: Overflow): string {
  const why = {
    home: t('This workspace is a home directory, so only what file tools write is covered.'),
    root: t('This workspace is the root of a file system, so only what file tools write is covered.'),
    files: t('This workspace has more than 500,000 files, so only what file tools write is covered.'),
    bytes: t('This workspace holds more than 5 GB, so only what file tools write is covered.'),
  }[reason];
  const advice =
    largest.length > 0
      ? t('To cover the rest, exclude its largest folders in the settings: {0}', list(largest))
      : t('To cover the rest, open a smaller folder or exclude files in the settings.');
  return `${why} ${advice}`;
}
