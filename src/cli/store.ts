// `mulligan store`: housekeeping for the file history.
import { existsSync } from 'node:fs';
import path from 'node:path';
import prettyBytes from 'pretty-bytes';
import { UserError } from '../platform/errors.ts';
import { withRealParent } from '../platform/paths.ts';
import { clearStore, listStores, pruneStore, storeStatus, verifyStore } from '../store/housekeeping.ts';
import { storeFiles } from '../store/layout.ts';
import { adoptStore, declineAdoption, locateStore, type StoreLocation } from '../store/registry.ts';
import { type CommonOptions, remarkOnAdoptable, storageFolder, workspaceFolder } from './places.ts';
import { columns, confirm, dateText, print, printJson } from './terminal.ts';

interface StoreOptions extends CommonOptions {
  retentionDays?: number;
  maxSizeMb?: number;
}

interface Subject extends StoreLocation {
  root: string;
  options: StoreOptions;
  /** Where the project was, for `adopt`. */
  formerRoot?: string;
}

/** The result for --json, the same in words, and why the command has failed all the same. */
interface Report {
  result: unknown;
  text: string;
  failure?: string;
}

const ACTIONS = { status, prune, verify, clear, adopt, decline };
export const STORE_ACTIONS = Object.keys(ACTIONS);

export async function store(
  action: keyof typeof ACTIONS,
  formerRoot: string | undefined,
  options: StoreOptions,
): Promise<void> {
  if (action !== 'prune' && (options.retentionDays ?? options.maxSizeMb) !== undefined)
    throw new UserError('Only "mulligan store prune" takes --retention-days and --max-size-mb.');
  if (action !== 'adopt' && formerRoot !== undefined)
    throw new UserError(`"mulligan store ${action}" takes no folder. Name the project with --workspace.`);
  const root = workspaceFolder(options);
  const location = await locateStore({ roots: [root], explicit: storageFolder(options) });
  if (action !== 'adopt' && action !== 'decline') remarkOnAdoptable(location.adoptable);
  const { result, text, failure } = await ACTIONS[action]({ ...location, root, options, formerRoot });
  if (options.json) printJson(result);
  else print(text);
  if (failure) throw new UserError(failure);
}

async function status({ directory, root }: Subject): Promise<Report> {
  const known = await listStores();
  const own = known.find((each) => each.directory === directory) ?? (await storeStatus(directory));
  const all = [own, ...known.filter((each) => each !== own)];
  const rows = all.map(({ roots, bytes, checkpoints, lastUsed, state }, index) => [
    index === 0 ? '*' : '',
    roots.join(', ') || root,
    prettyBytes(bytes),
    checkpoints,
    lastUsed ? dateText(lastUsed) : 'never',
    state,
  ]);
  return {
    result: all,
    text: columns([['', 'Project', 'Size', 'Checkpoints', 'Last used', 'State'], ...rows]),
  };
}

async function prune({ directory, options: { retentionDays, maxSizeMb } }: Subject): Promise<Report> {
  const result = await pruneStore(directory, {
    ...(retentionDays !== undefined && { retentionDays }),
    ...(maxSizeMb !== undefined && { maxHistoryMb: maxSizeMb }),
  });
  const freed = prettyBytes(result.freedBytes);
  return {
    result,
    text: `Checkpoints whose files were pruned: ${result.prunedCheckpoints}. Freed ${freed}.`,
  };
}

async function verify({ directory }: Subject): Promise<Report> {
  const result = await verifyStore(directory);
  if (result.ok) return { result, text: `The store is sound. File versions checked: ${result.contents}.` };
  const failure =
    'The store is not sound. "mulligan store clear" starts a new history and keeps your conversations.';
  return { result, text: result.problems.join('\n'), failure };
}

async function clear({ directory, root, options }: Subject): Promise<Report> {
  await confirm(
    `Delete all file history of ${root}? No checkpoint so far can be restored afterwards. Conversations stay.`,
    options,
  );
  const result = await clearStore(directory);
  const kept = result.keptDamaged ? ` The damaged database is kept as ${result.keptDamaged}.` : '';
  return { result, text: `Cleared. Freed ${prettyBytes(result.freedBytes)}.${kept}` };
}

async function adopt({ directory, adoptable, root, options, formerRoot }: Subject): Promise<Report> {
  if (adoptable.length === 0) throw new UserError(`No earlier history is on offer for ${root}.`);
  const wanted = formerRoot === undefined ? undefined : withRealParent(path.resolve(formerRoot));
  const [chosen, another] = adoptable.filter(({ roots }) => wanted === undefined || roots.includes(wanted));
  if (!chosen || (another && wanted === undefined)) {
    const offers = adoptable.map(({ roots, lastUsed }) => ['', roots.join(', '), dateText(lastUsed)]);
    throw new UserError(`Name one of these, as in "mulligan store adopt FOLDER":\n${columns(offers)}`);
  }
  const former = chosen.roots.join(', ');
  const setAside = existsSync(storeFiles(directory).database)
    ? ` The history started here meanwhile stays within reach of --storage ${directory}.`
    : '';
  await confirm(`Use the sessions and checkpoints of ${former} for ${root}?${setAside}`, options);
  await adoptStore(chosen.directory, [root]);
  const result = { directory: chosen.directory, from: chosen.roots };
  return { result, text: `Adopted the history of ${former}. No file was changed.` };
}

async function decline({ adoptable, root }: Subject): Promise<Report> {
  await declineAdoption([root]);
  return {
    result: { declined: adoptable.length },
    text: 'No earlier history will be offered for this folder.',
  };
}
