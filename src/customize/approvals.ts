// What a repository asks for takes effect item by item, once the user has approved it. The approvals are kept
// outside the repository.
import { mkdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { contentHash } from '../platform/hash.ts';
import { dataFolder } from '../store/registry.ts';
import { JsonFile } from './config-file.ts';

/** Names one thing that a repository may be granted. */
export function grantId(...identity: unknown[]): string {
  return contentHash(JSON.stringify(identity)).slice(0, 32);
}

export class Approvals {
  private readonly waiting = new Map<string, string>();
  private readonly isApproved: (id: string) => boolean;

  constructor(isApproved: (id: string) => boolean) {
    this.isApproved = isApproved;
  }

  /** Whether a grant may take effect. If not, it is listed for the user. */
  admit(id: string, description: string): boolean {
    if (this.isApproved(id)) return true;
    // Line breaks and invisible characters could make an item look like something else.
    this.waiting.set(
      id,
      description.replace(/[\p{Cc}\p{Cf}]/gu, (mark) =>
        mark === '\n' ? ' ⏎ ' : `\\u{${mark.codePointAt(0)?.toString(16)}}`,
      ),
    );
    return false;
  }

  awaiting(): { fingerprint: string; items: string[] } | undefined {
    if (this.waiting.size === 0) return undefined;
    return { fingerprint: [...this.waiting.keys()].join(' '), items: [...this.waiting.values()] };
  }
}

function approvalsFile(root: string, dataDirectory: string): string {
  return path.join(dataDirectory, 'approvals', `${contentHash(realpathSync.native(root))}.json`);
}

export function approvedIds(root: string, dataDirectory: string, problems: string[]): string[] {
  const file = JsonFile.read(approvalsFile(root, dataDirectory), 'user', problems);
  return file?.get(['approved'], z.array(z.string())) ?? [];
}

/** Remembers that the user approved exactly the items that came with this fingerprint. */
export async function approveProject(
  root: string,
  fingerprint: string,
  dataDirectory = dataFolder(),
): Promise<void> {
  const file = approvalsFile(root, dataDirectory);
  const approved = [...new Set([...approvedIds(root, dataDirectory, []), ...fingerprint.split(' ')])];
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  // Without a pause between the read and the write, two approvals in one process cannot lose each other.
  writeFileAtomic.sync(file, JSON.stringify({ version: 1, root, approved }), { mode: 0o600 });
}
