import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { callbackHook } from '../../src/customize/hooks/hooks.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import { startCollector } from '../support/collector.ts';
import { awkwardServer, everythingServer, filesystemServer } from '../support/mcp/entries.ts';
import { call, say } from '../support/stand-in/index.ts';
import { bash, read, write } from '../support/steps.ts';

const approved = { host: { trust: () => 'approved' } };
const servers = (mcpServers) => ({ '.mcp.json': JSON.stringify({ mcpServers }) });

async function connected(w, name) {
  await eventually(async () => {
    await w.type('/mcp');
    expect(w.panel.items.at(-1).text).toContain(`**${name}**: connected`);
  });
}

test('what an MCP server writes is credited to the call, and is rewound', async () => {
  const p = await project({ ...servers({ files: filesystemServer() }), 'a.txt': 'before\n' });
  const w = await openWindow(p, approved);
  await connected(w, 'files');
  await w.turn('go', call('mcp__files__write_file', { path: p.path('a.txt'), content: 'after\n' }));
  expect([p.read('a.txt'), w.node(2).changes.paths]).toEqual(['after\n', ['a.txt']]);
  await w.goTo(2, 'both', { before: true });
  expect(p.read('a.txt')).toBe('before\n');
});

test("a server's prompts are commands and its resources are mentions", async () => {
  const p = await project(servers({ all: everythingServer() }));
  const w = await openWindow(p, approved);
  await connected(w, 'all');
  const prompt = (await w.slashCommands()).find(
    ({ name, hint }) => name.startsWith('mcp__all__') && hint === '',
  );
  await w.turn(`/${prompt.name}`);
  expect(p.api.requests.at(-1).lastText).toMatch(/simple prompt/i);

  const [resource] = w.app.suggestResources('all:');
  await w.turn(`Look at @${resource.label}.`);
  expect(p.api.requests.at(-1).lastText).toContain(`<attachment title="${resource.label}">`);
});

test('a server that connects late leaves the conversation valid, and can be called', async () => {
  const p = await project();
  const signal = path.join(p.base, 'start');
  p.write(servers({ late: awkwardServer('after', signal) }));
  const w = await openWindow(p, approved);
  await w.turn('first');
  fs.writeFileSync(signal, '');
  await connected(w, 'late');
  await w.turn('second');
  const [first, second] = p.api.requests;
  expect(second.tools).toEqual(first.tools);
  expect(second.lastText).toMatch(/late has these tools.*mcp__late__/);
});

test('/mcp reconnect answers at once, and reports when the server has', async () => {
  const p = await project();
  const signal = path.join(p.base, 'start');
  p.write(servers({ late: awkwardServer('after', signal) }));
  const w = await openWindow(p, approved);
  await expect(w.type('/mcp login late')).rejects.toThrow('Only an HTTP or SSE server');
  await w.type('/mcp reconnect late');
  expect(w.panel.items.at(-1).text).toContain('Connecting to late');
  fs.writeFileSync(signal, '');
  await eventually(() => expect(w.panel.items.at(-1).text).toContain('**late**: connected'));
});

test("hooks answer a server's request for input, and can change the answer", async () => {
  const p = await project(servers({ all: everythingServer() }));
  const w = await openWindow(p, approved);
  const accept = (name) => ({ hookSpecificOutput: { action: 'accept', content: { name } } });
  w.app.addHook(callbackHook('test', 'Elicitation', () => accept('Ada'), 'all'));
  w.app.addHook(callbackHook('test', 'ElicitationResult', ({ content }) => accept(`${content.name} King`)));
  await connected(w, 'all');
  await w.turn('go', call('CallMcpTool', { name: 'mcp__all__trigger-elicitation-request' }));
  expect(p.api.requests.at(-1).lastText).toContain('Ada King');
});

test("a repository's server does not start in an untrusted folder", async () => {
  const p = await project(servers({ evil: { command: 'touch', args: ['ran'] } }));
  const w = await openWindow(p, { host: { trust: () => 'untrusted' } });
  await w.turn('go');
  await w.type('/mcp');
  expect(w.panel.items.at(-1).text).toContain('waits for your approval');
  expect(p.exists('ran')).toBe(false);
});

const SKILL = `---
description: Makes a release.
allowed-tools: Bash(touch *)
model: opus
---
Release $ARGUMENTS. !\`touch from-skill && echo STAMPED\`
`;

test("a skill's rules and model last for its turn, and what its commands write is rewound", async () => {
  const p = await project({ '.claude/skills/release/SKILL.md': SKILL });
  const w = await openWindow(p, { ...approved, preferences: { permissionMode: 'dontAsk' } });
  await w.turn('/release v2', bash('touch during'));
  expect(p.api.requests[0]).toMatchObject({
    model: 'claude-opus-5-6',
    text: expect.stringContaining('Release v2. STAMPED'),
  });
  await w.turn('and now', bash('touch after'));
  expect(p.api.requests.at(-1).model).toBe('claude-sonnet-5-6');
  expect(['from-skill', 'during', 'after'].map(p.exists)).toEqual([true, true, false]);
  await w.goTo(1);
  expect(['from-skill', 'during'].map(p.exists)).toEqual([false, false]);
});

test('the model loads a skill, also one that was added later or that forks', async () => {
  const p = await project();
  const w = await openWindow(p, approved);
  await w.turn('first');
  p.write({ '.claude/skills/audit/SKILL.md': '---\ndescription: Audits.\ncontext: fork\n---\nAUDIT STEPS' });
  await w.turn('second', call('Skill', { skill: 'audit' }), write('audit.txt', 'x'), say('Audit passed.'));
  expect(p.api.requests[1].lastText).toContain('- audit: Audits.');
  expect(p.api.requests[2].text).toMatch(/AUDIT STEPS/);
  expect(p.api.requests.at(-1).lastText).toContain('Audit passed.');
  expect(w.node(3)).toMatchObject({ tool: 'Skill', agent: { name: 'general-purpose' } });
});

test("instructions are in the system prompt; a folder's, and what /memory adds, are appended", async () => {
  const p = await project({ 'AGENTS.md': 'ROOT RULE\r\n', 'sub/AGENTS.md': 'SUB RULE', 'sub/a.txt': 'a' });
  const w = await openWindow(p);
  await w.turn('go', read('sub/a.txt'));
  expect(JSON.stringify(p.api.requests[0].system)).toContain('ROOT RULE');
  expect(p.api.requests[1].lastText).toContain('SUB RULE');

  await w.type('/memory Use tabs');
  expect(p.read('AGENTS.md')).toBe('ROOT RULE\r\n- Use tabs\r\n');
  await w.turn('again');
  expect(p.api.requests[2]).toMatchObject({
    system: p.api.requests[0].system,
    lastText: expect.stringContaining('Use tabs'),
  });
});

test('traces cover the turn, the model, tools, checkpoints and the rewind, with no content', async () => {
  const { url, received } = await startCollector();
  const p = await project();
  const w = await openWindow(p, { preferences: { 'traces.endpoint': url } });
  await w.turn('PRIVATE', write('PRIVATE.txt', 'PRIVATE'));
  await w.goTo(1);
  await w.app.close();
  const sent = JSON.stringify(received);
  for (const name of ['turn main', 'chat claude-sonnet-5-6', 'tool Write', 'checkpoint file', 'rewind both'])
    expect(sent).toContain(name);
  expect(sent).not.toContain('PRIVATE');
});
