// Housekeeping for the checkpoint stores of all projects.
import path from 'node:path';
import { t } from '@vscode/l10n';
import prettyBytes from 'pretty-bytes';
import * as vscode from 'vscode';
import type { StoreStatus } from '../../store/api.ts';
import * as housekeeping from '../../store/housekeeping.ts';
import { workspaceRoots } from '../paths.ts';
import { withCancel, withProgress } from './progress.ts';
import type { Services } from './services.ts';
import { inform, plain, when } from '../text.ts';

type Action = (store: StoreStatus, services: Services) => Promise<void>;

const size = (bytes: number) => prettyBytes(bytes, { locale: vscode.env.language });
const nameOf = ({ roots }: StoreStatus) => plain(roots.map((root) => path.basename(root)).join(', '));
const isOpenHere = ({ roots }: StoreStatus) => roots.some((root) => workspaceRoots().includes(root));

export const storeStatus = onChosenStore(chooseAction);
export const pruneStore = onChosenStore(prune);
export const verifyStore = onChosenStore(verify);
export const clearStore = onChosenStore(clear);

function onChosenStore(action: Action) {
  return async (services: Services) => {
    const stores = await withProgress(t('Measuring checkpoint storage…'), housekeeping.listStores);
    if (stores.length === 0) return inform(t('No project has checkpoints yet.'));
    const total = stores.reduce((sum, store) => sum + store.bytes, 0);
    const hereFirst = stores.toSorted((a, b) => Number(isOpenHere(b)) - Number(isOpenHere(a)));
    const picked = await vscode.window.showQuickPick(hereFirst.map(itemOf), {
      title: t('Checkpoint Storage: {0}', size(total)),
      placeHolder: t('Choose a project'),
      matchOnDescription: true,
    });
    if (picked) await action(picked.store, services);
  };
}

function itemOf(store: StoreStatus) {
  const problem = {
    ok: undefined,
    limited: t('too large to cover fully'),
    orphaned: t('its folder is gone'),
    missing: t('its history is missing'),
    damaged: t('damaged'),
    newer: t('written by a newer Mulligan'),
  }[store.state];
  const facts = [
    problem,
    size(store.bytes),
    t('checkpoints: {0}', store.checkpoints),
    store.lastUsed && t('last used {0}', when(store.lastUsed)),
  ];
  return {
    label: `$(${problem ? 'warning' : 'database'}) ${nameOf(store)}`,
    description: plain(store.roots.join(', ')),
    detail: facts.filter(Boolean).join(' · '),
    store,
  };
}

async function chooseAction(store: StoreStatus, services: Services): Promise<void> {
  const actions = [
    {
      label: `$(fold) ${t('Prune')}`,
      description: t('Drop checkpoints past the age and size limits'),
      run: prune,
    },
    { label: `$(verified) ${t('Verify')}`, description: t('Check every saved file for damage'), run: verify },
    { label: `$(trash) ${t('Clear…')}`, description: t('Delete all saved files'), run: clear },
  ];
  await (await vscode.window.showQuickPick(actions, { title: nameOf(store) }))?.run(store, services);
}

async function prune(store: StoreStatus): Promise<void> {
  const result = await withCancel(t('Pruning {0}…', nameOf(store)), (signal) =>
    housekeeping.pruneStore(store.directory, undefined, signal),
  );
  inform(t('Checkpoints pruned: {0}. Space freed: {1}.', result.prunedCheckpoints, size(result.freedBytes)));
}

async function verify(store: StoreStatus, { log }: Services): Promise<void> {
  const result = await withCancel(t('Verifying {0}…', nameOf(store)), (signal) =>
    housekeeping.verifyStore(store.directory, signal),
  );
  if (result.ok) return inform(t('No damage found. Saved files checked: {0}.', result.contents));
  for (const problem of result.problems) log.warn(problem);
  const message = t('Problems found: {0}. {1}', result.problems.length, result.problems[0] ?? '');
  if (await vscode.window.showErrorMessage(plain(message), t('Show Log'))) log.show();
}

async function clear(store: StoreStatus, { live }: Services): Promise<void> {
  const confirmed = await vscode.window.showWarningMessage(
    t('Delete the saved files of every checkpoint of {0}?', nameOf(store)),
    {
      modal: true,
      detail: t(
        'Your files and conversations stay, but code can no longer be rewound to these checkpoints, even named ones. This cannot be undone.',
      ),
    },
    t('Delete'),
  );
  if (!confirmed) return;
  const work = () => housekeeping.clearStore(store.directory);
  const { freedBytes, keptDamaged } = await withProgress(t('Clearing {0}…', nameOf(store)), () =>
    isOpenHere(store) ? live.whileClosed(work) : work(),
  );
  inform(
    keptDamaged
      ? t('The damaged history has been moved to {0}.', keptDamaged)
      : t('Space freed: {0}.', size(freedBytes)),
  );
}
