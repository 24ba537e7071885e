// Puts what the store knows about a file into the user's words.
import { t } from '@vscode/l10n';
import { displayPath } from '../../platform/paths.ts';
import type { ChangedFile } from '../../protocol/timeline.ts';
import type { Author, FileChange, FileState, GitHead, Ownership, RestorePlan } from '../../store/api.ts';
import type { Session } from '../session/session.ts';

export function isOwn(author: Author, ownership: Ownership): boolean {
  return 'sessionId' in author && ownership.sessions.some(({ id }) => id === author.sessionId);
}

export function isByOthers(change: FileChange, ownership: Ownership): boolean {
  return change.authors.some((author) => !isOwn(author, ownership));
}

export function authorText(author: Author, ownership: Ownership): string {
  if (author.kind === 'outside') return t('you or another program');
  if (author.kind === 'unknown') return t('cannot be told');
  if (!isOwn(author, ownership)) return t('another session');
  return author.kind === 'step' ? t('the agent') : t('a rewind');
}

export function headText({ branch, commit }: GitHead): string {
  return [branch, commit?.slice(0, 7)].filter(Boolean).join(' @ ');
}

export function uncoveredText(reason: RestorePlan['leftAlone'][number]['reason']): string {
  switch (reason) {
    case 'tooLarge':
      return t('over the size limit, so it is not saved');
    case 'ignored':
      return t('ignored, so it is not saved');
    case 'unreadable':
      return t('could not be read');
    case 'special':
      return t('not a file, a folder or a link');
    case 'notScanned':
      return t('was not covered at that point');
    case 'olderOutsideChange':
      return t('changed by someone else before the checkpoint');
    case 'blocked':
      return t('something that the restore will not remove is in the way');
  }
}

export function changedFile({ workspace, ownership }: Session, change: FileChange): ChangedFile {
  const { path, before, after, added, removed } = change;
  const shown: FileState = after.type === 'absent' ? before : after;
  return {
    path,
    name: displayPath(workspace.roots, path),
    action: before.type === 'absent' ? 'create' : after.type === 'absent' ? 'delete' : 'change',
    type:
      shown.type === 'link' || shown.type === 'directory' ? shown.type : change.binary ? 'binary' : 'text',
    added,
    removed,
    by: [...new Set(change.authors.map((author) => authorText(author, ownership)))].join(', '),
  };
}
