// Times, counts, costs and paths, in the editor's language.
import { t } from '@vscode/l10n';
import { boot } from '../state.ts';

const clock = new Intl.DateTimeFormat(boot.language, { timeStyle: 'short' });
const day = new Intl.DateTimeFormat(boot.language, { month: 'short', day: 'numeric' });
const full = new Intl.DateTimeFormat(boot.language, { dateStyle: 'medium', timeStyle: 'medium' });
const compact = new Intl.NumberFormat(boot.language, { notation: 'compact', maximumFractionDigits: 1 });

/** The clock time today, otherwise the day. */
export function formatTime(time: number): string {
  const today = new Date(time).toDateString() === new Date().toDateString();
  return (today ? clock : day).format(time);
}

export function formatFullTime(time: number): string {
  return full.format(time);
}

export function formatTokens(count: number): string {
  return compact.format(count);
}

export function formatCost(dollars: number | null): string {
  if (dollars === null) return t('cost unknown');
  return dollars > 0 && dollars < 0.005 ? '<$0.01' : `$${dollars.toFixed(2)}`;
}

export function fileCount(count: number): string {
  return count === 1 ? t('1 file') : t('{0} files', count.toLocaleString());
}

export function stepCount(count: number): string {
  return count === 1 ? t('1 step') : t('{0} steps', count.toLocaleString());
}

export function splitPath(path: string): { folder: string; base: string } {
  const cut = Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\'));
  return { folder: path.slice(0, Math.max(cut, 0)), base: path.slice(cut + 1) };
}
