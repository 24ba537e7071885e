import path from 'node:path';

/** The store's own files. `sessions/`, beside them, belongs to the session log. */
export function storeFiles(directory: string) {
  return {
    database: path.join(directory, 'store.sqlite'),
    lock: path.join(directory, 'store.lock'),
    reserve: path.join(directory, 'store.reserve'),
    owners: path.join(directory, 'owners'),
  };
}

export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;
export const PRIVATE_FILE = 0o600;
