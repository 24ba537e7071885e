// The agent's own view of the timeline. It can look, name and propose; only the user rewinds.
import { t } from '@vscode/l10n';
import { z } from 'zod';
import type { Point, TimelineNode } from '../../protocol/timeline.ts';
import { clipEnd } from '../../text/clip.ts';
import { conversationOnly, defineTool } from '../../tools/define.ts';
import { ToolError, type Tool } from '../../tools/tool.ts';

const PAGE = 50;

type Checkpoint = Pick<
  TimelineNode,
  'number' | 'kind' | 'label' | 'name' | 'tool' | 'changes' | 'failure' | 'test' | 'files'
>;

export interface RewindProposal {
  to: Point;
  reason: string;
  /** The draft for the user to edit. */
  lesson: string;
}

export interface CheckpointAccess {
  /** The checkpoints of the present branch, oldest first. */
  list(): readonly Checkpoint[] | Promise<readonly Checkpoint[]>;
  name(number: number, name: string): void | Promise<void>;
  /** Keeps the proposal, to be previewed when the turn ends. False if there is no one to show it to. */
  propose(proposal: RewindProposal): boolean | Promise<boolean>;
}

function describe({ number, kind, tool, label, name, changes, failure, test, files }: Checkpoint): string {
  const failing = test?.failures === undefined ? 'tests fail' : `${test.failures} tests fail`;
  const facts = [
    name && `named "${name}"`,
    changes.files > 0 && `changed ${changes.files} files, +${changes.added} -${changes.removed}`,
    test ? (test.passed ? 'tests pass' : failing) : failure,
    (files === 'failed' || files === 'pruned') && 'its files cannot be restored',
  ].filter(Boolean);
  const line = `${number}. ${tool ?? kind}: ${clipEnd(label.replaceAll(/\s+/g, ' '), 120)}`;
  return facts.length > 0 ? `${line} [${facts.join('; ')}]` : line;
}

async function find(access: CheckpointAccess, number: number | undefined): Promise<Checkpoint> {
  const found = (await access.list()).findLast(
    (checkpoint) => number === undefined || checkpoint.number === number,
  );
  if (found) return found;
  throw new ToolError('badParameters', 'This conversation has no such checkpoint. See ListCheckpoints.');
}

const listCheckpoints = (access: CheckpointAccess) =>
  defineTool({
    name: 'ListCheckpoints',
    description: `Lists the last ${PAGE} checkpoints of this conversation, with what each step changed and how its tests went. A prompt's checkpoint is the state just before that prompt; a tool's, the state just after that call. Use it to find the last good state before you propose a rewind.`,
    input: z.object({
      before: z.int().optional().describe('List only checkpoints with a lower number, to see earlier ones.'),
    }),
    label: () => t('Checkpoints'),
    isReadOnly: () => true,
    prepare: ({ before = Infinity }) =>
      conversationOnly(async () => {
        const all = (await access.list()).filter(({ number }) => number < before);
        const earlier = all.length > PAGE ? [`[${all.length - PAGE} earlier ones are not shown.]`] : [];
        return { content: [...earlier, ...all.slice(-PAGE).map(describe)].join('\n') || 'There are none.' };
      }),
  });

const nameCheckpoint = (access: CheckpointAccess) =>
  defineTool({
    name: 'NameCheckpoint',
    description:
      "Names a checkpoint, so that it stands out on the user's timeline and is never cleaned up. Every step has a checkpoint already; name only a state worth coming back to, such as passing tests before a risky change.",
    input: z.object({
      name: z
        .string()
        .trim()
        .min(1)
        .max(80)
        .describe('A few words, such as "Tests pass before the migration".'),
      checkpoint: z.int().optional().describe('Its number. Default: the latest.'),
    }),
    label: ({ name }) => name,
    isReadOnly: () => false,
    prepare: ({ name, checkpoint }) =>
      conversationOnly(async () => {
        const found = await find(access, checkpoint);
        if (found.name !== undefined)
          return { content: `Checkpoint ${found.number} keeps the name it has, "${found.name}".` };
        await access.name(found.number, name);
        return { content: `Checkpoint ${found.number} is named "${name}".` };
      }),
  });

const proposeRewind = (access: CheckpointAccess) =>
  defineTool({
    name: 'ProposeRewind',
    description: `Proposes that the user take the files and this conversation back to a checkpoint. Use it when several of your changes have made things worse, and starting again from a good state is cleaner than repairing them. To take back one small edit, just edit.

Nothing is rewound unless the user approves, after your turn ends. If they do, you remember nothing after that checkpoint but the lesson, so make it complete.`,
    input: z.object({
      checkpoint: z.int().describe('The number from ListCheckpoints.'),
      before: z
        .boolean()
        .optional()
        .describe("Go to just before that checkpoint's tool call, dropping it too."),
      reason: z.string().trim().min(1).max(500).describe('One or two sentences for the user on why.'),
      lesson: z
        .string()
        .trim()
        .min(1)
        .max(8000)
        .describe(
          "In Markdown: the goal, the user's constraints, each route tried and why it failed, the changes being dropped, and the next plan.",
        ),
    }),
    label: ({ checkpoint }) => t('To checkpoint {0}', checkpoint),
    isReadOnly: () => false,
    prepare: ({ checkpoint, before, reason, lesson }) =>
      conversationOnly(async () => {
        const { number, kind, files } = await find(access, checkpoint);
        if (files === 'failed' || files === 'pruned') {
          throw new ToolError(
            'badParameters',
            `The files of checkpoint ${number} cannot be restored. Choose another.`,
          );
        }
        const to = before && kind === 'tool' ? { number, before } : { number };
        return {
          content: (await access.propose({ to, reason, lesson }))
            ? 'The user will be shown the proposal when your turn ends. Nothing is rewound yet. Make no more calls; end your turn with a sentence or two.'
            : 'No one is there to approve a rewind. Take the changes back with edits, or stop and name the checkpoint that you would go back to.',
        };
      }),
  });

export function createCheckpointTools(access: CheckpointAccess): Tool[] {
  return [listCheckpoints(access), nameCheckpoint(access), proposeRewind(access)];
}
