// A well-equipped set-up: 20 hooks, of which two match Edit, and 50 skills.
export const range = (length) => [...Array(length).keys()];

const hook = (i) => ({
  matcher: i < 2 ? 'Edit' : `Tool${i}`,
  hooks: [{ type: 'command', command: `true ${i}` }],
});

export const HOOKS = { PreToolUse: range(20).map(hook) };

export const SKILLS = Object.fromEntries(
  range(50).map((i) => [
    `.claude/skills/s${i}/SKILL.md`,
    `---\ndescription: Skill ${i}\n---\n${'A step.\n'.repeat(500)}`,
  ]),
);
