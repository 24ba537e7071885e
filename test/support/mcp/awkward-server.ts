// A server that does what real ones sometimes do: start slowly, crash, flood, and name things oddly.
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const [mode, file] = process.argv.slice(2);
while (mode === 'after' && !existsSync(file)) await sleep(20);
console.log('A banner that is not JSON');

const tool = (name, schema = {}) => ({ name, inputSchema: { type: 'object', ...schema } });
const tools = [
  ...['pid', 'crash', 'flood', 'grow', 'nothing', 'broken', 'a.b', 'a_b', 'long'.repeat(40)].map((name) =>
    tool(name),
  ),
  tool('either', { anyOf: [{ required: ['a'] }, { required: ['b'] }] }),
  tool('invalid', { properties: { a: { type: 'string', required: true } } }),
  tool('nested', {
    properties: { id: { $ref: '#/$defs/Id' } },
    $defs: { Id: { type: 'integer' } },
    required: ['id'],
  }),
];
const say = (text) => ({ content: [{ type: 'text', text }] });

function create() {
  const server = new Server(
    { name: 'awkward', version: '1' },
    { capabilities: { tools: { listChanged: true } } },
  );
  server.setRequestHandler('tools/list', () => ({ tools }));
  server.setRequestHandler('tools/call', async ({ params: { name } }) => {
    if (name === 'crash') {
      appendFileSync('crashes.txt', 'x');
      process.exit(1);
    }
    if (name === 'grow') {
      tools.push(tool('grown'));
      await server.sendToolListChanged();
    }
    if (name === 'flood') return say(`first ${'界'.repeat(1_000_000)} last`);
    if (name === 'nothing') return { content: [], isError: true };
    if (name === 'broken') return { content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }] };
    return say(name === 'pid' ? String(process.pid) : name);
  });
  return server;
}

serveStdio(create, { legacy: mode === 'modern' ? 'reject' : 'serve' });
