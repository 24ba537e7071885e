// `mulligan store`: housekeeping for the file history.
import { realpathSync } from 'node:fs';
import path from 'node:path';
import prettyBytes from 'pretty-bytes';
import { UserError } from '../platform/errors.ts';
import { type CommonOptions, workspaceFolder } from './connection.ts';
import { columns, confirm, print, printJson } from './terminal.ts';

export const STORE_ACTIONS = ['status', 'prune', 'verify', 'clear'] as const;

interface StoreOptions extends CommonOptions {
  retentionDays?: number;
  maxSizeMb?: number;
}

export async function store(action: (typeof STORE_ACTIONS)[number], options: StoreOptions): Promise<void> {
  const [housekeeping, { locateStore }] = await Promise.all([
    import('../store/housekeeping.ts'),
    import('../store/registry.ts'),
  ]);
  const roots = [realpathSync(workspaceFolder(options))];
  const { directory } = await locateStore({
    roots,
    explicit: options.storage && path.resolve(options.storage),
  });
  const report = (result: unknown, text: string) => (options.json ? printJson(result) : print(text));

  switch (action) {
    case 'status': {
      const others = (await housekeeping.listStores()).filter((each) => each.directory !== directory);
      const all = [await housekeeping.storeStatus(directory), ...others];
      const rows = all.map(({ roots: folders, bytes, checkpoints, lastUsed, state }, index) => [
        index === 0 ? '*' : '',
        (folders.length > 0 ? folders : roots).join(', '),
        prettyBytes(bytes),
        checkpoints,
        lastUsed ? new Date(lastUsed).toLocaleString() : 'never',
        state,
      ]);
      return report(all, columns([['', 'Project', 'Size', 'Checkpoints', 'Last used', 'State'], ...rows]));
    }
    case 'prune': {
      const { retentionDays, maxSizeMb: maxHistoryMb } = options;
      const overrides = {
        ...(retentionDays !== undefined && { retentionDays }),
        ...(maxHistoryMb !== undefined && { maxHistoryMb }),
      };
      const result = await housekeeping.pruneStore(directory, overrides);
      return report(
        result,
        `Pruned the files of ${result.prunedCheckpoints} checkpoints, which freed ${prettyBytes(result.freedBytes)}.`,
      );
    }
    case 'verify': {
      const result = await housekeeping.verifyStore(directory);
      report(
        result,
        result.ok
          ? `The store is sound: ${result.contents} file versions were checked.`
          : result.problems.join('\n'),
      );
      if (!result.ok)
        throw new UserError(
          'The store is damaged. "mulligan store clear" starts a new history and keeps your conversations.',
        );
      return;
    }
    case 'clear': {
      await confirm(
        `Delete all file history of ${roots[0]}? No checkpoint so far can be restored afterwards. Conversations stay.`,
        options,
      );
      const result = await housekeeping.clearStore(directory);
      const kept = result.keptDamaged ? ` The damaged database is kept as ${result.keptDamaged}.` : '';
      return report(result, `Cleared, which freed ${prettyBytes(result.freedBytes)}.${kept}`);
    }
  }
}
