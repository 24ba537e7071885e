// The real app on a real folder and store, talking to the stand-in, with a panel's view built from its updates.
import { expect, onTestFinished, vi } from 'vitest';
import { createApp } from '../../src/app/app.ts';
import { APP_REQUESTS } from '../../src/protocol/requests.ts';
import { Update } from '../../src/protocol/state.ts';
import { startStandIn } from './stand-in/index.ts';
import { tempWorkspace } from './tree.ts';

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

/** A folder and a stand-in. Every request that it gets must be valid. */
export async function project(files = {}, standIn = {}) {
  const folder = tempWorkspace(files);
  const api = await startStandIn(standIn);
  onTestFinished(async () => {
    await api.close();
    expect(api.rejections.filter((text) => !/prompt is too long|invalid API key/.test(text))).toEqual([]);
  });
  return { ...folder, api };
}

/** A window on the project. Approvals are skipped unless `preferences.permissionMode` says otherwise. */
export async function openWindow(where, { preferences = {}, host = {} } = {}) {
  const editor = recordingEditor();
  const memory = (where.memory ??= new Map());
  const settings = { baseUrl: where.api.url, permissionMode: 'bypassPermissions', ...preferences };
  const app = createApp({
    roots: [where.root],
    storage: { explicit: where.storage },
    preferences: () => settings,
    apiKey: async () => where.api.apiKey,
    trust: () => 'trusted',
    environment: async () => process.env,
    memory: { get: (key) => memory.get(key), set: (key, value) => memory.set(key, value) },
    editor,
    log: (_level, message) => logged.push(message),
    ...host,
  });
  const logged = [];
  const updates = [];
  const panel = { status: undefined, items: [], nodes: [], preview: null, composed: [] };
  app.onUpdate((update) => {
    updates.push(update);
    follow(panel, Update.parse(update));
  });
  onTestFinished(() => app.close());
  follow(panel, { type: 'reset', state: APP_REQUESTS.getState.output.parse(await app.requests.getState()) });

  const window = {
    app,
    ...app.requests,
    panel,
    updates,
    editor,
    logged,
    settings,
    /** Sends a prompt without waiting for its turn. */
    type: (text, attachments = []) => app.requests.send({ text, attachments }),
    /** A whole turn, answered by these replies. */
    async turn(text, ...replies) {
      where.api.reply(...replies);
      await window.type(text);
      await app.idle();
    },
    asked: () => eventually(() => panel.status.ask ?? Promise.reject(new Error('Nothing is asked.'))),
    async answerWith(reply) {
      const { id, ask } = await window.asked();
      await app.requests.answer({ id, reply });
      await eventually(() => expect(panel.status.ask?.id).not.toBe(id));
      return ask;
    },
    apply: (lesson?) => app.requests.applyPreview({ id: panel.preview.id, lesson }),
    /** Previews, if there is anything to preview, and applies. */
    async restore(request) {
      await app.requests.rewind(request);
      if (panel.preview) await window.apply();
    },
    goTo: (number, mode = 'both', { before = false, ...more } = {}) =>
      window.restore({ kind: 'rewind', to: { number, before }, mode, ...more }),
    node: (number) => panel.nodes.find((node) => node.number === number),
  };
  return window;
}

function recordingEditor() {
  const unsaved = new Map();
  const editor = {
    unsaved,
    shown: [],
    previewed: [],
    restored: [],
    conflict: undefined,
    buffers: {
      dirtyPaths: () => [...unsaved.keys()],
      unsavedText: (path) => unsaved.get(path),
      reload: async (path) => void unsaved.delete(path),
      watchDiagnostics: async () => async () => [],
    },
    showDiff: async (title, diff) => void editor.shown.push({ title, diffs: [diff] }),
    showDiffs: async (title, diffs) => void editor.shown.push({ title, diffs }),
    showPreview: async (_title, diffs) => void (editor.previewed = diffs),
    editConflict: async (path, markedUp, save) => void (editor.conflict = { path, markedUp, save }),
    filesRestored: async (paths) => void editor.restored.push(...paths),
    mentionText: async (kind) => `the ${kind} text`,
    openFile: async (path) => void editor.shown.push({ path }),
    pickExportFile: async () => undefined,
  };
  return editor;
}

function follow(panel, update) {
  const replace = (list, item, key) => list.map((each) => (each[key] === item[key] ? item : each));
  switch (update.type) {
    case 'reset': {
      const { status, chat, timeline, preview } = update.state;
      return Object.assign(panel, { status, items: chat.items, nodes: timeline.nodes, preview });
    }
    case 'status':
      return (panel.status = { ...panel.status, ...update.status });
    case 'addItem':
      return panel.items.push(update.item);
    case 'changeItem':
      return (panel.items = replace(panel.items, update.item, 'id'));
    case 'appendText': {
      const item = panel.items.find(({ id }) => id === update.id);
      return item && (item[item.kind === 'tool' ? 'output' : 'text'] += update.text);
    }
    case 'removeItems':
      return (panel.items = panel.items.filter(({ id }) => !update.ids.includes(id)));
    case 'node':
      if (update.node.number > (panel.nodes.at(-1)?.number ?? 0)) return panel.nodes.push(update.node);
      return (panel.nodes = replace(panel.nodes, update.node, 'number'));
    case 'preview':
      return (panel.preview = update.preview);
    case 'compose':
      return panel.composed.push(update.draft.text);
    default:
      return undefined;
  }
}
