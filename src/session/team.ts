// A team is folded from the events on its coordinator's branch, so it survives a kill and rewinds with the conversation.
import { z } from 'zod';
import { Todo } from '../protocol/interaction.ts';

export const COORDINATOR = 'coordinator';
/** This many messages with no task completed and no word from the user are taken for a loop. */
export const MAX_CHATTER = 100;
export const MAX_MESSAGE = 10_000;

const event = <Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) =>
  z.object({ kind: z.literal(kind), ...shape });

const Task = z.object({
  id: z.number(),
  subject: z.string(),
  description: z.string(),
  status: Todo.shape.status,
  owner: z.string().nullable(),
  blockedBy: z.array(z.number()),
});
export type Task = z.infer<typeof Task>;

const Joined = event('joined', {
  name: z.string(),
  /** The coordinator's step that all its work lies below. */
  stepId: z.string(),
  agent: z.string(),
  prompt: z.string(),
  model: z.string().optional(),
  /** It changes nothing until the coordinator has approved its plan. */
  planning: z.boolean(),
  isolated: z.boolean(),
});

const Message = event('message', {
  from: z.string(),
  to: z.array(z.string()),
  text: z.string(),
  /** What it does besides being read. */
  means: z.enum(['idle', 'plan', 'approved', 'rejected']).optional(),
});
export type Message = z.infer<typeof Message>;

export const TeamEvent = z.discriminatedUnion('kind', [
  event('started', { name: z.string() }),
  event('ended', {}),
  Joined,
  event('left', { name: z.string() }),
  Message,
  /** A teammate's own log counts up to `head`. This line alone makes the messages in `read` delivered. */
  event('reached', { name: z.string(), head: z.number(), read: z.array(z.number()).optional() }),
  event('created', { task: Task }),
  event(
    'updated',
    Task.pick({ id: true, status: true, owner: true }).partial({ status: true, owner: true }).shape,
  ),
]);
export type TeamEvent = z.infer<typeof TeamEvent>;

export interface Member extends z.infer<typeof Joined> {
  head: number | null;
  idle: boolean;
  awaitsVerdict: boolean;
}

export class TeamState {
  readonly name: string;
  readonly members = new Map<string, Member>();
  readonly tasks = new Map<number, Task>();
  /** Messages since the user last spoke or a task was completed. */
  chatter = 0;
  /** By recipient, then by the message's entry. */
  readonly #unread = new Map<string, Map<number, Message>>();
  /** What a coordinator's call does counts from its result on, so that going to just before the step takes it back. */
  readonly #pending = new Map<string, { id: number; event: TeamEvent }>();

  constructor(name: string) {
    this.name = name;
  }

  get pending(): TeamEvent[] {
    return [...this.#pending.values()].map((each) => each.event);
  }

  unread(name: string): Map<number, Message> {
    return this.#unread.get(name) ?? this.#unread.set(name, new Map()).get(name)!;
  }

  markRead(name: string, ids: readonly number[] = []): void {
    for (const id of ids) this.unread(name).delete(id);
  }

  add(id: number, added: TeamEvent, call?: string): void {
    if (call === undefined) this.#apply(id, added);
    else this.#pending.set(call, { id, event: added });
  }

  settle(call: string, succeeded: boolean): void {
    const pending = this.#pending.get(call);
    this.#pending.delete(call);
    if (pending && succeeded) this.#apply(pending.id, pending.event);
  }

  #apply(id: number, applied: TeamEvent): void {
    switch (applied.kind) {
      case 'joined':
        this.members.set(applied.name, { ...applied, head: null, idle: false, awaitsVerdict: false });
        this.#unread.delete(applied.name);
        break;
      case 'left':
        this.members.delete(applied.name);
        for (const task of this.tasks.values()) {
          if (task.owner === applied.name && task.status !== 'completed')
            Object.assign(task, { owner: null, status: 'pending' });
        }
        break;
      case 'message':
        return this.#post(id, applied);
      case 'reached':
        this.#change(applied.name, { head: applied.head, idle: false });
        return this.markRead(applied.name, applied.read);
      case 'created':
        this.tasks.set(applied.task.id, { ...applied.task });
        break;
      case 'updated': {
        const task = this.tasks.get(applied.id);
        if (!task) break;
        if (applied.owner !== undefined) task.owner = applied.owner;
        task.status = applied.status ?? task.status;
        if (applied.status === 'completed') this.chatter = 0;
        break;
      }
      default:
    }
  }

  #post(id: number, message: Message): void {
    const { from, to, means } = message;
    this.chatter++;
    if (means === 'idle') this.#change(from, { idle: true });
    if (means === 'plan') this.#change(from, { awaitsVerdict: true });
    for (const name of to) {
      this.unread(name).set(id, message);
      if (means === 'approved' || means === 'rejected')
        this.#change(name, { awaitsVerdict: false, planning: means === 'rejected' });
    }
  }

  #change(name: string, change: Partial<Member>): void {
    Object.assign(this.members.get(name) ?? {}, change);
  }
}
