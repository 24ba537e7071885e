// The tools of a coordinator and of its teammates. Each checks the team as it is, and adds one event to it.
import { z } from 'zod';
import { DeniedError } from '../../agent/calls.ts';
import { MAX_RUNNING } from '../../agent/subagents.ts';
import { Todo } from '../../protocol/interaction.ts';
import {
  COORDINATOR,
  MAX_CHATTER,
  MAX_MESSAGE,
  type Member,
  type Message,
  type Task,
  type TeamEvent,
  type TeamState,
} from '../../session/team.ts';
import { clipEnd } from '../../text/clip.ts';
import type { AgentRequest } from '../../tools/agent.ts';
import { conversationOnly, defineTool } from '../../tools/define.ts';
import { type Tool, ToolError, type ToolOutput } from '../../tools/tool.ts';
import type { Session } from '../session/session.ts';
import type { Step } from '../session/step.ts';
import type { TurnScope } from '../turn/scope.ts';
import { nameInTeam } from './team.ts';

export const SEND_MESSAGE = 'SendMessage';
const EVERYONE = 'all';
const MAX_TASKS = 200;
const LABEL_LENGTH = 100;
const Text = z.string().trim().min(1).max(MAX_MESSAGE);

const refusal = (text: string) => new ToolError('badParameters', text);

/** One call of a team tool. */
class Act {
  readonly me: string;
  readonly team: TeamState;
  readonly #session: Session;
  readonly #step: Step;

  constructor(session: Session, step: Step) {
    const me = nameInTeam(session);
    if (me === undefined) throw refusal('The team has ended.');
    this.me = me;
    this.team = session.team.state!;
    this.#session = session;
    this.#step = step;
  }

  record(event: TeamEvent): void {
    this.#session.team.record(event, this.me === COORDINATOR ? this.#step.toolUseId : undefined);
  }

  send(to: string[], text: string, means?: Message['means']): void {
    if (this.team.chatter >= MAX_CHATTER)
      throw refusal(
        'The team has sent too many messages, and is paused until the user speaks. End your turn.',
      );
    this.record({ kind: 'message', from: this.me, to, text, means });
  }

  member(name: string): Member {
    const { members } = this.team;
    const member = members.get(name);
    if (member) return member;
    throw refusal(
      `There is no teammate named ${name}. The teammates are: ${[...members.keys()].join(', ') || 'none'}.`,
    );
  }

  task(id: number): Task {
    const task = this.team.tasks.get(id);
    if (task) return task;
    throw refusal(`There is no task ${id}. TaskList shows them.`);
  }

  async askHooks(event: 'TaskCreated' | 'TaskCompleted', task: Task, signal: AbortSignal): Promise<void> {
    const details = {
      task_id: String(task.id),
      task_subject: task.subject,
      task_description: task.description,
      teammate_name: this.me,
      team_name: this.team.name,
    };
    const { blocked } = await this.#session.hooks.run(event, details, signal, { step: this.#step });
    signal.throwIfAborted();
    if (blocked !== undefined)
      throw new DeniedError(`A hook refused this change to the task list: ${blocked}`);
  }
}

const blockersOf = (team: TeamState, { blockedBy }: Task) =>
  blockedBy.filter((id) => team.tasks.get(id)?.status !== 'completed');

function nextTaskId({ tasks, pending }: TeamState): number {
  const ids = pending.flatMap((event) => (event.kind === 'created' ? event.task.id : []));
  return Math.max(0, ...tasks.keys(), ...ids) + 1;
}

/** An Agent call with a name. The teammate starts once the call's result is logged. */
export function addTeammate(session: Session, request: AgentRequest, name: string, step: Step): ToolOutput {
  const act = new Act(session, step);
  const kind = session.subagents.kindNamed(request.subagent_type);
  const joining = act.team.pending.flatMap((event) => (event.kind === 'joined' ? event.name : []));
  const names = [...act.team.members.keys(), ...joining];
  if (kind.forks) throw refusal('A fork cannot be a teammate. Choose another agent, and brief it.');
  if ([...names, COORDINATOR, EVERYONE].includes(name)) throw refusal(`The name ${name} is taken.`);
  if (names.length >= MAX_RUNNING)
    throw refusal(`A team has at most ${MAX_RUNNING} teammates. Shut one down first.`);
  act.record({
    kind: 'joined',
    name,
    stepId: step.delegate(kind.name),
    agent: kind.name,
    prompt: request.prompt,
    model: request.model,
    planning: request.plan_first ?? false,
    isolated: (request.isolation ?? kind.isolation) === 'worktree',
  });
  return { content: `${name} has joined the team and is starting. You are told when it goes idle.` };
}

export function teamTools({ session, steps, signal }: TurnScope): Tool[] {
  const name = nameInTeam(session);
  if (name === undefined) return [];
  const tool = <Shape extends z.ZodRawShape>(
    toolName: string,
    description: string,
    shape: Shape,
    label: (input: z.infer<z.ZodObject<Shape>>) => string,
    run: (input: z.infer<z.ZodObject<Shape>>, act: Act) => string | Promise<string>,
  ): Tool =>
    defineTool({
      name: toolName,
      description,
      input: z.object(shape),
      label: (input) => clipEnd(label(input), LABEL_LENGTH),
      isReadOnly: () => false,
      prepare: (input, context) =>
        conversationOnly(async () => ({ content: await run(input, new Act(session, steps.get(context)!)) })),
    });

  const shared = [
    tool(
      SEND_MESSAGE,
      'Sends a message within the team. The recipient reads it before its next step, and is woken if it is idle.',
      { to: z.string().describe(`A teammate's name, "${COORDINATOR}", or "${EVERYONE}".`), message: Text },
      ({ to, message }) => `${to}: ${message}`,
      ({ to, message }, act) => {
        const named =
          to === EVERYONE
            ? [COORDINATOR, ...act.team.members.keys()]
            : [to === COORDINATOR ? to : act.member(to).name];
        const others = named.filter((each) => each !== act.me);
        if (others.length === 0) throw refusal('Nobody but you would get this message.');
        act.send(others, message);
        return `Sent to ${others.join(', ')}.`;
      },
    ),
    tool(
      'TaskCreate',
      "Adds a task to the team's shared list, which the user sees. It wakes nobody.",
      {
        subject: z.string().trim().min(1).max(200),
        description: z.string().max(MAX_MESSAGE).optional(),
        blocked_by: z.array(z.int()).optional().describe('Tasks that must be completed first.'),
      },
      ({ subject }) => subject,
      async ({ subject, description = '', blocked_by = [] }, act) => {
        if (act.team.tasks.size >= MAX_TASKS) throw refusal(`The list holds at most ${MAX_TASKS} tasks.`);
        const blockedBy = blocked_by.map((id) => act.task(id).id);
        const draft = (): Task => ({
          id: nextTaskId(act.team),
          subject,
          description,
          blockedBy,
          status: 'pending',
          owner: null,
        });
        await act.askHooks('TaskCreated', draft(), signal);
        const task = draft();
        act.record({ kind: 'created', task });
        return `Task ${task.id} was created.`;
      },
    ),
    tool(
      'TaskUpdate',
      'Changes a task. Starting a free one claims it for you, and fails if someone else was first. Only its owner and the coordinator can change an owned task. A completed task stays so. It wakes nobody.',
      {
        id: z.int(),
        status: Todo.shape.status.optional(),
        owner: z.string().nullable().optional().describe("A teammate's name, or null to free it."),
      },
      ({ id, status, owner }) => [`#${id}`, status?.replace('_', ' '), owner].filter(Boolean).join(' '),
      async ({ id, status, owner }, act) => {
        const begins = status !== undefined && status !== 'pending';
        const check = () => {
          const task = act.task(id);
          const blockers = blockersOf(act.team, task);
          if (owner && owner !== COORDINATOR) act.member(owner);
          if (task.status === 'completed') throw refusal(`Task ${id} is completed already.`);
          if (task.owner && act.me !== task.owner && act.me !== COORDINATOR)
            throw refusal(`Task ${id} belongs to ${task.owner}. Take another.`);
          if (begins && blockers.length > 0) throw refusal(`Task ${id} waits for ${blockers.join(', ')}.`);
          return task;
        };
        if (status === 'completed') await act.askHooks('TaskCompleted', check(), signal);
        const claims = check().owner === null && begins && owner === undefined;
        act.record({ kind: 'updated', id, status, owner: claims ? act.me : owner });
        return `Task ${id} was updated.`;
      },
    ),
    tool(
      'TaskList',
      "Lists the team's tasks, and who is working.",
      {},
      () => '',
      (_input, { team }) => describeWork(team),
    ),
  ];

  const coordinator = [
    tool(
      'ReviewPlan',
      "Answers a teammate's plan. Once approved it may do what your own mode allows; otherwise it goes on planning.",
      { name: z.string(), approve: z.boolean(), feedback: z.string().max(MAX_MESSAGE).optional() },
      (input) => input.name,
      ({ name: to, approve, feedback = '' }, act) => {
        if (!act.member(to).awaitsVerdict) throw refusal(`${to} has no plan waiting.`);
        const verdict = approve
          ? 'Your plan is approved. Carry it out.'
          : 'Your plan is not approved. Revise it.';
        act.send([to], `${verdict} ${feedback}`.trim(), approve ? 'approved' : 'rejected');
        return `${to} has been told.`;
      },
    ),
    tool(
      'ShutdownTeammate',
      'Stops a teammate at once and takes it off the team. Its changes remain, and its open tasks become free.',
      { name: z.string() },
      (input) => input.name,
      async (input, act) => {
        const member = act.member(input.name);
        act.record({ kind: 'left', name: member.name });
        await session.team.dismiss(member);
        return `${member.name} was shut down.`;
      },
    ),
  ];

  const teammate = tool(
    'ExitPlanMode',
    'Sends your plan to the coordinator for approval. Use it only if you were told that your plan needs approval.',
    { plan: Text },
    ({ plan }) => plan,
    ({ plan }, act) => {
      if (!act.member(act.me).planning) throw refusal('No approval is wanted of you. Use SendMessage.');
      act.send([COORDINATOR], `Please answer this plan with ReviewPlan.\n\n${plan}`, 'plan');
      return 'The plan was sent. End your turn: the answer will wake you.';
    },
  );
  return [...shared, ...(name === COORDINATOR ? coordinator : [teammate])];
}

function describeWork(team: TeamState): string {
  const tasks = [...team.tasks.values()].map((task) => {
    const blockers = blockersOf(team, task);
    const waits = blockers.length > 0 ? `, waits for ${blockers.join(', ')}` : '';
    const details = task.status === 'completed' ? '' : `\n${task.description}`;
    return `${task.id}. ${task.subject} (${task.status}, ${task.owner ?? 'free'}${waits})${details}`.trim();
  });
  const members = [...team.members.values()].map(
    ({ name, idle }) => `${name} (${idle ? 'idle' : 'working'})`,
  );
  return `${tasks.join('\n') || 'There are no tasks.'}\n\nTeammates: ${members.join(', ') || 'none'}`;
}

/** Told again whenever it changes, and after a compaction. */
export function describeTeam(session: Session): string {
  const name = nameInTeam(session);
  if (name === undefined) return '';
  const { members, name: team } = session.team.state!;
  return `You are "${name}" in the team ${team}. Its teammates: ${[...members.keys()].join(', ') || 'none yet'}.`;
}
