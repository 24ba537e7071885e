// `rewind`, `undo`, `revert` and `merge`: preview, confirm, apply.
import path from 'node:path';
import type { App } from '../app/api.ts';
import { UserError } from '../platform/errors.ts';
import { withRealParent } from '../platform/paths.ts';
import type { Preview, PreviewFile, RewindMode, RewindRequest } from '../protocol/timeline.ts';
import { remarkOnNotices, withApp } from './connection.ts';
import { type CommonOptions, workspaceFolder } from './places.ts';
import { despiteSignals } from './signals.ts';
import { columns, confirm, counts, print, printJson, remark } from './terminal.ts';

interface RewindOptions extends CommonOptions {
  mode: RewindMode;
  before?: boolean;
  exact?: boolean;
  file?: string[];
}

type Request = RewindRequest | { kind: 'merge'; worktree?: string };

export function rewind(number: number, options: RewindOptions): Promise<void> {
  const { mode, before, exact, file } = options;
  const to = { number, before };
  const writesFiles = mode === 'both' || mode === 'code';
  if ((file ?? exact) && !writesFiles)
    throw new UserError(`--mode ${mode} changes no files, so it takes neither --file nor --exact.`);
  if (file) {
    const root = workspaceFolder(options);
    const paths = file.map((each) => withRealParent(path.resolve(root, each)));
    return restore({ kind: 'files', to, paths }, options);
  }
  const question =
    mode === 'summarize'
      ? `Replace the conversation after checkpoint ${number} with a summary?`
      : `Rewind the conversation to checkpoint ${number}?`;
  return restore(
    { kind: 'rewind', to, mode, exact },
    options,
    writesFiles ? undefined : `${question} No file changes.`,
  );
}

/** `question` is asked first, for a rewind that has no preview. */
export function restore(request: Request, options: CommonOptions, question?: string): Promise<void> {
  return withApp(options, 'latest', async (app) => {
    const { requests } = app;
    if (request.kind !== 'merge') await remarkOnNotices(app);
    let prompt: string | undefined;
    app.onUpdate((update) => update.type === 'compose' && (prompt = update.draft.text));
    // A wrong number is refused below, with nothing asked.
    if (question && request.kind === 'rewind' && (await hasCheckpoint(app, request.to.number)))
      await confirm(question, options);
    if (request.kind !== 'merge') await requests.rewind(request);
    else await requests.send({ text: `/worktree merge ${request.worktree ?? ''}`, attachments: [] });
    const preview = await settledPreview(app, options);
    if (preview) {
      (options.json ? remark : print)(previewText(preview));
      refuseIfUnsafe(preview, request);
      await confirm('Apply?', options);
      // Once begun it is finished, so that Ctrl-C never leaves half a tree until the next command.
      await despiteSignals(() => requests.applyPreview({ id: preview.id }));
    }

    const { preview: replanned, timeline, chat } = await requests.getState();
    if (replanned)
      throw new UserError(
        'Files changed after the preview was made, so nothing was written. Run the command again.',
      );
    const { files = [], leftAlone = [] } = preview ?? {};
    if (options.json)
      return printJson({ checkpoint: timeline.nodes.at(-1)?.number, files, leftAlone, prompt });
    const outcome = chat.items.findLast((item) => item.kind === 'notice' && item.action === 'undoRewind');
    if (outcome?.kind === 'notice') print(`${outcome.text} "mulligan undo" takes that back.`);
    const kept = files.filter(({ choice }) => choice === 'keep').length;
    if (kept > 0 && request.kind !== 'merge')
      print(`Files marked "keep" were not restored: ${kept}. "mulligan rewind N --file PATH" restores one.`);
    if (preview && files.length === 0 && request.kind === 'rewind' && !request.exact)
      print('A rewind takes back only what this session changed. --exact takes back your own changes too.');
    if (prompt !== undefined) print(`The prompt was: ${prompt}`);
  });
}

async function hasCheckpoint({ requests }: App, number: number): Promise<boolean> {
  return (await requests.findNodes({ before: number + 1 })).nodes.at(-1)?.number === number;
}

async function settledPreview({ requests }: App, { onConflict }: CommonOptions): Promise<Preview | null> {
  const { preview } = await requests.getState();
  const paths = preview?.files.filter((file) => file.choice === null).map((file) => file.path) ?? [];
  if (!onConflict || paths.length === 0) return preview;
  await requests.chooseFiles({ paths, choice: onConflict });
  return (await requests.getState()).preview;
}

function refuseIfUnsafe({ files, branchSwitched }: Preview, request: Request): void {
  const isExplicit = request.kind === 'files' || (request.kind === 'rewind' && request.exact);
  if (branchSwitched && !isExplicit) {
    throw new UserError(
      'Nothing was changed, because the git branch has been switched since. Switch back, or use "mulligan rewind" with --exact or --file.',
    );
  }
  const conflicts = files.filter((file) => file.choice === null).map((file) => file.name);
  if (conflicts.length > 0) {
    throw new UserError(
      `Nothing was changed, because of a conflict with other changes in: ${conflicts.join(', ')}. Pass --on-conflict keep or --on-conflict take.`,
    );
  }
}

const STATUS_TEXT: Record<PreviewFile['status'], string> = {
  own: '',
  merged: 'other edits are kept',
  conflict: 'conflict',
  unknown: '',
  differs: 'will still differ from the checkpoint',
  overwrites: "replaces others' changes",
};

function previewText({ title, conversation, files, leftAlone, warnings }: Preview): string {
  const rows = files.map((file) => {
    const action = file.choice === 'keep' ? 'keep' : file.choice === null ? 'CONFLICT' : file.action;
    const by = file.by && `author: ${file.by}`;
    return ['', action, file.name, counts(file), by, STATUS_TEXT[file.status]];
  });
  const notCovered = leftAlone.map(({ name, reason }) => ['', 'left alone', name, '', reason]);
  const nothing = files.length === 0 ? ['There is nothing to restore.'] : [];
  const table = columns([...rows, ...notCovered]);
  return [title, conversation, ...warnings, ...nothing, table].filter(Boolean).join('\n');
}
