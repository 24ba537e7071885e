/** What the user is invited to send, in this order. */
export const DEMO_PROMPTS = {
  feature: 'Show the score against par on the card, then tidy up',
  tests: 'Fix the failing test',
};
