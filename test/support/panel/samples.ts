// States for the panel to show.
import { emptyState } from '../../../src/app/view/status.ts';
import type { ChatItem } from '../../../src/protocol/chat.ts';
import type { Ask } from '../../../src/protocol/interaction.ts';
import type { PanelState, Status } from '../../../src/protocol/state.ts';

interface Parts extends Partial<Omit<PanelState, 'status' | 'chat'>> {
  status?: Partial<Status>;
  items?: ChatItem[];
  more?: boolean;
}

export function panelState({ status, items = [], more = false, ...rest }: Parts = {}): PanelState {
  return {
    status: {
      ...emptyState(null, []).status,
      sessionId: 'session',
      modes: ['default', 'acceptEdits', 'plan', 'dontAsk', 'auto'],
      model: 'claude-sonnet-5-6',
      ...status,
    },
    chat: { items, more },
    timeline: { nodes: [], more: false },
    preview: null,
    ...rest,
  };
}

export const textItem = (id: string, text: string, streaming = false): ChatItem => ({
  kind: 'text',
  id,
  text,
  streaming,
});

export const toolItem = (id: string, fields: Partial<ChatItem & { kind: 'tool' }> = {}): ChatItem => ({
  kind: 'tool',
  id,
  tool: 'Bash',
  label: 'npm test',
  status: 'done',
  output: '',
  ...fields,
});

const diff = {
  hunks: [
    {
      oldStart: 11,
      newStart: 11,
      lines: [
        ' export function total(items) {',
        '-  return sum(items);',
        '+  const net = sum(items);',
        '+  return Math.round(net * 100) / 100;',
        ' }',
      ],
    },
  ],
  omitted: 0,
};
const usage = { input: 1200, cacheRead: 38_000, cacheWrite: 2100, output: 940, cost: 0.042 };

/** An item of every kind. */
export const SAMPLE_ITEMS: ChatItem[] = [
  { kind: 'summary', id: 'summary', title: 'Earlier conversation, summarized', text: 'We set up the cart.' },
  {
    kind: 'prompt',
    id: 'prompt',
    text: 'The cart total is off by a cent. Find out why and fix it.',
    attachments: [{ kind: 'file', label: 'src/cart.ts', path: '/project/src/cart.ts' }],
    checkpoint: 1,
  },
  {
    kind: 'thinking',
    id: 'thinking',
    text: 'This smells of floating point.\n\nI should read it.',
    streaming: false,
  },
  toolItem('read', {
    tool: 'Read',
    label: 'src/cart.ts',
    summary: '48 lines',
    output: 'export function total',
    path: '/project/src/cart.ts',
    checkpoint: 2,
  }),
  toolItem('grep', { tool: 'Grep', label: 'total(', summary: '3 files', checkpoint: 3 }),
  toolItem('edit', {
    tool: 'Edit',
    label: 'src/cart.ts',
    path: '/project/src/cart.ts',
    diff,
    added: 2,
    removed: 1,
    checkpoint: 4,
  }),
  toolItem('test', {
    command: 'npm test',
    status: 'failed',
    summary: 'Exit code 1',
    output: 'ok 1 adds items\nnot ok 2 rounds the total\n',
    checkpoint: 5,
  }),
  toolItem('serve', { label: 'npm run dev', command: 'npm run dev', status: 'background' }),
  textItem(
    'answer',
    [
      '## The cause',
      'The sum in src/cart.ts:12 was **never rounded**, so `0.1 + 0.2` showed. See [MDN](https://example.com/).',
      '```ts\n// Round once, at the end.\nconst label = format(total(items), "EUR", 2);\n```',
      '- Rounds in `total`\n- Leaves `README.md` alone',
      '| Case | Total |\n|---|--:|\n| Before | 0.31 |\n| After | 0.30 |',
    ].join('\n\n'),
  ),
  { kind: 'turnEnd', id: 'end', model: 'claude-sonnet-5-6', usage },
  { kind: 'report', id: 'report', text: 'This session has cost **$0.04**.' },
  { kind: 'lesson', id: 'lesson', title: 'Lesson', text: 'Rounding each line breaks the tax test.' },
  { kind: 'notice', id: 'notice', level: 'info', text: 'Rewound to checkpoint 4.', action: 'undoRewind' },
];

/** A session in full swing. */
export const SAMPLE_STATUS: Partial<Status> = {
  title: 'Fix the rounding of the cart total',
  activity: 'working',
  canUndo: true,
  elsewhere: { working: 0, waiting: 1 },
  effort: 'high',
  context: { used: 84_000, window: 200_000 },
  usage,
  rateLimits: [{ name: 'requests', limit: 50, remaining: 48 }],
  agents: [{ id: 'agent', name: 'Explore', label: 'Find other totals', steps: 3 }],
  queue: [{ id: 'queued', text: 'Then update the changelog too' }],
  todos: [
    { content: 'Find the cause', activeForm: 'Finding the cause', status: 'completed' },
    { content: 'Round the total', activeForm: 'Rounding the total', status: 'in_progress' },
    { content: 'Run the tests', activeForm: 'Running the tests', status: 'pending' },
  ],
  unreviewed: {
    files: [
      {
        path: '/project/src/cart.ts',
        name: 'src/cart.ts',
        action: 'change',
        type: 'text',
        added: 2,
        removed: 1,
        by: 'Step 4',
      },
      {
        path: '/project/test/cart.test.ts',
        name: 'test/cart.test.ts',
        action: 'create',
        type: 'text',
        added: 24,
        removed: 0,
        by: 'Step 6',
      },
    ],
    count: 2,
    added: 26,
    removed: 1,
  },
};

export const SAMPLE_ASKS = {
  command: {
    kind: 'approval',
    tool: 'Bash',
    label: 'git push origin fix-rounding',
    reason: 'No rule allows git push.',
    command: 'git push origin fix-rounding',
    rules: ['Bash(git push:*)'],
    irreversible: ['It pushes to a remote.'],
  },
  edit: {
    kind: 'approval',
    tool: 'Edit',
    label: 'src/cart.ts',
    reason: 'Edits need your approval.',
    diff,
    rules: [],
    irreversible: [],
  },
  questions: {
    kind: 'questions',
    questions: [
      {
        question: 'How should halves round?',
        header: 'Rounding',
        multiSelect: false,
        options: [
          { label: 'Up', description: 'As a till does' },
          { label: 'To even', description: 'As a bank does' },
        ],
      },
      {
        question: 'Where does it apply?',
        header: 'Scope',
        multiSelect: true,
        options: [
          { label: 'Cart', description: '' },
          { label: 'Invoices', description: '' },
        ],
      },
    ],
  },
  plan: { kind: 'plan', plan: '1. Round in `src/cart.ts`.\n2. Add a test.' },
  confirm: {
    kind: 'confirm',
    text: 'This turn has taken 200 steps. Go on?',
    details: [],
    yes: 'Go on',
    no: 'Pause',
  },
} satisfies Record<string, Ask>;
