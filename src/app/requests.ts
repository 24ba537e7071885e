// The panel's requests, each handed to the part of the app that answers it.
import { t } from '@vscode/l10n';
import { UserError } from '../platform/errors.ts';
import type { AppRequests } from '../protocol/requests.ts';
import { listSessions } from '../session/catalog.ts';
import { compare, openDiff } from './changes/diffs.ts';
import { patchOf } from './changes/patch.ts';
import { bisectIntent } from './rewind/bisect.ts';
import { PendingPreview } from './rewind/preview.ts';
import { requestRewind, whenStill } from './rewind/rewinds.ts';
import { nameCheckpoint, takeCheckpoint } from './session/manual.ts';
import type { Sessions } from './session/sessions.ts';
import { slashCommands, submit } from './slash/commands.ts';
import { startTurn } from './turn/turn.ts';
import { changedFile } from './view/authors.ts';
import { callItemId } from './view/chat-items.ts';
import { findNodes } from './view/timeline.ts';

const PROMPTS_RECALLED = 200;

type Answer<Request> = Request extends (input: infer Input) => Promise<infer Output>
  ? (sessions: Sessions, input: Input) => Output | Promise<Output>
  : never;

export type Answers = { [Name in Exclude<keyof AppRequests, 'getState'>]: Answer<AppRequests[Name]> };

function previewOf({ shown }: Sessions, id?: string): PendingPreview {
  if (shown.preview && (id === undefined || shown.preview.id === id)) return shown.preview;
  throw new UserError(t('That preview is no longer open. Start the rewind again.'));
}

export const ANSWERS: Answers = {
  earlierItems: ({ shown }, { beforeId }) => shown.transcript.page(beforeId),
  findNodes: ({ shown }, { before, filter }) => findNodes(shown, before, filter),

  send: submit,
  async stop({ shown, workspace }) {
    if (shown.isBusy) await shown.stop();
    else workspace.cancelScans();
  },
  retry: ({ shown }) => startTurn(shown),
  answer: ({ shown }, { id, reply }) => shown.asks.answer(id, reply),
  unqueue({ shown }, { id }) {
    const draft = shown.queue.find((queued) => queued.id === id)?.draft;
    shown.queue = shown.queue.filter((queued) => queued.id !== id);
    shown.changed();
    return draft ? { text: draft.text, attachments: draft.attachments } : null;
  },
  async stopCommand({ shown }, { id }) {
    const result = shown.conversation.branch.entries.findLast(
      (entry) => entry.type === 'result' && callItemId(entry.toolUseId) === id,
    );
    if (result?.type === 'result' && result.backgroundId)
      await shown.toolbox.stopCommand(result.backgroundId);
  },
  async promptHistory({ workspace }) {
    const prompts = (await listSessions(workspace.directory)).flatMap((session) => session.prompts);
    const newestFirst = prompts.toSorted((a, b) => a.time - b.time).toReversed();
    return [...new Set(newestFirst.map(({ text }) => text))].slice(0, PROMPTS_RECALLED);
  },
  slashCommands: () => slashCommands().map(({ name, hint, description }) => ({ name, hint, description })),

  listModels: async ({ workspace }) =>
    (await (await workspace.model()).list()).map(({ id, name, efforts }) => ({ id, name, efforts })),
  configure: ({ shown }, options) => shown.configure(options),

  listSessions: (sessions, { query }) => sessions.list(query),
  newSession: (sessions) => sessions.create(),
  openSession: (sessions, { id }) => sessions.open(id),
  renameSession: (sessions, { id, title }) => sessions.rename(id, title),
  deleteSession: (sessions, { id }) => sessions.delete(id),
  forkSession: (sessions, point) => sessions.fork(point),

  changedFiles: async ({ shown }, range) =>
    (await compare(shown, range)).changes.map((change) => changedFile(shown, change)),
  openDiff: ({ shown }, { range, path }) => openDiff(shown, range, path),
  patch: async ({ shown, workspace }, range) => patchOf(workspace, (await compare(shown, range)).changes),
  takeCheckpoint: ({ shown }, { name }) => takeCheckpoint(shown, name),
  nameCheckpoint: ({ shown }, { number, name }) => nameCheckpoint(shown, number, name),
  async bisect({ shown }, { command }) {
    if (shown.workspace.host.trust() === 'untrusted')
      throw new UserError(t('Bisect runs a command, so the workspace must be trusted first.'));
    await (await whenStill(shown, () => PendingPreview.plan(shown, bisectIntent(shown, command)))).show();
  },
  keep: ({ shown }, { paths }) => shown.review.keep(paths),

  rewind: ({ shown }, request) => requestRewind(shown, request),
  chooseFiles: (sessions, { paths, choice }) => previewOf(sessions).choose(paths, choice),
  openPreviewDiff: (sessions, { path }) => previewOf(sessions).openDiff(path),
  editConflict: (sessions, { path }) => previewOf(sessions).editConflict(path),
  applyPreview: (sessions, { id, lesson }) => previewOf(sessions, id).apply(lesson),
  cancelPreview: ({ shown }) => shown.preview?.close(),
};
