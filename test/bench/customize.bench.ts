// What settings, permission checks and hooks add to a turn and to a step.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Hooks } from '../../src/customize/hooks/hooks.ts';
import { loadInstructions } from '../../src/customize/instructions.ts';
import { loadSettings } from '../../src/customize/settings.ts';
import { createPolicy } from '../../src/permissions/policy.ts';
import { HOOKS, range, SKILLS } from './support/customized.ts';
import { medianTime } from './support/repeat.ts';

const CONFIGURED = {
  '.claude/settings.json': JSON.stringify({
    permissions: {
      allow: range(40).map((i) => `Bash(tool${i}:*)`),
      deny: range(10).map((i) => `Read(private${i}/**)`),
    },
    hooks: HOOKS,
  }),
  '.mcp.json': JSON.stringify({
    mcpServers: Object.fromEntries(range(3).map((i) => [`s${i}`, { command: 'x' }])),
  }),
  'CLAUDE.md': 'Keep it simple.\n'.repeat(200),
  ...SKILLS,
};

async function measure(files: Record<string, string>) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'mulligan-bench-'));
  for (const [name, text] of Object.entries({ ...files, 'src/a.ts': '' })) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text);
  }
  const load = () => loadSettings({ root, trusted: true, approveAll: true, home: path.join(root, 'home') });
  const settings = await load();
  const policy = createPolicy({ settings, roots: [root] });
  const hooks = new Hooks({
    settings: () => settings,
    environment: async () => process.env,
    commonInput: () => ({}),
  });
  const fire = (tool) =>
    hooks.has('PreToolUse', tool) &&
    hooks.run('PreToolUse', { tool_name: tool }, new AbortController().signal);
  const file = path.join(root, 'src/a.ts');
  const command = 'cd src && cat a.ts | head -5 && npm test 2>&1';
  const result = {
    'load settings': await medianTime(101, load),
    'load instructions': await medianTime(101, () => loadInstructions({ root, settings })),
    'judge an edit': await medianTime(101, () =>
      policy.decide({ tool: 'Edit', input: {}, access: { kind: 'edit', path: file } }, 'default'),
    ),
    'judge a command': await medianTime(101, () =>
      policy.decide(
        { tool: 'Bash', input: {}, access: { kind: 'command', command, cwd: root, shell: 'bash' } },
        'default',
      ),
    ),
    'filter 1,000 search hits': await medianTime(101, () => range(1000).filter(() => policy.mayRead(file))),
    'hooks, none matching': await medianTime(101, () => fire('Read')),
    'hooks, two matching': await medianTime(101, () => fire('Edit')),
  };
  fs.rmSync(root, { recursive: true });
  return result;
}

const [plain, configured] = [await measure({}), await measure(CONFIGURED)];
console.log('Median of 101, in milliseconds. Configured: 20 hooks, 50 skills, 3 servers, 50 rules.');
console.table(
  Object.fromEntries(
    Object.keys(plain).map((name) => [name, { nothing: plain[name], configured: configured[name] }]),
  ),
);
