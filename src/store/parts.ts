import { Contents } from './contents.ts';
import type { Database } from './database.ts';
import { GitHeads } from './git.ts';
import { Helpers } from './helpers/helpers.ts';
import { Journal } from './journal.ts';
import { Owners } from './locks.ts';
import { Listings } from './scan/listings.ts';
import { Pins } from './scan/pins.ts';
import { RecentReads } from './scan/recent-reads.ts';
import { Steps } from './steps.ts';

/** The pieces of one open store, which its operations are handed. */
export function assemble(db: Database) {
  const owners = new Owners(db.directory);
  const helpers = new Helpers();
  return {
    db,
    owners,
    helpers,
    journal: new Journal(db),
    contents: new Contents(db),
    steps: new Steps(db, owners),
    pins: new Pins(db),
    recentReads: new RecentReads(),
    listings: new Listings(db, helpers),
    git: new GitHeads(db),
  };
}

export type Parts = ReturnType<typeof assemble>;

export async function disassemble({ helpers, owners, db }: Parts): Promise<void> {
  await helpers.close();
  owners.close();
  db.close();
}
