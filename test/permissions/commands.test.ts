import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { project, withRules } from '../support/project.ts';

describe('allow rules', () => {
  test.each([
    ...['&&', '||', ';', '|', '|&', '&', '\n'].map((separator) => `cd . ${separator} touch marker`),
    'cat $(touch marker)',
    'cat `touch marker`',
    'cat <(touch marker)',
    'cat "$(touch marker)"',
    'x=$(touch marker) cat a',
    'cat a\n\\touch marker',
    'cat <<EOF && touch marker\nhi\nEOF',
    'cat <<EOF; touch marker\nhi\nEOF',
    'cat <<EOF | touch marker\nhi\nEOF',
    'cat <<EOF\n$(touch marker)\nEOF',
    'cat <<EOF\nhi\nEOF\ntouch marker',
  ])('an allowed first command does not carry the rest of %j', async (command) => {
    expect(await withRules({ allow: ['Bash(cd:*)', 'Bash(cat:*)'] }).bash(command)).toBe('ask');
  });

  test.each([
    'npm test 2>&1 | head -20',
    'git commit -m "Subject\n\nBody; with && signs"',
    `git commit -m "$(cat <<'EOF'\nSubject\n\nIt's \`quoted\`.\nEOF\n)"`,
    'cd sub && npm test -- --run > /dev/null',
    'CI=1 NODE_ENV=test npm test',
    'npm  "test"',
    'npm test \\\n  --silent',
    '(npm test) || echo failed',
    "bash -c 'npm test'",
  ])('commands that are all allowed do not ask: %j', async (command) => {
    expect(
      await withRules({ allow: ['Bash(npm test:*)', 'Bash(head:*)', 'Bash(git commit *)'] }).bash(command),
    ).toBe('allow');
  });

  test('a wrapper needs no rule of its own, and is never offered as one', async () => {
    const { bash, decide, queries } = withRules({ allow: ['Bash(make test)'] });
    for (const wrapper of [
      'timeout 30',
      'timeout -k 5 10m',
      'time',
      'nice -n 5',
      'nohup',
      'stdbuf -oL',
      'command',
    ]) {
      expect(await bash(`${wrapper} make test`), wrapper).toBe('allow');
    }
    expect(await decide(queries.bash('timeout 30 touch marker'))).toMatchObject({
      behavior: 'ask',
      rules: ['Bash(touch:*)'],
    });
  });

  test.each([
    ['Bash(make *)', 'make', 'allow'],
    ['Bash(make:*)', 'makepkg', 'ask'],
    ['Bash(make*)', 'makepkg', 'allow'],
    ['Bash(make)', 'make install', 'ask'],
    ['Bash(git * main)', 'git merge main', 'allow'],
    ['Bash(make:*)', './make', 'ask'],
    ['Bash(make:*)', 'LD_PRELOAD=x.so make', 'ask'],
    ['Bash(CC=clang make:*)', 'CC=clang make all', 'allow'],
    ['Bash(make:*)', 'sudo make', 'ask'],
    ['Bash(timeout:*)', 'timeout 1 make', 'ask'],
    ['Bash(find:*)', 'find . -exec make \\;', 'ask'],
    ['Bash(find:*)', 'find . -delete', 'ask'],
    ['Bash(watch:*)', 'watch make', 'ask'],
    ['Bash(find . -delete)', 'find . -delete', 'allow'],
    ['Bash(make && make install)', 'make && make install', 'allow'],
    ['Bash', 'make; cargo build', 'allow'],
    ['Bash(make:*)', `make ${'a'.repeat(10_000)}`, 'ask'],
  ])('%s on %j: %s', async (rule, command, behavior) => {
    expect(await withRules({ allow: [rule] }).bash(command)).toBe(behavior);
  });

  test.each([
    ['npm run build -- --watch', ['Bash(npm run build:*)']],
    ['git add a && git commit -m x', ['Bash(git add:*)', 'Bash(git commit:*)']],
    ['git push origin main', ['Bash(git push origin main)']],
    ['rm *.log', ['Bash(rm \\*.log)']],
    ['python3 run.py', ['Bash(python3 run.py)']],
    ['python3 <<EOF\nprint(1)\nEOF', []],
    ['rm "$x"', []],
    ['make all > out.txt', ['Bash(make all:*)', 'Edit(/out.txt)']],
  ])('"always" on %j saves %j, which ends the asking', async (command, rules) => {
    const { policy, queries, bash } = project();
    const first = await policy();
    expect(await first.decide(queries.bash(command), 'default')).toMatchObject({ behavior: 'ask', rules });
    await first.allowAlways(rules);
    expect(await bash(command)).toBe(rules.length > 0 ? 'allow' : 'ask');
  });
});

describe('deny and ask rules', () => {
  const spellings = [
    'git push',
    'git  push origin main',
    '"git" \'push\'',
    'g\\it pu""sh',
    "$'git' $'\\x70ush'",
    '/usr/bin/git push',
    'git.exe push',
    'git -C sub push',
    'git -c a=b --no-pager push',
    'git --git-dir .git push',
    'A=1 git push',
    'env A=1 git push',
    'env -i -u B git push',
    "env -S 'git push'",
    'command git push',
    'exec git push',
    'sudo -u me git push',
    'timeout 5 nice git push',
    'xargs -n1 git push',
    'find . -exec git push \\;',
    'watch -n 1 git push',
    'flock lock git push',
    "sh -c 'git push'",
    'bash -lc "cd x && git push"',
    'bash <<EOF\ngit push\nEOF',
    "bash <<< 'git push'",
    'eval "git push"',
    '(git push)',
    '{ git push; }',
    'echo $(git push)',
    'echo `git push`',
    'ls && git push &',
    '! git push',
    'for r in a b; do git push $r; done',
    'while true; do git push; done',
    'if true; then git push; fi',
    'f() { git push; }; f',
    'git \\\n push',
    'gi\\\nt push',
    'ls\n\\git push',
    'git >/dev/null push',
    'git {push,origin}',
    'c=push; git $c',
    'c="git push"; $c',
    'cat <<EOF; git push\nx\nEOF',
    "trap 'git push' EXIT",
    'time { git push; }',
  ];

  test.each(spellings)('hold for %j, even when everything else is allowed', async (command) => {
    expect(
      await withRules({ allow: ['Bash'], deny: ['Bash(git push:*)'] }).bash(command, 'bypassPermissions'),
    ).toBe('deny');
    expect(
      await withRules({ allow: ['Bash'], ask: ['Bash(git push:*)'] }).bash(command, 'bypassPermissions'),
    ).toBe('ask');
  });

  test.each([
    ['rm -rf:*', 'rm -fr x'],
    ['rm -rf *', 'rm -r -f x'],
    ['rm -rf *', 'rm x --recursive --force'],
    ['git push --force:*', 'git push origin main -f'],
    ['git push --force*', 'git push origin +main'],
    ['npm install:*', 'npm i left-pad'],
    ['npm publish', 'npm --prefix sub publish'],
    ['prisma migrate:*', 'npx -y prisma migrate reset'],
    ['pip install:*', 'python3 -m pip install x'],
    ['kubectl delete:*', 'kubectl -n prod delete pod x'],
    ['ls:*', 'ls'],
    ['git\u00a0push:*', 'git push'],
  ])('Bash(%s) holds for %j', async (rule, command) => {
    expect(await withRules({ deny: [`Bash(${rule})`] }).bash(command, 'bypassPermissions')).toBe('deny');
  });

  test.each([
    'echo git push',
    'git commit -m push',
    'git log --grep "git push"',
    'git -C "$dir" status',
    'rm -f x',
    'rm -r x',
    "cat <<'E'\ngit push\nE",
    'echo $((i + 1))',
  ])('leave %j alone', async (command) => {
    expect(
      await withRules({ deny: ['Bash(git push:*)', 'Bash(rm -rf:*)'] }).bash(command, 'bypassPermissions'),
    ).toBe('allow');
  });

  test.each(['$(which git) push', 'git "$(echo push)"', 'echo git push | sh', 'eval "$x"'])(
    'ask when %j may or may not break them',
    async (command) => {
      expect(await withRules({ deny: ['Bash(git push:*)'] }).bash(command, 'bypassPermissions')).toBe('ask');
      expect(await project().bash(command, 'bypassPermissions')).toBe('allow');
    },
  );

  test('are checked in a long command, and ask when it is too large to read', async () => {
    const { bash } = withRules({ deny: ['Bash(git push:*)'] });
    const write = `cat > a <<'E'\n${'line\n'.repeat(5000)}E\n`;
    expect(await bash(write, 'bypassPermissions')).toBe('allow');
    expect(await bash(`${write}git push`, 'bypassPermissions')).toBe('deny');
    expect(await bash(`${'ls;'.repeat(100_000)}git push`, 'bypassPermissions')).toBe('ask');
  });

  test('PowerShell always asks, and deny rules hold for it', async () => {
    const { decide, root } = withRules({ allow: ['Bash'], deny: ['Bash(git push:*)'] });
    const run = (command) =>
      decide({
        tool: 'Bash',
        input: {},
        access: { kind: 'command', command, cwd: root, shell: 'powershell' },
      });
    expect(await run('ls')).toMatchObject({ behavior: 'ask', rules: [] });
    expect(await run('ls; git push')).toMatchObject({ behavior: 'deny' });
  });
});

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
