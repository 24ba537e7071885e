// Suggestions for the slash command or the @-mention at the caret.
import { t } from '@vscode/l10n';
import { html, nothing, type ReactiveControllerHost } from 'lit';
import type { Attachment } from '../../src/protocol/chat.ts';
import type { AppRequests } from '../../src/protocol/requests.ts';
import { attachmentIcon } from '../chat/chip.ts';
import { attempt, host } from '../host.ts';

export interface Completion {
  label: string;
  hint?: string;
  detail?: string;
  attachment?: Attachment;
  /** Replaces the text from `start` to `end`. */
  insert: string;
  start: number;
  end: number;
}

export class Completions {
  options: Completion[] = [];
  selected = 0;
  /** Settles when the suggestions match the text. */
  pending?: Promise<void>;
  readonly #element: ReactiveControllerHost;
  /** Fetched once for each command that is typed. */
  #commands?: Promise<Awaited<ReturnType<AppRequests['slashCommands']>> | undefined>;

  constructor(element: ReactiveControllerHost) {
    this.#element = element;
  }

  /** `text` is what stands before the caret. */
  suggest(text: string): void {
    const mention = /(?:^|[\s(])@(\S*)$/.exec(text)?.[1];
    const command = /^\/([^\s/]*)$/.exec(text)?.[1];
    if (mention !== undefined) this.#await(mentions(mention, text.length));
    else if (command !== undefined) this.#await(this.#matchingCommands(command));
    else this.close();
  }

  close(): void {
    this.#commands = undefined;
    this.#show([]);
  }

  move(by: number): void {
    this.selected = (this.selected + by + this.options.length) % this.options.length;
    this.#element.requestUpdate();
  }

  render(accept: (completion: Completion) => void) {
    if (this.options.length === 0) return nothing;
    return html`<div
      id="completions"
      class="popup"
      role="listbox"
      tabindex="0"
      aria-label=${t('Suggestions')}
      @mousedown=${(event: Event) => event.preventDefault()}
    >
      ${this.options.map(
        (option, index) =>
          html`<div
            id="completion-${index}"
            class="option"
            role="option"
            aria-selected=${index === this.selected}
            title=${option.detail ?? option.label}
            @click=${() => accept(option)}
          >
            ${option.attachment ? attachmentIcon(option.attachment.kind) : nothing}
            <span class="option-label ellipsis"
              >${option.label}
              <span class="detail">${index === this.selected ? option.hint : nothing}</span></span
            >
            <span class="detail ellipsis">${option.detail}</span>
          </div>`,
      )}
    </div>`;
  }

  #await(options: Promise<Completion[]>): void {
    const pending = options.then((found) => {
      if (this.pending === pending) this.#show(found);
    });
    this.pending = pending;
  }

  #show(options: Completion[]): void {
    [this.options, this.selected, this.pending] = [options, 0, undefined];
    this.#element.requestUpdate();
  }

  async #matchingCommands(typed: string): Promise<Completion[]> {
    const commands = (await (this.#commands ??= attempt(host.slashCommands()))) ?? [];
    const query = typed.toLowerCase();
    const rank = (name: string) => (name === query ? -1 : name.indexOf(query));
    return commands
      .filter(({ name }) => name.toLowerCase().includes(query))
      .toSorted((a, b) => rank(a.name.toLowerCase()) - rank(b.name.toLowerCase()))
      .map(({ name, hint, description }) => ({
        label: `/${name}`,
        hint,
        detail: description,
        insert: `/${name} `,
        start: 0,
        end: typed.length + 1,
      }));
  }
}

async function mentions(query: string, end: number): Promise<Completion[]> {
  const found = (await attempt(host.suggestMentions({ query }))) ?? [];
  return found.map((attachment) => {
    const name = attachment.label.replace(/^@/, '');
    // The name comes first, since a long folder would push it out of a narrow list.
    const [, folder, base = name] = 'path' in attachment ? (/^(.*)[/\\](.+)$/.exec(name) ?? []) : [];
    return {
      label: base,
      detail: folder,
      attachment,
      insert: `@${name} `,
      start: end - query.length - 1,
      end,
    };
  });
}
