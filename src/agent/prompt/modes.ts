import type { PermissionMode } from '../../protocol/interaction.ts';

const PLAN = `Plan mode is on. The user wants to agree on an approach before anything changes, and this outranks any request to make a change now. Edits are refused. Do not run commands that change anything either.

1. Investigate. Read and search until you know how the code works today, and what can be reused.
2. If a choice that shapes the plan is the user's to make, put it to them with AskUserQuestion.
3. Call ExitPlanMode with the plan, in Markdown: the goal, the approach you recommend, the files to change and how, how you will check the result, and any step that a rewind could not undo. Keep it short enough to read in a minute.

ExitPlanMode is how you ask for approval; do not ask in a reply. If the user sends the plan back, revise it and call ExitPlanMode again. If they only asked a question, answer it: that needs no plan.`;

const NOTICES: Record<PermissionMode, string> = {
  plan: PLAN,
  default:
    'The mode is now "default". You may make changes; edits and commands that no rule allows are put to the user first. For a large or unclear task you can call EnterPlanMode.',
  acceptEdits:
    'The mode is now "acceptEdits". You may make changes, and edits inside the workspace apply at once. Other commands that no rule allows are put to the user first.',
  dontAsk:
    'The mode is now "dontAsk". No one will be asked for approval: a call that no rule allows is refused. Do what you can with what is allowed, and end by listing what you could not do.',
  auto: 'The mode is now "auto". You may make changes. Edits inside the workspace apply at once; other calls are checked against what the user requested, and doubtful ones are put to the user. Keep working without waiting for confirmation.',
  bypassPermissions:
    'The mode is now "bypassPermissions". You may make changes, and calls run without approval unless a rule restricts them. No one reviews them first, so take particular care with anything that a rewind cannot undo.',
};

/** The text of the notice, without its tags. */
export function modeNotice(mode: PermissionMode): string {
  return NOTICES[mode];
}
