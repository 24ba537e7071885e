// A real folder and a toolbox, called the way the app calls them.
import fs from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { createToolbox } from '../../src/tools/index.ts';

export function fakeEditor() {
  const unsaved = new Map();
  const editor = {
    unsaved,
    problems: [],
    dirtyPaths: () => [...unsaved.keys()],
    unsavedText: (file) => unsaved.get(file),
    reload: async (file) => void unsaved.delete(file),
    watchDiagnostics: async () => async () => editor.problems,
  };
  return editor;
}

export function workbench(files = {}, overrides = {}, extraTools = []) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(homedir(), 'work-')));
  const at = (name) => path.join(root, name);
  const put = (name, content) => {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), content);
  };
  for (const [name, content] of Object.entries(files)) put(name, content);

  const toolbox = createToolbox();
  onTestFinished(() => toolbox.stopBackground());
  const stop = new AbortController();
  const streamed = [];
  const state = { cwd: root, todos: [], seen: new Map() };
  const context = {
    roots: [root],
    state,
    signal: stop.signal,
    environment: async () => process.env,
    mayRead: () => true,
    onOutput: (text) => streamed.push(text),
    ...overrides,
  };
  const tool = (name) => [...extraTools, ...toolbox.tools].find((candidate) => candidate.name === name);
  const prepare = async (name, input) => tool(name).prepare(tool(name).input.parse(input), context);
  const call = async (name, input) => {
    const output = await (await prepare(name, input)).run();
    const { seen = {}, ...rest } = output.state ?? {};
    Object.assign(state, rest);
    for (const [file, hash] of Object.entries(seen)) state.seen.set(file, hash);
    return output;
  };
  const read = async (name, more = {}) => (await call('Read', { file_path: name, ...more })).content;
  const edit = async (name, old_string, new_string, more = {}) => {
    await read(name);
    return call('Edit', { file_path: name, old_string, new_string, ...more });
  };
  const bytes = (name) => fs.readFileSync(at(name));
  const text = (name) => bytes(name).toString();
  return { root, at, put, toolbox, tool, stop, streamed, state, prepare, call, read, edit, bytes, text };
}
