// The panel's requests, each handed to the part of the app that answers it.
import { t } from '@vscode/l10n';
import { UserError } from '../platform/errors.ts';
import type { AppRequests } from '../protocol/requests.ts';
import { listSessions } from '../session/catalog.ts';
import { restoreFromAgent } from './agents/restores.ts';
import { compare, openDiff } from './changes/diffs.ts';
import { patchOf } from './changes/patch.ts';
import { configureWithHooks } from './customize/lifecycle.ts';
import { bisectIntent } from './rewind/bisect.ts';
import type { PendingPreview } from './rewind/preview.ts';
import { planWhenStill, requestRewind } from './rewind/rewinds.ts';
import { nameCheckpoint, takeCheckpoint } from './session/manual.ts';
import type { Session } from './session/session.ts';
import type { Sessions } from './session/sessions.ts';
import { slashCommands, submit } from './slash/commands.ts';
import { startTurn } from './turn/turn.ts';
import { changedFile } from './view/authors.ts';
import { callItemId } from './view/chat-items.ts';
import { findNodes } from './view/search.ts';

const PROMPTS_RECALLED = 200;

type Answer<Request> = Request extends (input: infer Input) => Promise<infer Output>
  ? (sessions: Sessions, input: Input) => Output | Promise<Output>
  : never;

type Answers = { [Name in Exclude<keyof AppRequests, 'getState'>]: Answer<AppRequests[Name]> };

function previewOf({ shown }: Sessions, id?: string): PendingPreview {
  if (shown.preview && (id === undefined || shown.preview.id === id)) return shown.preview;
  throw new UserError(t('That preview is no longer open. Start the rewind again.'));
}

async function stop(session: Session): Promise<void> {
  const { workspace, isBusy, delegation, team, subagents } = session;
  const { editor } = workspace.host;
  if (!isBusy || !editor) workspace.store.cancelScans();
  const stopOthers = () => {
    // Without an editor nothing else can stop background work.
    if (!editor) return session.stopBackground();
    // A team would wake its coordinator again. With no turn to stop, the subagents are what is meant.
    return Promise.all([team.pause(), isBusy ? undefined : subagents.stopAll()]);
  };
  await Promise.all([delegation ? undefined : stopOthers(), session.stop()]);
}

export const ANSWERS: Answers = {
  earlierItems: ({ shown }, { beforeId }) => shown.transcript.page(beforeId),
  findNodes: ({ shown }, { before, filter }) => findNodes(shown, before, filter),

  send: submit,
  stop: ({ shown }) => stop(shown),
  retry: ({ main }) => startTurn(main),
  answer: ({ main }, { id, reply }) => main.asks.answer(id, reply),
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
    if (result?.type !== 'result') return;
    if (result.agent) await shown.subagents.stop(result.stepId ?? '');
    else if (result.backgroundId) await shown.toolbox.stopCommand(result.backgroundId);
  },
  async promptHistory({ workspace }) {
    const prompts = (await listSessions(workspace.directory)).flatMap((session) => session.prompts);
    const newestFirst = prompts.toSorted((a, b) => a.time - b.time).toReversed();
    return [...new Set(newestFirst.map(({ text }) => text))].slice(0, PROMPTS_RECALLED);
  },
  slashCommands: ({ workspace }) =>
    slashCommands(workspace).map(({ name, hint, description }) => ({ name, hint, description })),

  listModels: async ({ workspace }) =>
    (await (await workspace.model()).list()).map(({ id, name, efforts }) => ({ id, name, efforts })),
  configure: ({ main }, options) => configureWithHooks(main, options),

  listSessions: (sessions, { query }) => sessions.list(query),
  newSession: (sessions) => void sessions.create(),
  openSession: (sessions, { id }) => sessions.open(id),
  renameSession: (sessions, { id, title }) => sessions.rename(id, title),
  deleteSession: (sessions, { id }) => sessions.delete(id),
  forkSession(sessions, point) {
    sessions.mainOnShow();
    return sessions.fork(point);
  },
  openAgent: (sessions, { id }) => sessions.showAgent(id),
  stopAgent: ({ main }, { id }) => main.subagents.stop(id),

  changedFiles: async ({ shown }, range) =>
    (await compare(shown, range)).changes.map((change) => changedFile(shown, change)),
  openDiff: ({ shown }, { range, path }) => openDiff(shown, range, path),
  patch: async ({ shown }, range) => patchOf(shown.workspace, (await compare(shown, range)).changes),
  takeCheckpoint: (sessions, { name }) => takeCheckpoint(sessions.mainOnShow(), name),
  nameCheckpoint: (sessions, { number, name }) => nameCheckpoint(sessions.mainOnShow(), number, name),
  async bisect(sessions, { command }) {
    const shown = sessions.mainOnShow();
    if (shown.workspace.host.trust() === 'untrusted')
      throw new UserError(t('Bisect runs a command, so the workspace must be trusted first.'));
    const preview = await planWhenStill(shown, () => bisectIntent(shown, command));
    await preview.show();
  },
  keep: ({ main }, { paths }) => main.review.keep(paths),

  rewind: (sessions, request) =>
    sessions.shown.delegation ? restoreFromAgent(sessions, request) : requestRewind(sessions.main, request),
  chooseFiles: (sessions, { paths, choice }) => previewOf(sessions).choose(paths, choice),
  openPreviewDiff: (sessions, { path }) => previewOf(sessions).openDiff(path),
  editConflict: (sessions, { path }) => previewOf(sessions).editConflict(path),
  applyPreview: (sessions, { id, lesson }) => previewOf(sessions, id).apply(lesson),
  async cancelPreview({ shown }) {
    await shown.preview?.close();
    shown.team.dispatch();
  },
};
