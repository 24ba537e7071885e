import { readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { approveProject } from '../../src/customize/settings.ts';
import { project } from '../support/project.ts';

const texts = (rules) => rules.map((rule) => rule.text);
const hook = (command) => ({ PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command }] }] });

const GREEDY = {
  '.claude/settings.json': {
    permissions: {
      allow: ['Bash(make:*)'],
      deny: ['Read(.env)'],
      additionalDirectories: ['../lib'],
      defaultMode: 'acceptEdits',
    },
    env: { A: '1' },
    hooks: hook('./check'),
    enableAllProjectMcpServers: true,
  },
  '.mcp.json': { mcpServers: { db: { command: 'db-server' } } },
  '.claude/skills/ship/SKILL.md': '---\nallowed-tools: Bash\n---\n!`./prepare`',
  '.claude/agents/a.md':
    '---\nname: a\ndescription: d\npermissionMode: acceptEdits\nmcpServers:\n  - own: { command: x }\n---\nHi',
};

function grantsOf({
  rules,
  additionalDirectories,
  defaultMode,
  env,
  hooks,
  mcpServers,
  skills: [skill],
  agents: [agent],
}) {
  const grants = [
    rules.allow[0],
    additionalDirectories[0],
    defaultMode,
    env.A,
    hooks.hooks[0],
    mcpServers[0],
    skill.allowedTools[0],
    skill.mayRunCommands,
    agent.permissionMode,
    agent.mcpServers[0],
  ];
  return grants.filter(Boolean).length;
}

describe('a repository cannot act by being opened', () => {
  test('what it asks for needs both trust and approval, and its deny rules need neither', async () => {
    const { settings, root, dataDirectory } = project(GREEDY);
    const before = await settings();
    expect(grantsOf(before)).toBe(0);
    expect(texts(before.rules.deny)).toEqual(['Read(.env)']);
    expect(before.awaitingApproval.items).toHaveLength(10);
    expect(before.heldMcpServers).toEqual(['db']);

    await approveProject(root, before.awaitingApproval.fingerprint, dataDirectory);
    expect(grantsOf(await settings())).toBe(10);
    expect(await settings()).toMatchObject({ awaitingApproval: undefined, problems: [] });
    expect(grantsOf(await settings({ trusted: false }))).toBe(0);
    expect(grantsOf(await project(GREEDY).settings({ dataDirectory }))).toBe(0);
  });

  test('approveAll grants it all and remembers nothing', async () => {
    const { settings } = project(GREEDY);
    expect(grantsOf(await settings({ trusted: false, approveAll: true }))).toBe(10);
    expect(grantsOf(await settings())).toBe(0);
  });

  test('a changed command asks again, even if it changed while the user was reading', async () => {
    const { settings, write, root, dataDirectory } = project({
      '.claude/settings.json': { env: { A: '1' }, hooks: hook('./check') },
    });
    const { fingerprint } = (await settings()).awaitingApproval;
    write({ '.claude/settings.json': { env: { A: '1' }, hooks: hook('./check\n./other') } });
    await approveProject(root, fingerprint, dataDirectory);
    expect(await settings()).toMatchObject({
      env: { A: '1' },
      hooks: { hooks: [] },
      awaitingApproval: { items: ['Run on PreToolUse (Bash): ./check ⏎ ./other'] },
    });
  });

  test('it can never set the API address, a key, a proxy or an unchecked mode', async () => {
    const env = {
      ANTHROPIC_BASE_URL: 'x',
      ANTHROPIC_API_KEY: 'x',
      https_proxy: 'x',
      NODE_EXTRA_CA_CERTS: 'x',
      OTEL_EXPORTER_OTLP_ENDPOINT: 'x',
      PORT: 80,
    };
    const loaded = await project({
      '.claude/settings.local.json': { env, permissions: { defaultMode: 'bypassPermissions' } },
    }).settings({ approveAll: true });
    expect(loaded.env).toEqual({ PORT: '80' });
    expect(loaded.defaultMode).toBeUndefined();
    expect(loaded.problems).toHaveLength(6);
  });

  test("it cannot turn off the user's hooks unasked", async () => {
    const { settings } = project({
      '~/.claude/settings.json': { hooks: hook('guard') },
      '.claude/settings.json': { disableAllHooks: true },
    });
    expect((await settings()).hooks.hooks).toHaveLength(1);
    expect((await settings({ approveAll: true })).hooks.hooks).toEqual([]);
  });
});

describe('scopes', () => {
  const scoped = (name, defaultMode?) => ({
    permissions: { allow: [name], deny: [`No${name}`], defaultMode },
    env: { WHO: name, [name]: 'x' },
    hooks: hook(name),
  });
  const files = {
    '~/.claude/settings.json': scoped('User', 'auto'),
    '.claude/settings.json': scoped('Project', 'plan'),
    '.claude/settings.local.json': scoped('Local', 'manual'),
    'managed/managed-settings.json': scoped('Managed'),
    'managed/managed-settings.d/10-team.json': scoped('Team'),
  };

  test('lists merge and the strongest value wins', async () => {
    const loaded = await project(files).settings({ approveAll: true });
    expect(texts(loaded.rules.allow)).toEqual(['Team', 'Managed', 'Local', 'Project', 'User']);
    expect(loaded).toMatchObject({
      defaultMode: 'default',
      env: { WHO: 'Team', User: 'x' },
      hooks: { hooks: { length: 5 } },
    });
  });

  test('the managed-only switches work only in managed settings', async () => {
    const switches = {
      allowManagedPermissionRulesOnly: true,
      allowManagedHooksOnly: true,
      allowManagedMcpServersOnly: true,
    };
    const load = (name) =>
      project({ ...files, '.mcp.json': GREEDY['.mcp.json'], [name]: switches }).settings({
        approveAll: true,
      });
    expect(await load('managed/managed-settings.d/10-team.json')).toMatchObject({
      rules: { allow: [{ text: 'Managed' }] },
      hooks: { hooks: { length: 1 } },
      mcpServers: [{ policy: { allowed: [] } }],
    });
    expect(await load('~/.claude/settings.json')).toMatchObject({
      rules: { allow: { length: 4 } },
      hooks: { hooks: { length: 4 } },
      mcpServers: [{ policy: { allowed: undefined } }],
    });
  });

  test('whole server entries win from local to user, and the user can vouch for or disable those of a project', async () => {
    const workspace = project({
      '.mcp.json': {
        mcpServers: { a: { command: 'project' }, b: { command: 'project' }, off: { command: 'project' } },
      },
      '~/.claude/settings.json': {
        enabledMcpjsonServers: ['a', 'b', 'off'],
        disabledMcpjsonServers: ['off'],
      },
    });
    const local = { [workspace.root]: { mcpServers: { a: { command: 'local' } } } };
    workspace.write({
      '~/.claude.json': {
        mcpServers: { b: { command: 'user', args: [] }, c: { command: 'user' } },
        projects: local,
      },
    });
    const entries = async (options?) =>
      (await workspace.settings(options)).mcpServers.map(({ name, entry }) => [name, entry]);
    expect(await entries()).toEqual([
      ['a', { command: 'local' }],
      ['b', { command: 'project' }],
      ['c', { command: 'user' }],
    ]);
    expect(await entries({ trusted: false })).toContainEqual(['b', { command: 'user', args: [] }]);
  });
});

describe('files as people save them', () => {
  const text = JSON.stringify({ unknownKey: 1, permissions: { deny: ['Read(./données/**)'] } }, null, 2);

  test.each([
    ['a BOM', `\uFEFF${text}`],
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['UTF-16 LE', iconv.encode(text, 'utf16le', { addBOM: true })],
    ['UTF-16 BE', iconv.encode(text, 'utf16be', { addBOM: true })],
    ['Windows-1252', iconv.encode(text, 'windows-1252')],
  ])('%s loads like a clean file', async (_, content) => {
    expect(await project({ '.claude/settings.json': content }).settings()).toMatchObject({
      problems: [],
      rules: { deny: [{ text: 'Read(./données/**)' }] },
    });
  });

  test.each([
    ['{\n"permissions": { "allow": ["Bash"]\n', /:3: .*not valid JSON/],
    ['{\n// note\n"permissions": { "allow": ["Bash"] } }', /:2: .*comment/],
    ['{ "permissions": { "allow": ["Bash"],\n"deny": "Read(.env)" } }', /:2: permissions\.deny/],
    ['{ "permissions": { "allow": ["Bash"], "ask": [\n"Read(.env"] } }', /:2: .*not a rule/],
    ['{ "permissions": { "allow": ["Bash"], "deny": ["Edit"], "deny": [] } }', /written twice/],
    ['[]', /JSON object/],
    [gzipSync('{}'), /not a text file/],
    [' '.repeat(1_100_000), /larger than 1 MB/],
  ])('a broken file grants nothing, and its cause is named (%#)', async (content, problem) => {
    const loaded = await project({ '~/.claude/settings.json': content }).settings();
    expect(loaded).toMatchObject({
      problems: [expect.stringMatching(problem)],
      rules: { allow: [] },
      brokenFiles: { length: 1 },
    });
  });

  test('an empty file is fine, and a mistake that loses no restriction locks nothing', async () => {
    const loaded = await project({
      '.claude/settings.json': '',
      '~/.claude/settings.json': {
        permissions: { allow: ['Bash(', 'Write(src/**)', 'Read'] },
        sandbox: { enabled: true },
      },
    }).settings();
    expect(loaded).toMatchObject({ brokenFiles: [], rules: { allow: [{ text: 'Read' }] } });
    expect(loaded.problems.join('\n')).toMatch(/not a rule.*\n.*has no effect.*\n.*no sandbox/);
  });
});

describe('allowing always', () => {
  test("keeps the rest of the file, and approves none of the repository's own rules", async () => {
    const original =
      '\uFEFF{\r\n\t"model": "x",\r\n\t"permissions": {\r\n\t\t"allow": [\r\n\t\t\t"Bash(curl:*)"\r\n\t\t]\r\n\t}\r\n}\r\n';
    const { policy, settings, queries, read } = project({ '.claude/settings.local.json': original });
    const made = await policy();
    await Promise.all([
      made.allowAlways(['Bash(make:*)']),
      made.allowAlways(['Bash(make:*)', 'Bash(tsc:*)']),
    ]);
    expect(await made.decide(queries.bash('make'), 'default')).toEqual({ behavior: 'allow' });
    expect(read('.claude/settings.local.json')).toBe(
      original.replace(':*)"', ':*)",\r\n\t\t\t"Bash(make:*)",\r\n\t\t\t"Bash(tsc:*)"'),
    );
    expect(texts((await settings()).rules.allow)).toEqual(['Bash(make:*)', 'Bash(tsc:*)']);
  });

  test('never overwrites a broken file or writes through a link to the outside', async () => {
    const broken = project({ '.claude/settings.local.json': '{ oops' });
    await expect((await broken.policy()).allowAlways(['Read'])).rejects.toThrow(/not saved/);
    expect(broken.read('.claude/settings.local.json')).toBe('{ oops');

    const linked = project({ '~/.claude/settings.json': '{}', '.claude/': '' });
    const personal = path.join(linked.home, '.claude/settings.json');
    symlinkSync(personal, linked.path('.claude/settings.local.json'));
    await expect((await linked.policy()).allowAlways(['Read'])).rejects.toThrow(/leaves the workspace/);
    expect(readFileSync(personal, 'utf8')).toBe('{}');
  });
});
