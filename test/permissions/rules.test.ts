import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseRule } from '../../src/customize/rules.ts';
import { matchesWildcard } from '../../src/customize/wildcard.ts';
import { createPolicy } from '../../src/permissions/policy.ts';
import { project } from '../support/project.ts';

const SEEDED = { seed: 11, numRuns: 1500 };
const textOf = (pieces, maxLength) => fc.string({ unit: fc.constantFrom(...pieces), maxLength });
const MARKS = [...'()[]{}*?!#\\/.:~-^$+|"\' \n\0\u00A0\uD83D', '..', '**', '//', '[z-a]', '[[:x:]]'];
const specifier = textOf([...MARKS, 'a', 'é', 'src', 'rm', 'domain:', 'command:', 'example.com'], 8);
const tool = fc.constantFrom('Bash', 'Read', 'Edit', 'WebFetch', 'Agent', 'Task', 'mcp__a', 'mcp__*', '*');
const rule = fc.tuple(tool, specifier).map(([name, inner]) => `${name}(${inner})`);

test('any text is refused or parsed, and a parsed rule reads back the same', () => {
  fc.assert(
    fc.property(fc.oneof(rule, specifier, fc.string({ unit: 'binary' })), (text) => {
      const parsed = parseRule(text, '/');
      expect(parsed && parseRule(parsed.text, '/')).toEqual(parsed);
      if (parsed) expect(text.trim().startsWith(parsed.tool) || parsed.tool === 'Agent').toBe(true);
    }),
    SEEDED,
  );
});

test('a wildcard matches what the same regular expression does', () => {
  fc.assert(
    fc.property(textOf('ab*', 6), textOf('ab', 6), (pattern, text) => {
      expect(matchesWildcard(pattern, text)).toBe(
        new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text),
      );
    }),
    SEEDED,
  );
});

test('no rule breaks a decision, a restriction never loosens one, and a denial outranks its allow rule', async () => {
  const workspace = project({ 'src/a': '' });
  const settings = await workspace.settings();
  const file = workspace.path('src/a');
  const queries = [
    ['Read', { kind: 'read', path: file }],
    ['Edit', { kind: 'edit', path: file }],
    ['Bash', { kind: 'command', command: 'rm src/a', cwd: workspace.root, shell: 'bash' }],
    ['WebFetch', { kind: 'fetch', url: 'https://example.com/', privateAddress: false }],
    ['mcp__a__b', { kind: 'named', readOnly: false }],
  ].map(([name, access]) => ({ tool: name, input: {}, access }));
  const strictness = (lists) => {
    const rules = { allow: [], ask: [], deny: [], ...lists };
    const policy = createPolicy({ settings: { ...settings, rules }, roots: [workspace.root] });
    return Promise.all(
      queries.map(async (query) =>
        ['allow', 'ask', 'deny'].indexOf((await policy.decide(query, 'default')).behavior),
      ),
    );
  };
  const plain = await strictness({});
  await fc.assert(
    fc.asyncProperty(rule, async (text) => {
      const one = [parseRule(text, workspace.root)];
      const allowed = await strictness({ allow: one });
      const asked = await strictness({ ask: one });
      const denied = await strictness({ allow: one, deny: one });
      for (const [index, usual] of plain.entries()) {
        expect(asked[index]).toBeGreaterThanOrEqual(usual);
        expect(denied[index]).toBeGreaterThanOrEqual(allowed[index] < usual ? 2 : usual);
      }
    }),
    { ...SEEDED, numRuns: 600 },
  );
});
