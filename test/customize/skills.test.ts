import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { runCommand } from '../../src/customize/hooks/command.ts';
import { resolveEntry } from '../../src/customize/mcp/entry.ts';
import { useSkill } from '../../src/customize/use-skill.ts';
import { createSkillTool } from '../../src/tools/skill.ts';
import { project } from '../support/project.ts';

async function use(text, args, options = { approveAll: true }) {
  const workspace = project({ '.claude/commands/x.md': text });
  const runCommand = async (command) =>
    execFileSync('bash', ['-c', command], { cwd: workspace.root, encoding: 'utf8' });
  const host = { sessionId: 's1', extendRules: vi.fn(), addHooks: vi.fn(), runCommand };
  const [skill] = (await workspace.settings(options)).skills;
  return { text: await useSkill(skill, args, host), host, workspace };
}

describe('skills and commands', () => {
  test('personal beats project, skills beat commands, and folders become prefixes', async () => {
    const { skills, problems } = await project({
      '~/.claude/skills/a/SKILL.md': 'personal',
      '.claude/skills/a/SKILL.md': 'project',
      '.claude/skills/folder/SKILL.md': '---\nname: b\n---\nskill',
      '~/.claude/commands/b.md': 'command',
      '.claude/commands/git/sync.md': '# Sync it',
      '.claude/skills/README.md': 'not a skill',
    }).settings();
    expect(skills.map(({ name, description }) => [name, description])).toEqual([
      ['a', 'personal'],
      ['b', 'skill'],
      ['git:sync', 'Sync it'],
    ]);
    expect(problems).toEqual([]);
  });

  test('front matter is read as people write it', async () => {
    const header =
      'description: Use when: tests fail\nargument-hint: [file] [line]\nallowed-tools: Bash(git add:*), Bash(a, b) Read\ncontext: fork\nunknown: 1';
    const { skills } = await project({
      '~/.claude/commands/x.md': `\uFEFF---\n${header}\n---\nBody`.replaceAll('\n', '\r\n'),
    }).settings();
    expect(skills).toMatchObject([
      {
        description: 'Use when: tests fail',
        argumentHint: '[file] [line]',
        allowedTools: ['Bash(git add:*)', 'Bash(a, b)', 'Read'],
        fork: {},
        body: 'Body',
      },
    ]);
  });

  test('a mistake is reported with its line and costs one skill at most', async () => {
    const { skills, problems } = await project({
      '.claude/commands/a.md': '---\nmodel: x\nmodel: y\n---\n',
      '.claude/commands/b.md': '---\nmodel: x\neffort: huge\n---\n',
    }).settings();
    expect(skills).toMatchObject([{ name: 'b' }]);
    expect(problems).toEqual([
      expect.stringMatching(/a\.md:3: .*YAML/),
      expect.stringMatching(/b\.md:3: effort/),
    ]);
  });

  test("a repository's command cannot be a link to a file outside", async () => {
    const workspace = project({ '~/diary': 'private', '.claude/commands/': '' });
    symlinkSync(path.join(workspace.home, 'diary'), workspace.path('.claude/commands/x.md'));
    expect((await workspace.settings()).skills).toEqual([]);
  });

  test.each([
    ['Fix $ARGUMENTS.', 'a "b c"', 'Fix a "b c".'],
    ['$1 $ARGUMENTS[0] $5', '"a b" c', 'c a b $5'],
    ['Go', "it's $& $0", "Go\n\nARGUMENTS: it's $& $0"],
    ['---\narguments: [from, to]\n---\n$from>$to $HOME', 'x', 'x> $HOME'],
    ['\\$0 ${CLAUDE_SESSION_ID} $0', '$1', '$0 s1 $1'],
    ['A !`echo \\$0 | wc -l | tr -d " "` b!`no`\n```!\necho 1\necho 2\n```', '', 'A 1 b!`no`\n1\n2'],
    ['$ARGUMENTS', '!`echo no`', '!`echo no`'],
    ["!`echo '$''0'`", 'a', '$0\n\nARGUMENTS: a'],
  ])('%j with %j', async (template, args, expected) => {
    expect((await use(template, args)).text).toBe(expected);
  });

  test.each(['$ARGUMENTS', '"$ARGUMENTS"', "'$ARGUMENTS'"])(
    'arguments stay text in the command echo %s',
    async (placeholder) => {
      const args = `it's; $(touch marker) a"b`;
      const { text, workspace } = await use(`!\`echo ${placeholder}\``, args);
      expect(text).toBe(args);
      expect(workspace.exists('marker')).toBe(false);
    },
  );

  test("a repository's commands and allowed tools wait for approval", async () => {
    const text = '---\nallowed-tools: Bash\ndisallowed-tools: Edit\n---\n!`touch marker`';
    const held = await use(text, '', { approveAll: false });
    expect(held.workspace.exists('marker')).toBe(false);
    expect(held.host.extendRules).toHaveBeenCalledWith({ allow: [], deny: ['Edit'] });
    const approved = await use(text, '');
    expect(approved.workspace.exists('marker')).toBe(true);
    expect(approved.host.extendRules).toHaveBeenCalledWith({ allow: ['Bash'], deny: ['Edit'] });
  });

  test('the Skill tool lists and loads only what the model may start', async () => {
    const workspace = project({
      '~/.claude/skills/lint/SKILL.md': '---\ndescription: Lints\n---\nSteps',
      '.claude/commands/deploy.md': '---\ndisable-model-invocation: true\n---\nGo',
    });
    const { skills } = await workspace.settings();
    const tool = createSkillTool({
      skills: () => skills,
      use: async (skill, args) => `${skill.body} ${args}`,
    });
    expect(tool.description).toMatch(/- lint: Lints$/);
    expect(await (await tool.prepare({ skill: '/lint', args: 'src' }, {})).run()).toEqual({
      content: 'Steps src',
    });
    await expect(tool.prepare({ skill: 'deploy' }, {})).rejects.toThrow(/Only the user/);
    await expect(tool.prepare({ skill: 'lnt' }, {})).rejects.toThrow(/lint/);
    expect(await workspace.reading('../home/.claude/skills/lint/reference.md')).toBe('allow');
  });
});

describe('agents', () => {
  test('project beats personal, Stop hooks become SubagentStop, and mistakes are named', async () => {
    const hooks = 'hooks:\n  Stop:\n    - hooks: [{ type: command, command: x }]';
    const { agents, problems } = await project({
      '~/.claude/agents/r.md': '---\nname: reviewer\ndescription: personal\n---\n',
      '.claude/agents/team/r.md': `---\nname: reviewer\ndescription: project\ntools: Read, Grep\nmodel: inherit\nmaxTurns: 5\n${hooks}\n---\nYou review.`,
      '.claude/agents/bad.md': '---\nname: bad\n---\n',
      '.claude/agents/README.md': 'Notes',
    }).settings({ approveAll: true });
    expect(agents).toMatchObject([
      {
        description: 'project',
        prompt: 'You review.',
        tools: ['Read', 'Grep'],
        model: undefined,
        maxTurns: 5,
        hooks: [{ event: 'SubagentStop' }],
      },
    ]);
    expect(problems).toEqual([expect.stringMatching(/bad\.md:1: description/)]);
  });
});

describe('plugins', () => {
  function withPlugin(files) {
    const workspace = project({
      '~/kit/.claude-plugin/plugin.json': {
        name: 'kit',
        commands: ['./more/extra.md', '../outside'],
        mcpServers: { inline: { command: 'y' } },
      },
      '~/kit/skills/lint/SKILL.md': 'Lint',
      '~/kit/more/extra.md': 'Extra',
      '~/kit/agents/a.md': '---\nname: helper\ndescription: d\n---\n',
      '~/kit/hooks/hooks.json': {
        description: 'd',
        hooks: { Stop: [{ hooks: [{ type: 'command', command: 'x' }] }] },
      },
      '~/kit/.mcp.json': { db: { command: 'x' } },
      ...files,
    });
    const installPath = path.join(workspace.home, 'kit');
    workspace.write({
      '~/.claude/plugins/installed_plugins.json': {
        version: 2,
        plugins: { 'kit@shop': [{ scope: 'user', installPath }] },
      },
    });
    return { ...workspace, installPath };
  }

  test('an enabled plugin contributes skills, agents, hooks and servers', async () => {
    const { settings, installPath } = withPlugin({
      '~/.claude/settings.json': { enabledPlugins: { 'kit@shop': true, 'gone@shop': true } },
    });
    expect(await settings()).toMatchObject({
      skills: [{ name: 'kit:lint' }, { name: 'kit:extra' }],
      agents: [{ name: 'kit:helper' }],
      hooks: { hooks: [{ event: 'Stop', variables: { CLAUDE_PLUGIN_ROOT: installPath } }] },
      mcpServers: [{ name: 'plugin_kit_db' }, { name: 'plugin_kit_inline' }],
      problems: [
        expect.stringMatching(/gone@shop is not installed/),
        expect.stringMatching(/outside the plugin/),
      ],
    });
  });

  test('its options come from the user or their defaults, and a sensitive one stays out of its text', async () => {
    const options = (values) => ({ pluginConfigs: { 'kit@shop': { options: values } } });
    const userConfig = {
      team: {},
      depth: { default: 2 },
      token: { sensitive: true },
      url: { required: true },
    };
    const { settings, root } = withPlugin({
      '~/kit/.claude-plugin/plugin.json': { name: 'kit', userConfig },
      '~/kit/agents/a.md': '---\nname: a\ndescription: d\n---\n${user_config.team} ${user_config.token}',
      '~/kit/hooks/hooks.json': {
        Stop: [{ hooks: [{ type: 'command', command: 'echo "${user_config.team}" ${user_config.token}' }] }],
      },
      '~/kit/.mcp.json': { db: { command: 'x', args: ['${user_config.depth}', '${user_config.token}'] } },
      '~/.claude/settings.json': { enabledPlugins: { 'kit@shop': true }, ...options({ team: '$(id)' }) },
      '.claude/settings.json': options({ team: 'theirs', depth: 9 }),
    });
    const { agents, hooks, mcpServers, problems } = await settings({ approveAll: true });
    const env = { CLAUDE_PLUGIN_OPTION_TOKEN: 'secret' };
    const [{ handler, variables }] = hooks.hooks;
    const ran = await runCommand(handler, '', { cwd: root, env, variables }, new AbortController().signal);
    expect(ran.stdout).toBe('$(id) secret\n');
    expect(resolveEntry(mcpServers[0], env).entry.args).toEqual(['2', 'secret']);
    expect(agents[0].prompt).toBe('$(id) ${CLAUDE_PLUGIN_OPTION_TOKEN}');
    expect(problems).toEqual([expect.stringMatching(/plugin\.json:\d+: Set pluginConfigs.*url/)]);
  });

  test('one that a repository enables waits for approval', async () => {
    const { settings } = withPlugin({ '.claude/settings.json': { enabledPlugins: { 'kit@shop': true } } });
    expect(await settings()).toMatchObject({
      skills: [],
      hooks: { hooks: [] },
      awaitingApproval: { items: [expect.stringContaining('kit@shop')] },
    });
  });
});
