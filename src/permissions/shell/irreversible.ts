// Effects that lie outside the files that checkpoints cover.
import { t } from '@vscode/l10n';
import { onlyLooks, splitGit } from './git.ts';
import { programName, type Word } from './words.ts';

const NETWORK = /^(curl|wget|ssh|scp|sftp|rsync|nc|ncat|telnet|ftp|https?|mail|sendmail)$/;
const SERVICES =
  /^(gh|glab|aws|gcloud|az|kubectl|helm|terraform|tofu|pulumi|vercel|netlify|fly|flyctl|heroku|firebase|wrangler|ansible(-playbook)?)$/;
const DATABASES = /^(psql|mysql|mariadb|mongosh|mongo|redis-cli|dropdb|createdb|pg_restore)$/;
const SYSTEM =
  /^(sudo|doas|su|apt(-get)?|dnf|yum|pacman|brew|systemctl|launchctl|crontab|docker|podman|mount|reboot|shutdown)$/;
const PACKAGES = /^(npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|gem|bundle|go|twine|composer)$/;

export function irreversibleEffect(words: readonly Word[]): string | undefined {
  const name = programName(words[0]);
  const mentions = (pattern: RegExp) => words.slice(1, 4).some((word) => pattern.test(word.text));
  if (name === 'git') {
    const call = splitGit(words.slice(1));
    if (call.subcommand === 'push') return t('A push changes the remote repository.');
    return call.subcommand === '' || onlyLooks(call)
      ? undefined
      : t('A rewind does not change Git commits, branches, stashes or the index.');
  }
  if (NETWORK.test(name)) return t('What is sent over the network cannot be taken back.');
  if (SERVICES.test(name)) return t('Changes to a remote service cannot be taken back.');
  if (DATABASES.test(name)) return t('A rewind does not restore a database.');
  if (SYSTEM.test(name)) return t('A rewind does not undo changes to the system.');
  if (/^(kill|pkill|killall)$/.test(name)) return t('A rewind does not restart a process.');
  if (!PACKAGES.test(name)) return undefined;
  if (mentions(/^(publish|unpublish|upload|push)$/)) return t('A published package cannot be taken back.');
  return mentions(/^(i|ci|install|uninstall|add|remove|update|upgrade|sync|get)$/)
    ? t('A rewind does not restore installed packages.')
    : undefined;
}
