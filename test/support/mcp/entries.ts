import { fileURLToPath } from 'node:url';

const script = (path: string, ...args: string[]) => ({
  command: process.execPath,
  args: [fileURLToPath(new URL(path, import.meta.url)), ...args],
});
const published = (name: string) => `../../../node_modules/@modelcontextprotocol/${name}/dist/index.js`;

export const everythingServer = (transport = 'stdio') => script(published('server-everything'), transport);
export const filesystemServer = (folder = '${CLAUDE_PROJECT_DIR}') =>
  script(published('server-filesystem'), folder);
/** `modern` speaks only the newer protocol; `after <file>` starts once that file exists. */
export const awkwardServer = (...args: string[]) => script('./awkward-server.ts', ...args);
