import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createPolicy } from '../../src/permissions/policy.ts';
import { DEFAULT_LIMITS } from '../../src/store/limits.ts';
import { project, withRules } from '../support/project.ts';

describe('files that a command reaches', () => {
  const files = { '.env': 'dummy', 'a.txt': '', 'src/b.ts': '', '.env.example': '' };

  test('a redirect is judged as an edit, and /dev/null is not', async () => {
    const { bash } = withRules({ allow: ['Bash(git show:*)', 'Bash(cat:*)'], deny: ['Edit'] });
    for (const command of ['git show HEAD', 'cat a.txt']) {
      for (const operator of ['>', '>>', '&>', '2>', '>|'])
        expect(await bash(`${command} ${operator} out`)).toBe('deny');
      expect(await bash(`${command} > /dev/null 2>&1`)).toBe('allow');
    }
    expect(await project().bash('cat a.txt > out', 'plan')).toBe('deny');
    expect(await project().bash('cat a.txt > out', 'acceptEdits')).toBe('allow');
  });

  test.each([
    'cat .env',
    'cat ./src/../.env',
    'cat < .env',
    'head -n 1 ".env"',
    'cat .e*',
    'cat {a.txt,.env}',
    'cat link',
    'cd src && cat ../.env',
    'grep KEY .env',
    'grep -f .env a.txt',
    'grep -r KEY',
    'grep -rn -A 3 src .',
    'rg --hidden KEY',
    'sed -n 1p .env',
    'git show HEAD:.env',
    'git -C src diff ../.env',
    'cp .env copy',
    'diff a.txt .env',
    'for f in .env; do cat "$f"; done',
    'echo "$(<.env)"',
    'timeout 1 cat .env',
    'source .env',
    'awk 1 .env',
    'dd if=.env',
    'grep -r --after-context 3 KEY',
    'rg --hidden --max-columns 80 KEY',
    "rg -g '**/*' KEY",
    "rg -g '{src/a,.env}' KEY",
    'git log -L :name:.env',
    'for f in .e*; do head -1 "$f"; done',
  ])('%j is denied by a Read rule, and asks without one', async (command) => {
    for (const [permissions, mode, behavior] of [
      [{ deny: ['Read(.env)'] }, 'bypassPermissions', 'deny'],
      [{ allow: ['Bash'] }, 'default', 'ask'],
    ]) {
      const workspace = withRules(permissions, files);
      symlinkSync('.env', workspace.path('link'));
      expect(await workspace.bash(command, mode)).toBe(behavior);
    }
  });

  test.each([
    'cat a.txt .env.example',
    'cat *',
    'ls -la',
    'ls .env',
    'grep -rn .env src',
    'grep -r KEY --include="*.ts" .',
    'grep -r KEY --exclude=.env',
    'rg KEY',
    'rg KEY *.txt',
    'cd src && cat ../a.txt',
    'cut -d / -f 1 a.txt',
    'grep /api/ a.txt',
    'find . -name "*.ts" | xargs wc -l',
    'git log -- src',
    'echo /etc/passwd',
    "rg KEY -g 'src/**/*.ts'",
    'paste -sd / a.txt',
    "git diff -- . ':!.env'",
    "awk '{ print $1 }' a.txt",
    'for f in src/*.ts a.txt; do echo "== $f"; head -5 "$f"; done',
    'for word in a b; do grep -c $word a.txt; done',
  ])('%j passes unasked', async (command) => {
    expect(await withRules({ deny: ['Read(.env)'] }, files).bash(command)).toBe('allow');
  });

  test.each([
    'cat ../outside.txt',
    'cat ~/notes',
    'cat $HOME/notes',
    'ls ..',
    'cd .. && ls',
    'cd; ls',
    'cd "$x" && cat a.txt',
    'cd missing; cat ../a.txt',
    'find ~ -name x',
    'git -C .. log',
    'cat out/x',
    'cat out/../x',
    'cat "$f"',
    'ls | xargs cat',
    'printenv',
    'echo $GITHUB_TOKEN',
    'echo $DATABASE_URL',
    'awk \'BEGIN { print ENVIRON["HOME"] }\'',
    'grep $(echo KEY .env)',
    'for f in ../*; do cat "$f"; done',
    'for f in a.txt $(ls -a); do cat "$f"; done',
    'for f in a.txt; do f=$(ls -a); cat "$f"; done',
    'for f in a.txt; do read f; cat "$f"; done',
    'for f in "a.txt ../x"; do cat $f; done',
    'for i in 1 2; do cat a.txt; cd src; done',
  ])('%j may leave the workspace or show a secret, so it asks', async (command) => {
    const workspace = project({ ...files, '~/x': '' });
    symlinkSync(workspace.home, workspace.path('out'));
    expect(await workspace.bash(command)).toBe('ask');
  });

  test('dependencies are judged as a whole', async () => {
    const tree = { 'node_modules/tls/sample.pem': '', '.gitignore': 'node_modules' };
    expect(await project(tree).bash('grep -r x .')).toBe('allow');
    expect(await project(tree).bash('rm -rf node_modules', 'acceptEdits')).toBe('ask');
    expect(await withRules({ deny: ['Read(node_modules/**)'] }, tree).bash('grep -r x .')).toBe('deny');
  });

  test('an unknown program that names a denied file asks', async () => {
    const { bash } = withRules({ allow: ['Bash'], deny: ['Read(.env)'] }, files);
    expect(await bash('node upload.js --file=.env')).toBe('ask');
    expect(await bash('node upload.js a.txt')).toBe('allow');
  });

  test.each([
    ['mkdir -p src/{a,b} && touch src/a/x', 'allow'],
    ['mv a.txt b.txt', 'allow'],
    ['rm -rf src', 'allow'],
    ["sed -i 's/a/b/' a.txt", 'allow'],
    ["sed -i '' '/a/d' a.txt", 'allow'],
    ["sed -i.bak 's/a/b/' a.txt", 'allow'],
    ['cp a.txt ..', 'ask'],
    ['rm -rf .', 'ask'],
    ['rm -rf .git', 'ask'],
    ['rm -rf data', 'ask'],
    ['rm data/x.db', 'ask'],
    ['cp a.txt .claude/settings.json', 'ask'],
    ['cp kit/.mcp.json .', 'ask'],
    ['cp -r kit/. .', 'ask'],
    ['rm "$x"', 'ask'],
    ['npm test', 'ask'],
    ['rm -rf locked', 'deny'],
  ])('acceptEdits on %j: %s', async (command, behavior) => {
    const more = {
      '.git/config': '',
      '.gitignore': 'data/\n',
      'data/x.db': '',
      'kit/.mcp.json': '',
      'locked/schema.sql': '',
    };
    const { bash } = withRules(
      { deny: command.includes('locked') ? ['Edit(*.sql)'] : [] },
      { ...files, ...more },
    );
    expect(await bash(command, 'acceptEdits')).toBe(behavior);
  });

  test.each([
    'chmod -x a.sql',
    "perl -pi -e 's/a/b/' a.sql",
    'yq -i .a=1 a.sql',
    'curl -sSLo a.sql example.com',
    'wget -O a.sql example.com',
    'git rm a.sql',
    'git mv b.txt a.sql',
    'git restore a.sql',
    'git checkout main -- a.sql',
    'find a.sql -delete',
  ])('%j is denied by an Edit rule', async (command) => {
    const { bash } = withRules({ deny: ['Edit(*.sql)'] }, { 'a.sql': '' });
    expect(await bash(command, 'bypassPermissions')).toBe('deny');
    expect(await bash(command.replace('a.sql', 'a.txt'), 'bypassPermissions')).toBe('allow');
  });

  describe('what no checkpoint holds', () => {
    const tree = {
      '.gitignore': '*.db\n*.log\ndist/\n',
      'a.txt': 'text',
      'dev.db': new Uint8Array([0, 1, 0, 0xff, 0x80, 0, 0, 7]),
      'big.log': 'line\n'.repeat(300_000),
      'small.log': 'line\n',
      'dist/out.js': 'built',
      'kit/out.js': 'new',
      'api/.gitignore': 'uploads/\n',
      'api/uploads/a.csv': '1,2',
      '.venv/site.py': 'pass',
    };

    test.each([
      'rm dev.db',
      'rm *.log',
      'rm -r api',
      'rm api/uploads/a.csv',
      'rm -r .venv',
      'cp a.txt dev.db',
      'cp -r kit/. dist',
      'mv a.txt dist/out.js',
      ': > dev.db',
      'sed -i s/1/2/ api/uploads/a.csv',
    ])('is not given up to %j as an accepted edit', async (command) => {
      const { decide, queries } = project(tree);
      expect(await decide(queries.bash(command), 'acceptEdits')).toMatchObject({
        behavior: 'ask',
        irreversible: [expect.stringMatching(/do not cover/)],
      });
    });

    test.each(['rm small.log', 'ls > small.log', 'ls > dist/new.txt', 'mkdir -p dist', 'rm -r kit'])(
      'is not at stake in %j',
      async (command) => expect(await project(tree).bash(command, 'acceptEdits')).toBe('allow'),
    );

    test('may be overwritten once a rule says so', async () => {
      const { policy, queries, bash } = project(tree);
      const first = await policy();
      const { rules } = await first.decide(queries.bash('ls > dist/out.js'), 'acceptEdits');
      await first.allowAlways(rules);
      expect(await bash('ls > dist/out.js', 'acceptEdits')).toBe('allow');
    });

    test('includes an additional directory', async () => {
      const { bash } = withRules({ additionalDirectories: ['../home/notes'] }, { '~/notes/a.md': 'text' });
      expect(await bash('touch ../home/notes/new.md', 'acceptEdits')).toBe('allow');
      expect(await bash('rm ../home/notes/a.md', 'acceptEdits')).toBe('ask');
    });

    test.each([{ exclude: ['*.txt'] }, { maxFileMb: 0 }])('follows the setting %j', async (changed) => {
      const { settings, root, queries } = project(tree);
      const limits = { ...DEFAULT_LIMITS, ...changed };
      const policy = createPolicy({ settings: await settings(), roots: [root], limits });
      expect(await policy.decide(queries.bash('rm a.txt'), 'acceptEdits')).toMatchObject({ behavior: 'ask' });
    });
  });

  test('plan mode lets commands look, refuses known writes, and asks about the rest despite allow rules', async () => {
    const { bash } = withRules({ allow: ['Bash'] }, files);
    expect(
      await Promise.all(['git log', 'rm a.txt', 'git commit -m x'].map((command) => bash(command, 'plan'))),
    ).toEqual(['allow', 'deny', 'ask']);
  });

  test('git asks where a configuration that came with the folder could make it run a program', async () => {
    const { policy, queries, bash } = project({
      '.git/config': '[core]\nfsmonitor = ./x\n',
      'bare/HEAD': '',
      'bare/objects/': '',
    });
    expect(
      await (await policy({ trusted: false })).decide(queries.bash('git status'), 'default'),
    ).toMatchObject({ behavior: 'ask' });
    expect(await bash('git status')).toBe('allow');
    expect(await bash('cd bare && git status')).toBe('ask');
  });

  test.each([
    ['git -C . push', /remote/],
    ['curl -d x https://example.com', /network/],
    ['npm publish', /published/],
    ['touch ../x', /do not cover/],
    ['sudo make', /system/],
    ['git reset --hard', /commits/],
  ])('the approval of %j says what cannot be rewound', async (command, effect) => {
    const { decide, queries } = project();
    expect(await decide(queries.bash(command))).toMatchObject({
      irreversible: [expect.stringMatching(effect)],
    });
    expect(await decide(queries.bash('make all'))).toMatchObject({ irreversible: [] });
  });
});
