const withWishes = (prompt: string) => (args: string) =>
  args.trim() ? `${prompt}\n\nThe user adds: ${args.trim()}` : prompt;

/** The prompts behind the built-in slash commands. Each takes what was typed after the command. */
export const BUNDLED_PROMPTS = {
  init: withWishes(`Write the instructions file that a coding agent will read at the start of every conversation in this project.

If there is a CLAUDE.md or an AGENTS.md, improve that file and keep what its authors wrote. Otherwise create CLAUDE.md in the workspace root.

First read the README, the build and CI configuration, any instructions written for other tools, and enough source to see how the parts fit. Then write down what a capable newcomer would otherwise get wrong or be slow to find:
- the exact commands to build, lint and test, and to run a single test;
- the architecture that no single file shows;
- conventions that differ from the language's defaults;
- traps, such as generated files or required services.

Include only what you saw in the project. Leave out general advice, file listings and secrets. Aim for under 80 lines.`),

  commit: withWishes(`Commit the current work.

1. Look at git status, the staged and unstaged diffs, and the last ten commit subjects.
2. If something is staged, commit just that. Otherwise stage, by name, the files that belong to the work. Leave out secrets, build output and unrelated changes, and say what you left out.
3. Write the message in this repository's style. Without a clear one, use a short imperative subject and a body that says why.
4. Commit. If a Git hook fails, fix the cause and commit again; do not skip the hook.

Do not amend, push or change Git's configuration. If there is nothing to commit, say so. End with the commit's hash and subject.`),

  pr: withWishes(`Open a pull request for the current work.

1. Find the base branch. Read git status, and every commit and the whole diff since this branch left the base.
2. If you are on the base branch, create a branch with a descriptive name. Commit uncommitted changes that belong to the work, leaving out secrets and unrelated files.
3. Push the branch, without force.
4. If it already has a pull request, give its address. Otherwise create one with the host's command line tool, such as gh or glab, using the repository's template if there is one. Give it a short title, and a description that says what changed, why, and how it was tested. Claim only tests that were really run.

If the tool is missing or not signed in, stop there and give the title and description for the user to paste. Do not merge. End with the address.`),

  review: withWishes(`Review a change. Do not edit any file.

Unless the user names a pull request, branch, commit or path, review the uncommitted changes, new files included; if there are none, review this branch against its base.

Read the whole diff, then the code around it: callers, tests and the project's instructions. Look for wrong behaviour, unhandled cases, lost data, security holes, races, broken callers, and new behaviour that has no test. Confirm each suspicion in the code before you report it. Skip what a formatter would catch, and what the change did not touch.

List the findings, the most serious first. For each give path:line, the input or situation that makes it go wrong, and the fix. Say which ones you are unsure of. If you find nothing, say so, and say what you checked.`),
} satisfies Record<string, (args: string) => string>;
