// `rewind`, `undo` and `revert`: preview, confirm, apply.
import { realpathSync } from 'node:fs';
import path from 'node:path';
import type { App } from '../app/api.ts';
import { UserError } from '../platform/errors.ts';
import { withRealParent } from '../platform/paths.ts';
import type { Preview, PreviewFile, RewindMode, RewindRequest } from '../protocol/timeline.ts';
import { type CommonOptions, remarkOnNotices, withApp, workspaceFolder } from './connection.ts';
import { columns, confirm, counts, print, printJson, remark } from './terminal.ts';

export interface RestoreOptions extends CommonOptions {
  onConflict?: 'keep' | 'take';
}

export interface RewindOptions extends RestoreOptions {
  mode: RewindMode;
  before?: boolean;
  exact?: boolean;
  file?: string[];
}

export function rewind(number: number, options: RewindOptions): Promise<void> {
  const { mode, before, exact, file } = options;
  const to = { number, before };
  const writesFiles = mode === 'both' || mode === 'code';
  if ((file ?? exact) && !writesFiles)
    throw new UserError(`--mode ${mode} changes no files, so it takes neither --file nor --exact.`);
  if (file) {
    const root = realpathSync(workspaceFolder(options));
    return restore(
      { kind: 'files', to, paths: file.map((each) => withRealParent(path.resolve(root, each))) },
      options,
    );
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
export function restore(request: RewindRequest, options: RestoreOptions, question?: string): Promise<void> {
  return withApp(options, 'latest', async (app) => {
    const { requests } = app;
    await remarkOnNotices(app);
    let prompt: string | undefined;
    app.onUpdate((update) => update.type === 'compose' && (prompt = update.draft.text));
    if (question) await confirm(question, options);
    await requests.rewind(request);
    const preview = await settledPreview(app, options);
    if (preview) {
      (options.json ? remark : print)(previewText(preview));
      refuseIfUnsafe(preview, request);
      await confirm('Apply?', options);
      await requests.applyPreview({ id: preview.id });
    }

    const { preview: replanned, timeline, chat } = await requests.getState();
    if (replanned)
      throw new UserError(
        'Files changed after the preview was made, so nothing was written. Run the command again.',
      );
    if (options.json)
      return printJson({
        checkpoint: timeline.nodes.at(-1)?.number,
        files: preview?.files ?? [],
        leftAlone: preview?.leftAlone ?? [],
        prompt,
      });
    const outcome = chat.items.at(-1);
    if (outcome?.kind === 'notice') print(`${outcome.text} "mulligan undo" takes that back.`);
    if (prompt !== undefined) print(`The prompt was: ${prompt}`);
  });
}

async function settledPreview({ requests }: App, { onConflict }: RestoreOptions): Promise<Preview | null> {
  const { preview } = await requests.getState();
  const paths = preview?.files.filter((file) => file.choice === null).map((file) => file.path) ?? [];
  if (!onConflict || paths.length === 0) return preview;
  await requests.chooseFiles({ paths, choice: onConflict });
  return (await requests.getState()).preview;
}

function refuseIfUnsafe({ files, branchSwitched }: Preview, request: RewindRequest): void {
  const isExplicit = request.kind === 'files' || (request.kind === 'rewind' && request.exact);
  if (branchSwitched && !isExplicit) {
    throw new UserError(
      'Nothing was changed, because the git branch has been switched since. Use --exact or --file to restore anyway.',
    );
  }
  const conflicts = files.filter((file) => file.choice === null).map((file) => file.name);
  if (conflicts.length > 0) {
    throw new UserError(
      `Nothing was changed, because of a conflict with someone else's changes in: ${conflicts.join(', ')}. Pass --on-conflict keep or --on-conflict take.`,
    );
  }
}

const STATUS_TEXT: Record<PreviewFile['status'], string> = {
  own: '',
  merged: "others' edits are kept",
  conflict: 'conflict',
  unknown: 'who changed it cannot be told',
  differs: 'will still differ from the checkpoint',
  overwrites: "replaces others' changes",
};

function previewText({ title, conversation, files, leftAlone, warnings }: Preview): string {
  const rows = files.map((file) => {
    const action = file.choice === 'keep' ? 'keep' : file.choice === null ? 'CONFLICT' : file.action;
    return ['', action, file.name, counts(file), `by ${file.by}`, STATUS_TEXT[file.status]];
  });
  const notCovered = leftAlone.map(({ name, reason }) => `  left alone: ${name} (${reason})`);
  return [title, conversation, ...warnings, columns(rows) || 'No file changes.', ...notCovered].join('\n');
}
