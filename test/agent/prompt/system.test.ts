import { expect, test } from 'vitest';
import { BUNDLED_PROMPTS } from '../../../src/agent/prompt/bundled.ts';
import { buildSystemPrompt } from '../../../src/agent/prompt/system.ts';
import { PermissionMode } from '../../../src/protocol/interaction.ts';

const base = {
  roots: ['/project'],
  date: '2030-01-01',
  instructions: [{ path: '/project/CLAUDE.md', text: 'Use tabs \ud83d' }],
};

test('the first part is the same everywhere and names no permission mode', () => {
  const [first] = buildSystemPrompt(base);
  expect(buildSystemPrompt({ roots: ['/other'], date: new Date(), instructions: [] })[0]).toBe(first);
  for (const mode of PermissionMode.options)
    expect(first).not.toMatch(new RegExp(`${mode} mode|"${mode}"`, 'i'));
});

test('instructions, the environment and appended text follow in that order, well formed', () => {
  expect(buildSystemPrompt({ ...base, append: 'Last' }).slice(1)).toEqual([
    expect.stringContaining('Use tabs \ufffd'),
    expect.stringMatching(/\/project[^]*2030-01-01/),
    'Last',
  ]);
});

test('an override replaces all, an agent replaces a custom prompt, and that replaces the default', () => {
  const layers = { ...base, override: 'Override', agent: 'Agent', custom: 'Custom', append: 'Last' };
  expect(buildSystemPrompt(layers)).toEqual(['Override']);
  expect(buildSystemPrompt({ ...layers, override: ' ' })[0]).toMatch(/^Agent\n[^]*mulligan-notice/);
  expect(buildSystemPrompt({ ...base, custom: 'Custom' })[0]).toMatch(/^Custom\n/);
});

test('a bundled prompt carries what was typed after its command', () => {
  for (const prompt of Object.values(BUNDLED_PROMPTS))
    expect(prompt(' only src ')).toBe(`${prompt('')}\n\nThe user adds: only src`);
});
