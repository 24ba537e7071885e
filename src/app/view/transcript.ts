// Keeps the panel's transcript in step with the branch, by changes. What is not logged yet stands at its end.
import { randomUUID } from 'node:crypto';
import type { ChatItem, ChatPage } from '../../protocol/chat.ts';
import type { Update } from '../../protocol/state.ts';
import type { Conversation } from '../../session/conversation.ts';
import type { Entry } from '../../session/records.ts';
import { itemsOf, MAX_CARD_OUTPUT, replyItemId } from './chat-items.ts';

const PAGE_SIZE = 60;
const OUTPUT_INTERVAL_MS = 100;

type Unplaced<Item> = Item extends ChatItem ? Omit<Item, 'id'> : never;
type Card = Extract<ChatItem, { kind: 'tool' }>;

export class Transcript {
  readonly #conversation: Conversation;
  readonly #emit: (update: Update) => void;
  /** The reply that is arriving. */
  #streamed: Extract<ChatItem, { streaming: boolean }>[] = [];
  /** Calls that are running. */
  readonly #cards = new Map<string, { card: Card; unsent: string; timer?: NodeJS.Timeout }>();
  /** Reports and errors that are never logged. */
  #asides: ChatItem[] = [];
  readonly #entryOfItem = new Map<string, number>();

  constructor(conversation: Conversation, emit: (update: Update) => void) {
    this.#conversation = conversation;
    this.#emit = emit;
  }

  /** The newest items, or those before one that is logged. */
  page(beforeId?: string): ChatPage {
    const { branch } = this.#conversation;
    let index =
      beforeId === undefined
        ? branch.entries.length - 1
        : branch.indexOf(this.#entryOfItem.get(beforeId) ?? null);
    const items: ChatItem[] = [];
    for (; index === 0 || (index > 0 && items.length < PAGE_SIZE); index--) {
      const own = this.#itemsOf(branch.entries[index]!);
      const cut = own.findIndex((item) => item.id === beforeId);
      items.unshift(...(cut === -1 ? own : own.slice(0, cut)));
    }
    if (beforeId === undefined) {
      const cards = [...this.#cards.values()].map(({ card }) => card);
      items.push(...[...this.#asides, ...this.#streamed, ...cards].map((item) => ({ ...item })));
    }
    return { items, more: index >= 0 };
  }

  add(entry: Entry): void {
    const items = this.#itemsOf(entry);
    this.#asides = [];
    const shown = new Set<string>();
    if (entry.type === 'reply') {
      const matches = this.#streamed.every(({ kind }, index) => items[index]?.kind === kind);
      if (!matches) this.dropStreamed();
      for (const { id } of this.#streamed.splice(0)) shown.add(id);
    }
    for (const item of items) {
      clearTimeout(this.#cards.get(item.id)?.timer);
      this.#emit({
        type: this.#cards.delete(item.id) || shown.has(item.id) ? 'changeItem' : 'addItem',
        item,
      });
    }
  }

  change(entry: Entry): void {
    if (!this.#conversation.branch.has(entry.id)) return;
    for (const item of this.#itemsOf(entry)) this.#emit({ type: 'changeItem', item });
  }

  addAside(aside: Unplaced<ChatItem>): void {
    const item = { ...aside, id: randomUUID() };
    this.#asides.push(item);
    this.#emit({ type: 'addItem', item });
  }

  stream(key: string, kind: 'text' | 'thinking', text: string): void {
    if (!text) return;
    const last = this.#streamed.at(-1);
    if (last?.kind === kind) {
      last.text += text;
      return this.#emit({ type: 'appendText', id: last.id, text });
    }
    if (last) this.#emit({ type: 'changeItem', item: { ...Object.assign(last, { streaming: false }) } });
    const item = { kind, id: replyItemId(key, this.#streamed.length), text, streaming: true };
    this.#streamed.push(item);
    this.#emit({ type: 'addItem', item: { ...item } });
  }

  dropStreamed(): void {
    const ids = this.#streamed.splice(0).map(({ id }) => id);
    if (ids.length > 0) this.#emit({ type: 'removeItems', ids });
  }

  /** The panel is about to be sent a whole new page. */
  dropUnlogged(): void {
    this.#asides = [];
  }

  openCard(card: Card): void {
    this.#cards.set(card.id, { card, unsent: '' });
    this.#emit({ type: 'addItem', item: { ...card } });
  }

  updateCard(id: string, change: Partial<Card>): void {
    const open = this.#cards.get(id);
    if (open) this.#emit({ type: 'changeItem', item: { ...Object.assign(open.card, change) } });
  }

  /** Sent a few times a second, and only its end, however fast it comes. */
  addOutput(id: string, text: string): void {
    const open = this.#cards.get(id);
    if (!open) return;
    open.unsent = (open.unsent + text).slice(-MAX_CARD_OUTPUT);
    open.timer ??= setTimeout(() => {
      this.#emit({ type: 'appendText', id, text: open.unsent });
      open.card.output = (open.card.output + open.unsent).slice(-MAX_CARD_OUTPUT);
      open.unsent = '';
      open.timer = undefined;
    }, OUTPUT_INTERVAL_MS);
  }

  #itemsOf(entry: Entry): ChatItem[] {
    const items = itemsOf(entry, this.#conversation);
    for (const { id } of items) this.#entryOfItem.set(id, entry.id);
    return items;
  }
}
