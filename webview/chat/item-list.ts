// The part of the transcript that the panel holds: the newest items, and earlier pages on demand.
import type { ChatItem, ChatPage } from '../../src/protocol/chat.ts';
import type { Update } from '../../src/protocol/state.ts';

/** Characters kept of the end of a tool's output. */
const MAX_OUTPUT = 20_000;

export class ItemList {
  items: ChatItem[] = [];
  /** Whether the host has earlier items. */
  more = false;

  /** Returns whether anything changed. Items are replaced, never altered, so that a row knows when to render. */
  apply(update: Update): boolean {
    switch (update.type) {
      case 'reset':
        this.items = [...update.state.chat.items];
        this.more = update.state.chat.more;
        return true;
      case 'addItem':
        this.items.push(update.item);
        return true;
      case 'changeItem':
        return this.#replace(update.item.id, () => update.item);
      case 'appendText':
        return this.#replace(update.id, (item) => appendText(item, update.text));
      case 'removeItems':
        this.items = this.items.filter(({ id }) => !update.ids.includes(id));
        return true;
      default:
        return false;
    }
  }

  /** Searches from the end, where nearly all changes are. */
  indexOf(id: string | undefined): number {
    return this.items.findLastIndex((item) => item.id === id);
  }

  prepend(page: ChatPage): void {
    this.items = [...page.items, ...this.items];
    this.more = page.more;
  }

  /** Cuts at a prompt or a finished call: those are logged, so the host can send again what came before. */
  forgetBefore(index: number): void {
    const cut = this.items.findLastIndex((item, at) => at <= index && 'checkpoint' in item);
    if (cut <= 0) return;
    this.items = this.items.slice(cut);
    this.more = true;
  }

  #replace(id: string, change: (item: ChatItem) => ChatItem): boolean {
    const index = this.indexOf(id);
    const item = this.items[index];
    if (item) this.items[index] = change(item);
    return item !== undefined;
  }
}

function appendText(item: ChatItem, text: string): ChatItem {
  if (item.kind === 'tool')
    return { ...item, output: (item.output + text).slice(-MAX_OUTPUT).toWellFormed() };
  return 'text' in item ? { ...item, text: item.text + text } : item;
}
