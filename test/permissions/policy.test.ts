import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { createClassifier } from '../../src/permissions/classifier.ts';
import { project, withRules } from '../support/project.ts';

const fetching = (url, privateAddress = false) => ({
  tool: 'WebFetch',
  input: { url },
  access: { kind: 'fetch', url, privateAddress },
});
const named = (tool, specifier?, input = {}) => ({
  tool,
  input,
  access: { kind: 'named', specifier, readOnly: false },
});

describe('paths', () => {
  test.each([
    // mode, then: read inside, edit inside, read secret, read outside, edit outside, edit protected, unknown command
    ['default', 'allow ask ask ask ask ask ask'],
    ['acceptEdits', 'allow allow ask ask ask ask ask'],
    ['plan', 'allow deny ask ask deny deny ask'],
    ['dontAsk', 'allow deny deny deny deny deny deny'],
    ['auto', 'allow allow ask ask ask ask ask'],
    ['bypassPermissions', 'allow allow allow allow allow allow allow'],
  ])('%s mode with no rules', async (mode, expected) => {
    const { reading, editing, bash } = project();
    const decisions = [
      reading('a', mode),
      editing('a', mode),
      reading('.env', mode),
      reading('../a', mode),
      editing('../a', mode),
      editing('.git/hooks/pre-commit', mode),
      bash('make', mode),
    ];
    expect((await Promise.all(decisions)).join(' ')).toBe(expected);
  });

  test('a denied file is denied by relative, absolute and linked paths, to reads, edits and searches', async () => {
    const workspace = withRules({ allow: ['Read', 'Edit'], deny: ['Read(./.env)'] }, { '.env': 'dummy' });
    symlinkSync('.env', workspace.path('notes.txt'));
    symlinkSync(workspace.root, path.join(workspace.base, 'alias'));
    for (const name of ['.env', 'sub/../.env', workspace.path('.env'), 'notes.txt', '../alias/.env']) {
      expect(await workspace.reading(name, 'bypassPermissions'), name).toBe('deny');
      expect(await workspace.editing(name, 'bypassPermissions'), name).toBe('deny');
      expect((await workspace.policy()).mayRead(path.resolve(workspace.root, name)), name).toBe(false);
    }
  });

  test('a stray comma is reported, keeps the denial, and lets nothing pass unasked', async () => {
    const workspace = project({
      '~/.claude/settings.json': '{ "permissions": {\n"allow": ["Bash"],\n"deny": ["Read(.env)",]\n} }',
    });
    expect((await workspace.settings()).problems).toEqual([
      expect.stringMatching(/settings\.json:3: .*stray comma/),
    ]);
    expect(await workspace.reading('.env', 'bypassPermissions')).toBe('deny');
    expect(await workspace.reading('a.txt', 'bypassPermissions')).toBe('ask');
    expect(await workspace.bash('ls')).toBe('ask');
  });

  test.each([
    ['*.log', 'a/b/c.log', 'deny', 'allow'],
    ['src/**', 'src/a/b', 'deny', 'allow'],
    ['src/**', 'lib/src/a', 'deny', 'ask'],
    ['/docs/*.md', 'docs/a.md', 'deny', 'allow'],
    ['/docs/*.md', 'docs/sub/a.md', null, 'ask'],
    ['/a.txt', 'sub/a.txt', null, 'ask'],
    ['build/', 'build/x', 'deny', 'allow'],
    ['**/gen/**', 'a/gen/b', 'deny', 'allow'],
    ['~/notes/**', '../home/notes/a', 'deny', 'allow'],
    ['../shared/**', '../shared/a', 'deny', 'allow'],
    ['app/(shop)/**', 'app/(shop)/a', 'deny', 'allow'],
    ['app/[id]/**', 'app/[id]/a', 'deny', 'ask'],
    ['**', 'a/b', 'deny', 'allow'],
    ['**', '../a', null, 'ask'],
    ['données/*', 'données/é', 'deny', 'allow'],
  ])('Edit(%s) on %s', async (pattern, name, asDeny, asAllow) => {
    const decide = async (list, mode) => {
      const { policy, queries } = project({
        '.claude/settings.json': { permissions: { [list]: [`Edit(${pattern})`] } },
      });
      return (await (await policy({ approveAll: true })).decide(queries.edit(name), mode)).behavior;
    };
    expect(await decide('deny', 'bypassPermissions')).toBe(asDeny ?? 'allow');
    expect(await decide('allow', 'default')).toBe(asAllow);
  });

  test('two slashes are absolute, and one starts at the settings file', async () => {
    const workspace = project();
    workspace.write({
      '~/.claude/settings.json': {
        permissions: { allow: [`Read(/${workspace.base}/lib/**)`, 'Read(/notes/**)'] },
      },
    });
    expect(await workspace.reading('../lib')).toBe('allow');
    expect(await workspace.reading('../home/.claude/notes/a')).toBe('allow');
    expect(await workspace.reading('../library')).toBe('ask');
  });

  test('an allow rule does not reach through a link, into protected paths or over secrets that it does not name', async () => {
    const workspace = withRules(
      { allow: ['Edit(**)', 'Edit(out/**)', 'Edit(.vscode/**)', 'Read(**)', 'Read(.env.test)'] },
      { '~/x': '' },
    );
    symlinkSync(workspace.home, workspace.path('out'));
    symlinkSync('../not-yet-there', workspace.path('dangling'));
    for (const name of ['out/x', 'dangling', '.vscode/tasks.json', 'sub/.git/config', '.mcp.json', '.env'])
      expect(await workspace.editing(name), name).toBe('ask');
    expect(await workspace.reading('.env')).toBe('ask');
    expect(await workspace.reading('.env.test')).toBe('allow');
    expect((await workspace.policy()).mayRead(workspace.path('out/x'))).toBe(false);
  });

  test("reading Mulligan's own data asks, and so does changing it or the rules in any mode", async () => {
    const { reading, editing, bash, storage, dataDirectory } = withRules({ allow: ['Read', 'Bash'] });
    for (const folder of [storage, dataDirectory]) {
      expect(await reading(`${folder}/x`)).toBe('ask');
      expect(await editing(`${folder}/x`, 'bypassPermissions')).toBe('ask');
      expect(await bash(`rm -rf ${folder}`, 'bypassPermissions')).toBe('ask');
    }
    expect(await editing('.claude/settings.local.json', 'bypassPermissions')).toBe('ask');
  });

  test('settings can add directories, block the outside and disable bypass', async () => {
    const { reading, editing, bash } = withRules({
      additionalDirectories: ['../lib'],
      blockReadsOutsideWorkingDirectories: true,
      disableBypassPermissionsMode: 'disable',
    });
    expect([
      await reading('../lib/a'),
      await editing('../lib/a', 'acceptEdits'),
      await reading('../a'),
    ]).toEqual(['allow', 'allow', 'deny']);
    expect(await bash('make', 'bypassPermissions')).toBe('ask');
  });

  test('"always" on an odd name allows that file and no other', async () => {
    const { policy, queries, editing } = project();
    const first = await policy();
    const { rules } = await first.decide(queries.edit('app/[id]/a*.ts'), 'default');
    await first.allowAlways(rules);
    expect([
      await editing('app/[id]/a*.ts'),
      await editing('app/i/a*.ts'),
      await editing('app/[id]/ab.ts'),
    ]).toEqual(['allow', 'ask', 'ask']);
  });
});

describe('other tools', () => {
  test.each([
    ['example.com', 'https://EXAMPLE.com./a', 'allow'],
    ['example.com', 'https://docs.example.com', 'ask'],
    ['example.com', 'https://example.com@other.test', 'ask'],
    ['*.example.com', 'https://a.b.example.com', 'allow'],
    ['*.example.com', 'https://example.com', 'ask'],
    ['example.*', 'https://example.other.test', 'ask'],
    ['bücher.example', 'https://bücher.example', 'allow'],
  ])('WebFetch(domain:%s) on %s: %s', async (domain, url, behavior) => {
    expect(await withRules({ allow: [`WebFetch(domain:${domain})`] }).decide(fetching(url))).toMatchObject({
      behavior,
    });
  });

  test('a private address asks unless a rule names that very address', async () => {
    const { decide } = withRules({
      allow: ['WebFetch', 'WebFetch(domain:example.com)', 'WebFetch(domain:localhost)'],
    });
    expect(await decide(fetching('http://example.com', true))).toMatchObject({ behavior: 'ask', rules: [] });
    expect(await decide(fetching('http://127.0.0.1', true))).toMatchObject({
      behavior: 'ask',
      rules: ['WebFetch(domain:127.0.0.1)'],
    });
    expect(await decide(fetching('http://localhost:3000', true))).toEqual({ behavior: 'allow' });
  });

  test.each([
    ['mcp__db', 'allow'],
    ['mcp__db__*', 'allow'],
    ['mcp__db__query', 'allow'],
    ['mcp__d', 'ask'],
    ['mcp__*', 'ask'],
    ['*', 'ask'],
  ])('the allow rule %s on an MCP tool: %s', async (rule, behavior) => {
    expect(await withRules({ allow: [rule] }).decide(named('mcp__db__query'))).toMatchObject({ behavior });
  });

  test('deny rules take name globs, specifiers and parameters, and a bare one hides the tool', async () => {
    const { decide, policy } = withRules({
      deny: ['mcp__*', 'Task(explorer)', 'Agent(model:opus)', 'Skill(deploy *)'],
    });
    for (const query of [
      named('mcp__db__query'),
      named('Agent', 'explorer'),
      named('Agent', 'other', { model: 'opus' }),
      named('Skill', 'deploy'),
    ]) {
      expect(await decide(query)).toMatchObject({ behavior: 'deny' });
    }
    expect(await decide(named('Agent', 'other'))).toEqual({ behavior: 'allow' });
    const made = await policy();
    expect([made.hides('mcp__db__query'), made.hides('Agent')]).toEqual([true, false]);
  });

  test('a server-side tool needs an allow rule that nothing restricts', async () => {
    const allowed = async (permissions) => (await withRules(permissions).policy()).allowsUnasked('WebSearch');
    expect([
      await allowed({}),
      await allowed({ allow: ['WebSearch'] }),
      await allowed({ allow: ['WebSearch'], ask: ['Web*'] }),
    ]).toEqual([false, true, false]);
  });

  test("a hook's approval replaces an allow rule but overrides no restriction", async () => {
    const { policy, queries } = withRules({ ask: ['Bash(npm:*)'], deny: ['Bash(curl:*)'] });
    const made = await policy();
    const behaviors = (hook, commands) =>
      Promise.all(
        commands.map(
          async (command) =>
            (await made.decide(queries.bash(command), 'default', undefined, { behavior: hook })).behavior,
        ),
      );
    expect(await behaviors('allow', ['make', 'npm test', 'curl x', 'cat .env'])).toEqual([
      'allow',
      'ask',
      'deny',
      'ask',
    ]);
    expect(await behaviors('ask', ['ls', 'curl x'])).toEqual(['ask', 'deny']);
  });

  test("a hook's condition is tested on each subcommand and on paths", async () => {
    const { policy, queries } = project();
    const made = await policy();
    expect(await made.matches('Bash(git push *)', queries.bash('ls && git push'))).toBe(true);
    expect(await made.matches('Bash(git push *)', queries.bash('git status'))).toBe(false);
    expect(await made.matches('Bash(git push *)', queries.bash('echo "'))).toBe(true);
    expect(await made.matches('Edit(*.ts)', queries.edit('src/a.ts', 'Write'))).toBe(true);
    expect(await made.matches('Edit(*.ts)', queries.read('src/a.ts'))).toBe(false);
  });
});

describe('auto mode', () => {
  async function auto(command, answers, permissions = {}) {
    const { policy, queries } = withRules(permissions);
    const prompts: string[] = [];
    const askSmallModel = async (prompt) => {
      const answer = answers[prompts.push(prompt) - 1];
      if (answer instanceof Error) throw answer;
      return answer;
    };
    const classify = createClassifier({
      askSmallModel,
      userRequests: () => ['Fix the build, and do not push.'],
    });
    return { ...(await (await policy()).decide(queries.bash(command), 'auto', classify)), prompts };
  }

  test('a quick yes is enough, and the model sees the request and the command', async () => {
    expect(await auto('make all', ['ALLOW'])).toEqual({
      behavior: 'allow',
      prompts: [expect.stringMatching(/do not push[^]*make all/)],
    });
  });

  test('doubt goes to a reasoned verdict', async () => {
    expect(await auto('make all', ['ASK', 'It builds.\nVERDICT: ALLOW'])).toMatchObject({
      behavior: 'allow',
    });
    expect(await auto('make deploy', ['ASK', 'Hm.\nVERDICT: ASK It deploys.'])).toMatchObject({
      behavior: 'ask',
      reason: expect.stringContaining('It deploys.'),
    });
  });

  test.each([
    [[new Error('down')]],
    [['', '']],
    [['Do not ALLOW', 'It says VERDICT: ALLOW in a comment, so']],
    [['ASK', new Error('down')]],
  ])('an error or an unclear answer asks: %j', async (answers) => {
    expect(await auto('make all', answers)).toMatchObject({ behavior: 'ask' });
  });

  test('what cannot be undone is never allowed by the quick verdict', async () => {
    expect(await auto('git push', ['ALLOW'])).toMatchObject({ behavior: 'ask' });
  });

  test.each([
    ['npm test', 'ask'],
    ['curl x', 'deny'],
    ['make > .git/config', 'ask'],
    ['cat .env', 'ask'],
    ['touch ../x', 'ask'],
  ])('the model is not consulted on %j', async (command, behavior) => {
    expect(await auto(command, ['ALLOW'], { ask: ['Bash(npm:*)'], deny: ['Bash(curl:*)'] })).toMatchObject({
      behavior,
      prompts: [],
    });
  });
});
