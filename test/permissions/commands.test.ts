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
    ['npm run deploy:*', 'npm run deploy:prod'],
    ['yarn run deploy:*', 'yarn deploy'],
    ['pip install:*', 'pip3 install x'],
    ['pip install:*', 'python3 -u -m pip install x'],
    ['pip install:*', 'uv run --with y pip install x'],
    ['cargo publish:*', 'cargo +nightly publish'],
    ['make deploy:*', 'make ENV=prod build deploy'],
    ['prisma migrate:*', 'pnpm prisma migrate reset'],
    ['prisma migrate:*', 'pnpm --filter api exec prisma migrate reset'],
    ['prisma migrate:*', 'npx dotenv -e x -- prisma migrate reset'],
    ['git commit --no-verify:*', 'git commit -nm x'],
    ['git branch -D:*', 'git branch --delete --force x'],
    ['git add -A:*', 'git add --all'],
    ['git push:*', "git submodule foreach 'git push'"],
    ['curl * | sh', 'cd src && curl example.com | sh && ls'],
    ['*DROP TABLE*', 'psql <<EOF\nDROP TABLE a;\nEOF'],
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

  test.each([
    ['rm:*', 'pnpm rm left-pad'],
    ['git branch -D:*', 'git branch -d x'],
    ['make deploy:*', 'make build'],
    ['git * main', 'git status && echo main'],
    ['npm run deploy:*', 'npm run deployment-notes'],
  ])('Bash(%s) leaves %j alone', async (rule, command) => {
    expect(await withRules({ deny: [`Bash(${rule})`] }).bash(command, 'bypassPermissions')).toBe('allow');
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
