import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { createBirpc } from 'birpc';
import { verifyStore } from '../../../src/store/housekeeping.ts';
import type { Host } from './host.ts';

export async function startMulligan(bundle: string, directory: string, root: string) {
  const child = fork(path.join(path.dirname(bundle), 'host.js'), { serialization: 'advanced' });
  const host = createBirpc<Host>(
    {},
    { post: (message) => child.send(message), on: (listener) => child.on('message', listener), timeout: -1 },
  );
  const query = (sql: string) => {
    const db = new DatabaseSync(path.join(directory, 'store.sqlite'));
    try {
      return db.prepare(sql).all();
    } finally {
      db.close();
    }
  };
  return {
    name: 'Mulligan',
    openMs: await host.open(directory, root),
    before: (files?: string[]) => host.before(files),
    checkpoint: () => host.checkpoint(),
    restore: (id) => host.restore(id),
    usage: () => host.usage(),
    bytes: () =>
      Number(
        query('SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size')[0].bytes,
      ),

    /** Exactly `files` differ between the two checkpoints, and the later one holds what is on disk. */
    async check(from, to, files: string[]) {
      const recorded = await host.recorded(from, to);
      assert.deepEqual(
        recorded.map(([file]) => file),
        files.toSorted(),
      );
      for (const [file, stored] of recorded) assert.equal(stored, hash('sha1', fs.readFileSync(file)), file);
    },
    /** Every one of `files` has the hash of what is on disk, and every stored version reads back. */
    async checkAll(files: string[]) {
      const hashes = new Map(query('SELECT path, value FROM journal').map((row) => [row.path, row.value]));
      for (const file of files) {
        assert.equal(hashes.get(file), hash('sha256', fs.readFileSync(file)), file);
      }
      assert.deepEqual((await verifyStore(directory)).problems, []);
    },
    async stop() {
      await host.close();
      child.disconnect();
      await once(child, 'exit');
    },
  };
}
