import { existsSync } from 'node:fs';
import path from 'node:path';
import which from 'which';

export interface Shell {
  kind: 'bash' | 'powershell';
  program: string;
}

/** Bash; on Windows, Git's Bash or else PowerShell. The `bash` on a Windows PATH belongs to WSL. */
export function findShell(): Shell {
  if (process.platform !== 'win32') {
    return { kind: 'bash', program: which.sync('bash', { nothrow: true }) ?? '/bin/bash' };
  }
  const git = which.sync('git', { nothrow: true });
  const places = git
    ? ['../../bin/bash.exe', '../../../bin/bash.exe'].map((to) => path.resolve(git, to))
    : [];
  const bash = places.find((place) => existsSync(place));
  if (bash) return { kind: 'bash', program: bash };
  return { kind: 'powershell', program: which.sync('pwsh', { nothrow: true }) ?? 'powershell.exe' };
}
