import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { estimateTokens } from '../../src/model/estimate.ts';
import { toolDefinition } from '../../src/tools/define.ts';
import { expandMcpCommand, mcpCommands } from '../../src/tools/mcp-content.ts';
import { mcpNotice, mcpTools, resolveMcpCall } from '../../src/tools/mcp.ts';
import { converse } from '../model/conversation.ts';
import { awkwardServer, everythingServer, filesystemServer, mcpBench } from '../support/mcp/index.ts';

const namesOf = (tools) => tools.map((tool) => tool.name);

test('with no server there are no tools and no notice', () => {
  const { servers } = mcpBench({});
  expect([mcpTools(servers), mcpNotice(servers, [])]).toEqual([[], '']);
  expect(resolveMcpCall(servers, { name: 'Read', input: {} })).toBeUndefined();
});

test("connected servers' tools are listed with their own schemas, in a request that the API takes", async () => {
  const { servers, status } = mcpBench({
    demo: everythingServer(),
    files: filesystemServer(),
    'odd one': awkwardServer(),
  });
  await status();
  const tools = mcpTools(servers).map(toolDefinition);
  const { send } = await converse();
  await send('Hi', { tools });

  const schemaOf = (name) => tools.find((tool) => tool.name === name)?.input_schema;
  expect(schemaOf('mcp__demo__echo')).toMatchObject({
    properties: { message: { type: 'string' } },
    required: ['message'],
  });
  expect(schemaOf('mcp__odd_one__nested')).toMatchObject({
    properties: { id: { $ref: '#/$defs/Id' } },
    $defs: { Id: { type: 'integer' } },
  });
  expect(mcpNotice(servers, namesOf(tools))).toMatch(
    /CallMcpTool: mcp__odd_one__either, mcp__odd_one__invalid$/,
  );
  expect(mcpNotice(servers, namesOf(tools))).toContain('The MCP server demo says');
});

test('tools with awkward names each stay reachable', async () => {
  const { servers, status, text } = mcpBench({ odd: awkwardServer() });
  await status();
  const names = namesOf(mcpTools(servers)).filter((name) => /a_b|long/.test(name));
  expect(await Promise.all(names.map((name) => text(name)))).toEqual(['a.b', 'a_b', 'long'.repeat(40)]);
});

test('a server that connects late is announced, and reached under its own name', async () => {
  const { root, servers, status, text } = mcpBench({ late: awkwardServer('after', 'go') });
  const names = namesOf(mcpTools(servers));
  expect(names).toEqual(['ListMcpTools', 'CallMcpTool', 'ListMcpResourcesTool', 'ReadMcpResourceTool']);
  expect(mcpNotice(servers, names)).toContain('not connected yet');

  const listed = text('ListMcpTools', { server: 'late', filter: 'nested' });
  writeFileSync(join(root, 'go'), '');
  expect(JSON.parse(await listed)).toMatchObject([
    { name: 'mcp__late__nested', input_schema: { required: ['id'] } },
  ]);
  await status();
  expect(mcpNotice(servers, names)).toContain('mcp__late__pid');

  const input = { name: 'mcp__late__nested', arguments: { id: 1 } };
  expect(resolveMcpCall(servers, { name: 'CallMcpTool', input })).toMatchObject({
    tool: { name: input.name },
    input: { id: 1 },
  });
  expect(await text('CallMcpTool', input)).toBe('nested');
  await expect(text('CallMcpTool', { name: 'Bash' })).rejects.toThrow(/No MCP server offers Bash/);
  await expect(text('mcp__late__missing')).rejects.toThrow(/has no tool/);
  await expect(text('ListMcpTools', { server: 'other' })).rejects.toThrow(/The servers are: late/);
});

test('a tool that a server adds later is announced', async () => {
  const { servers, status, call } = mcpBench({ odd: awkwardServer() });
  await status();
  const names = namesOf(mcpTools(servers));
  await call('mcp__odd__grow');
  await expect.poll(() => mcpNotice(servers, names)).toContain('mcp__odd__grown');
});

test('every call asks for a full checkpoint, and nothing is written before it runs', async () => {
  const { root, prepare } = mcpBench({ files: filesystemServer() });
  const path = join(root, 'a.txt');
  const write = await prepare('mcp__files__write_file', { path, content: 'new' });
  expect(write).toMatchObject({ writes: 'anything', access: { kind: 'named', readOnly: false } });
  expect(await prepare('mcp__files__read_text_file', { path })).toMatchObject({
    writes: 'anything',
    access: { readOnly: true },
  });
  expect(() => readFileSync(path)).toThrow(/ENOENT/);
  await write.run();
  expect(readFileSync(path, 'utf8')).toBe('new');
});

describe('a result', () => {
  test('is capped, never empty, and holds no broken image', async () => {
    const { call, text } = mcpBench({ odd: awkwardServer() });
    const flood = await text('mcp__odd__flood');
    expect(flood).toMatch(/^first[^]*last\n\[The output was cut/);
    expect(estimateTokens(flood)).toBeLessThan(25_100);
    expect(await call('mcp__odd__nothing')).toMatchObject({ isError: true, content: '(no output)' });
    expect(await text('mcp__odd__broken')).toContain('cannot be shown');
  });

  test('carries images, and the complaint about bad input', async () => {
    const { call } = mcpBench({ demo: everythingServer() });
    expect((await call('mcp__demo__get-tiny-image')).content.map((block) => block.type)).toContain('image');
    expect((await call('mcp__demo__get-sum', { a: 'one' })).isError).toBe(true);
  });

  test('shows progress, and Stop ends the wait but not the server', async () => {
    const { call, text } = mcpBench({ demo: everythingServer() });
    const stop = new AbortController();
    const context = { signal: stop.signal, onOutput: (line) => stop.abort(line) };
    const output = await call(
      'mcp__demo__trigger-long-running-operation',
      { duration: 600, steps: 6000 },
      context,
    );
    expect([stop.signal.reason, output.killed]).toEqual(['1/6000\n', true]);
    expect(await text('mcp__demo__echo', { message: 'on' })).toBe('Echo: on');
  });
});

test('resources are listed and read', async () => {
  const { status, text } = mcpBench({ demo: everythingServer() });
  await status();
  const [{ server, uri }] = JSON.parse(await text('ListMcpResourcesTool'));
  expect(await text('ReadMcpResourceTool', { server, uri })).toMatch(/^# /);
  await expect(text('ReadMcpResourceTool', { server, uri: 'demo://none' })).rejects.toThrow(/not found/);
});

test('prompts are commands that take arguments', async () => {
  const { servers, signal } = mcpBench({ demo: everythingServer() });
  const name = 'mcp__demo__args-prompt';
  const expand = async (typed) => (await expandMcpCommand(servers, name, typed, signal))[0].text;
  expect(await expand('"Santa Fe" New Mexico')).toBe("What's weather in Santa Fe, New Mexico?");
  expect(await expand('Oslo')).toBe("What's weather in Oslo?");
  await expect(expand('')).rejects.toThrow(`Usage: /${name} <city> [state]`);
  expect(mcpCommands(servers)).toContainEqual(
    expect.objectContaining({ name, argumentHint: '<city> [state]' }),
  );
  expect(await expandMcpCommand(servers, 'review', '', signal)).toBeUndefined();
});

describe("a server's request for input", () => {
  const ask = (context) =>
    mcpBench({ demo: everythingServer() }).text('mcp__demo__trigger-elicitation-request', {}, context);

  test('is put to the user, again where an answer does not suit', async () => {
    const rounds = [];
    const askUser = async (questions) => {
      rounds.push(questions);
      const typed = { String: 'Ada', Boolean: 'Yes', Integer: rounds.length === 1 ? '2.5' : '7' };
      return questions.map(({ header }) => [typed[header] ?? 'Skip']);
    };
    const result = await ask({ askUser });
    expect(JSON.parse(result.slice(result.indexOf('{')))).toMatchObject({
      action: 'accept',
      content: { name: 'Ada', check: true, integer: 7 },
    });
    expect(rounds[0][0].question).toMatch(/^demo asks: /);
    expect(rounds[1]).toHaveLength(1);
    expect(rounds[0].every(({ options }) => options.length >= 2 && options.length <= 4)).toBe(true);
  });

  test('is declined when nobody can be asked', async () => {
    expect(await ask({ askUser: async () => undefined })).toContain('"decline"');
  });

  test('can be answered by a hook', async () => {
    expect(
      await ask({ hook: async (server) => ({ action: 'accept', content: { name: server } }) }),
    ).toContain('"name": "demo"');
  });
});
