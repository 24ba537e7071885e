import { lstatSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { realTarget } from '../customize/real-target.ts';
import { hasCode } from '../platform/errors.ts';
import type { Limits } from '../store/api.ts';
import { fileCap, IGNORED_TEXT_CAP } from '../store/limits.ts';
import { pathJudge } from '../store/scan/rules.ts';
import { decodeText } from '../text/encoding.ts';

/** What a scan would save, by the store's own rules. It remembers the `.gitignore` files, so it serves one command. */
export class Coverage {
  private readonly verdictOn: ReturnType<typeof pathJudge>;
  private readonly cap: number;

  constructor(roots: readonly string[], limits: Limits) {
    this.verdictOn = pathJudge(roots.map(realTarget), limits.exclude);
    this.cap = fileCap(limits);
  }

  /** Whether something is at this path that no checkpoint holds. A link stands for itself. */
  lacks(named: string): boolean {
    const file = path.join(realTarget(path.dirname(named)), path.basename(named));
    try {
      const stats = lstatSync(file);
      const verdict = this.verdictOn(file, stats.isDirectory());
      if (verdict === 'covered') return stats.size > this.cap;
      if (verdict !== 'ignored' || stats.isDirectory()) return true;
      return (
        stats.isFile() &&
        (stats.size > Math.min(this.cap, IGNORED_TEXT_CAP) || !decodeText(readFileSync(file)))
      );
    } catch (error) {
      // What cannot be read is not saved either.
      return !hasCode(error, 'ENOENT', 'ENOTDIR');
    }
  }
}
