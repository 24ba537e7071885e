import { symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { instructionsFor, loadInstructions } from '../../src/customize/instructions.ts';
import { project, withRules } from '../support/project.ts';

const load = async ({ root, settings }) => loadInstructions({ root, settings: await settings() });
const textsOf = async (workspace) => (await load(workspace)).files.map((file) => file.text);

test('instructions load from the broadest to the most particular', async () => {
  const workspace = project({
    'managed/CLAUDE.md': 'managed',
    '~/.claude/CLAUDE.md': 'user',
    '~/.claude/rules/a.md': 'user rule',
    'CLAUDE.md': 'project',
    'CLAUDE.local.md': 'local',
    '.claude/rules/deep/b.md': 'rule',
    '.claude/rules/ts.md': '---\npaths: "*.ts"\n---\nlater',
    'AGENTS.md': 'unused',
    'sub/CLAUDE.md': 'later',
  });
  writeFileSync(path.join(workspace.base, 'CLAUDE.md'), 'parent');
  expect(await textsOf(workspace)).toEqual([
    'managed',
    'user',
    'user rule',
    'parent',
    'project',
    'local',
    'rule',
  ]);
});

test('AGENTS.md stands in when the project has no CLAUDE.md', async () => {
  expect(
    await textsOf(
      project({
        '~/.claude/CLAUDE.md': 'user',
        'AGENTS.md': iconv.encode('é\r\nb', 'utf16le', { addBOM: true }),
      }),
    ),
  ).toEqual(['user', 'é\nb']);
});

test('imports go four hops, once each, and not from code or comments', async () => {
  const main = 'See @docs/1.md, ask @someone. `@no.md`\n```\n@no.md\n<!-- kept -->\n```\n';
  const files = {
    'CLAUDE.md': `${main}<!-- hidden\n@no.md -->\n`,
    'no.md': 'no',
    'docs/1.md': '@2.md @../CLAUDE.md',
    'docs/2.md': '@3.md',
    'docs/3.md': '@4.md',
    'docs/4.md': '@5.md',
    'docs/5.md': 'too far',
  };
  expect(await textsOf(project(files))).toEqual([
    main.trim(),
    '@2.md @../CLAUDE.md',
    '@3.md',
    '@4.md',
    '@5.md',
  ]);
});

test("a repository's imports and links pull in no secret, denied or outside file", async () => {
  const workspace = withRules(
    { deny: ['Read(private/**)'] },
    {
      'CLAUDE.md': '@.env @~/diary.md @private/a.md @.git/config',
      '.env': 'x',
      '~/diary.md': 'x',
      'private/a.md': 'x',
      '.git/config': 'x',
      '.claude/rules/': '',
    },
  );
  symlinkSync(path.join(workspace.home, 'diary.md'), workspace.path('CLAUDE.local.md'));
  symlinkSync(workspace.path('.env'), workspace.path('.claude/rules/a.md'));
  expect(await load(workspace)).toMatchObject({ files: { length: 1 }, problems: { length: 6 } });
});

test('an outside import loads for the user, or once a rule allows it', async () => {
  expect(await textsOf(project({ '~/.claude/CLAUDE.md': '@~/a.md', '~/a.md': 'mine' }))).toContain('mine');
  expect(
    await textsOf(withRules({ allow: ['Read(~/a.md)'] }, { 'CLAUDE.md': '@~/a.md', '~/a.md': 'mine' })),
  ).toContain('mine');
});

test('excludes skip all but managed files', async () => {
  expect(
    await textsOf(
      project({
        '~/.claude/settings.json': { claudeMdExcludes: ['**/CLAUDE.md'] },
        'managed/CLAUDE.md': 'managed',
        'CLAUDE.md': 'project',
      }),
    ),
  ).toEqual(['managed']);
});

test('reading a file brings the instructions of its folders and the rules for its path, once', async () => {
  const workspace = project({
    'CLAUDE.md': 'top',
    'src/CLAUDE.md': 'src',
    'src/api/CLAUDE.md': 'api',
    'lib/CLAUDE.md': 'lib',
    '.claude/rules/ts.md': '---\npaths:\n  - "src/**/*.{ts,tsx}"\n---\nts',
    '.claude/rules/py.md': '---\npaths: **/*.py, *.pyi\n---\npy',
  });
  const given = { root: workspace.root, settings: await workspace.settings() };
  const first = await instructionsFor(workspace.path('src/api/a.tsx'), [], given);
  expect(first).toMatchObject({ files: [{ text: 'src' }, { text: 'api' }, { text: 'ts' }], problems: [] });
  const second = await instructionsFor(
    workspace.path('src/api/a.py'),
    first.files.map((file) => file.path),
    given,
  );
  expect(second.files).toMatchObject([{ text: 'py' }]);
});
