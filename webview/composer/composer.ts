// Where the user writes.
import { t } from '@vscode/l10n';
import { html, LitElement, nothing } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import { ifDefined } from 'lit/directives/if-defined.js';
import { live } from 'lit/directives/live.js';
import type { Attachment } from '../../src/protocol/chat.ts';
import { chipContent, chipStyles } from '../chat/chip.ts';
import { icon, iconButton } from '../controls/icon.ts';
import { isComposing } from '../controls/ime.ts';
import { sharedStyles } from '../controls/styles.ts';
import { attempt, failures, host, succeeds, updates } from '../host.ts';
import { followState, showView, status, viewRequests } from '../state.ts';
import { type Completion, Completions } from './completions.ts';
import { composerStyles, popupStyles } from './composer.styles.ts';
import { DraftStore } from './draft.ts';
import { PromptHistory } from './history.ts';
import { imageAttachment } from './images.ts';
import './pickers.ts';
import './usage.ts';

@customElement('mulligan-composer')
export class Composer extends LitElement {
  static override styles = [sharedStyles, chipStyles, popupStyles, composerStyles];

  @query('textarea') private field!: HTMLTextAreaElement;
  @state() private activeEditor: Attachment | null = null;
  /** The file whose chip the user has removed. It comes back with another file or a selection. */
  @state() private dismissed?: string;
  @state() private dropping = false;
  readonly #draft = new DraftStore(this);
  readonly #completions = new Completions(this);
  readonly #history = new PromptHistory();
  #sending?: Promise<boolean>;

  constructor() {
    super();
    followState(this);
    viewRequests.follow(this, (view) => view === 'chat' && requestAnimationFrame(() => this.field.focus()));
    updates.follow(this, (update) => {
      if (update.type === 'activeEditor') this.activeEditor = update.attachment;
      // A prompt that is handed back must not be mistaken for the one that is just leaving the box.
      if (update.type === 'compose')
        void Promise.resolve(this.#sending).then(() => this.#draft.add(update.draft));
    });
    // A drop anywhere in the panel attaches, rather than opening the file in its place.
    window.addEventListener('dragover', (event) => this.#onDrag(event));
    window.addEventListener('dragleave', () => (this.dropping = false));
    window.addEventListener('drop', (event) => this.#onDrop(event));
  }

  get #editorChip(): Attachment | undefined {
    return this.activeEditor && identityOf(this.activeEditor) !== this.dismissed
      ? this.activeEditor
      : undefined;
  }

  async #send(): Promise<void> {
    while (this.#sending) if (!(await this.#sending)) return;
    if (this.#draft.empty) return;
    const { text, attachments } = this.#draft;
    const editor = this.#editorChip;
    this.#completions.close();
    failures.send(null);
    this.dispatchEvent(new Event('sent'));
    const draft = { text: text.trim(), attachments: editor ? [...attachments, editor] : attachments };
    this.#sending = succeeds(host.send(draft)).then((accepted) => {
      this.#sending = undefined;
      if (accepted) this.#draft.remove({ text, attachments });
      return accepted;
    });
  }

  #onInput(): void {
    this.#draft.set({ text: this.field.value });
    this.#completions.suggest(this.field.value.slice(0, this.field.selectionStart));
  }

  #onKey(event: KeyboardEvent): void {
    if (isComposing(event) || event.shiftKey || event.altKey) return;
    const action = this.#completionKey(event.key) ?? this.#fieldKey(event.key);
    if (!action) return;
    event.preventDefault();
    // The focus comes here from a request's buttons, perhaps with Enter still held.
    if (!(event.repeat && event.key === 'Enter')) action();
  }

  #completionKey(key: string): (() => unknown) | undefined {
    const completions = this.#completions;
    if (completions.options.length === 0) return undefined;
    if (['ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(key)) completions.close();
    return {
      ArrowDown: () => completions.move(1),
      ArrowUp: () => completions.move(-1),
      Escape: () => completions.close(),
      Tab: () => this.#acceptSelected(false),
      Enter: () => this.#acceptSelected(true),
    }[key];
  }

  #fieldKey(key: string): (() => unknown) | undefined {
    const { value, selectionEnd } = this.field;
    const browsing = this.#history.showing(value);
    if (key === 'Enter') return () => this.#send();
    if (key === 'ArrowUp' && (value === '' || (browsing && [0, value.length].includes(selectionEnd)))) {
      return async () => {
        const text = await this.#history.older(value);
        if (this.field.value === value) this.#draft.set({ text });
      };
    }
    if (key === 'ArrowDown' && browsing && selectionEnd === value.length) {
      return () => this.#draft.set({ text: this.#history.newer() });
    }
    return undefined;
  }

  /** Enter on a command that is typed in full, or on a mention that matches nothing, sends. */
  async #acceptSelected(enter: boolean): Promise<void> {
    while (this.#completions.pending) await this.#completions.pending;
    const option = this.#completions.options[this.#completions.selected];
    if (enter && (!option || (!option.attachment && option.label === this.field.value))) await this.#send();
    else if (option) this.#accept(option);
  }

  #accept({ insert, start, end, attachment }: Completion): void {
    this.field.setRangeText(insert, start, end, 'end');
    this.#onInput();
    if (attachment) this.#draft.add({ attachments: [attachment] });
  }

  #startMention(): void {
    const { value, selectionEnd } = this.field;
    const insert = /\S/.test(value.charAt(selectionEnd - 1)) ? ' @' : '@';
    this.field.focus();
    this.field.setRangeText(insert, selectionEnd, selectionEnd, 'end');
    this.#onInput();
  }

  #onPaste(event: ClipboardEvent): void {
    const data = event.clipboardData;
    // Office programs put a picture of the copied text beside the text.
    if (!data?.files.length || (data.types.includes('text/html') && data.getData('text/plain'))) return;
    event.preventDefault();
    void this.#attachImages([...data.files]);
  }

  #onDrag(event: DragEvent): void {
    this.dropping =
      event.dataTransfer?.types.some((type) => type === 'Files' || type.endsWith('uri-list')) ?? false;
    if (this.dropping) event.preventDefault();
  }

  #onDrop(event: DragEvent): void {
    const data = event.dataTransfer;
    this.#onDrag(event);
    if (!data || !this.dropping) return;
    this.dropping = false;
    showView('chat');
    if (data.files.length > 0) return void this.#attachImages([...data.files]);
    // The standard list holds only the first of several files dragged from the explorer.
    const list = data.getData('application/vnd.code.uri-list') || data.getData('text/uri-list');
    const uris = list.split(/\r?\n/).filter((line) => line && !line.startsWith('#'));
    void attempt(host.attachUris({ uris })).then((attachments) => this.#draft.add({ attachments }));
  }

  async #attachImages(files: File[]): Promise<void> {
    for (const file of files) {
      const image = await attempt(imageAttachment(file));
      if (image) this.#draft.add({ attachments: [image] });
    }
  }

  override updated(): void {
    this.renderRoot.querySelector('[role=option][aria-selected=true]')?.scrollIntoView({ block: 'nearest' });
  }

  override render() {
    const busy = status.activity !== 'idle';
    // A team goes on while its coordinator is idle.
    const stoppable = busy || (status.agents.length > 0 && !status.viewing);
    const suggesting = this.#completions.options.length > 0;
    const editor = this.#editorChip;
    const chips = [
      ...(editor ? [this.#chip(editor, () => (this.dismissed = identityOf(editor)))] : []),
      ...this.#draft.attachments.map((each) =>
        this.#chip(each, () => this.#draft.remove({ attachments: [each] })),
      ),
    ];
    return html`
      <div class="box ${this.dropping ? 'dropping' : ''}">
        ${this.#completions.render((option) => this.#accept(option))}
        ${chips.length > 0 ? html`<div class="chips">${chips}</div>` : nothing}
        <textarea
          rows="2"
          aria-label=${t('Message')}
          aria-autocomplete="list"
          aria-controls=${ifDefined(suggesting ? 'completions' : undefined)}
          aria-activedescendant=${ifDefined(suggesting ? `completion-${this.#completions.selected}` : undefined)}
          placeholder=${placeholder(busy)}
          .value=${live(this.#draft.text)}
          @input=${() => this.#onInput()}
          @keydown=${(event: KeyboardEvent) => this.#onKey(event)}
          @paste=${(event: ClipboardEvent) => this.#onPaste(event)}
          @blur=${() => this.#completions.close()}
          @click=${() => this.#completions.close()}
        ></textarea>
        <div class="bar">
          ${iconButton('mention', t('Add context'), () => this.#startMention())}
          <mulligan-model-picker></mulligan-model-picker>
          <span class="space"></span>
          ${stoppable ? this.#mainButton('stop', 'stop-circle', t('Stop'), () => attempt(host.stop())) : nothing}
          ${busy && this.#draft.empty ? nothing : this.#mainButton('send', 'arrow-up', t('Send'), () => this.#send())}
        </div>
      </div>
      <div class="bar footer">
        <mulligan-mode-picker></mulligan-mode-picker>
        <span class="space"></span>
        <mulligan-usage></mulligan-usage>
      </div>
    `;
  }

  #mainButton(kind: 'send' | 'stop', glyph: string, label: string, run: () => unknown) {
    const onClick = () => {
      run();
      this.field.focus();
    };
    const disabled = kind === 'send' && this.#draft.empty;
    return html`<button
      class=${kind}
      aria-label=${label}
      title=${label}
      ?disabled=${disabled}
      @click=${onClick}
    >
      ${icon(glyph)}
    </button>`;
  }

  #chip(attachment: Attachment, remove: () => unknown) {
    const { label } = attachment;
    return html`<span class="chip" title=${label}>
      ${
        attachment.kind === 'image'
          ? html`<img alt="" src=${thumbnail(attachment)} /><span class="ellipsis">${label}</span>`
          : chipContent(attachment)
      }
      ${iconButton('close', t('Remove {0}', label), () => {
        remove();
        this.field.focus();
      })}
    </span>`;
  }
}

function placeholder(busy: boolean): string {
  if (status.viewing) return busy ? t('Steer this subagent') : t('This subagent has finished');
  return busy ? t('Queue a follow-up') : t('Describe a task or ask a question');
}

/** Files in different folders can have the same label. */
function identityOf(attachment: Attachment): string {
  return `${'path' in attachment ? attachment.path : ''}\n${attachment.label}`;
}

const thumbnails = new WeakMap<Attachment, string>();

/** The same string each time, so that a keystroke does not compare megabytes. */
function thumbnail(image: Extract<Attachment, { kind: 'image' }>): string {
  const url = thumbnails.get(image) ?? `data:${image.mediaType};base64,${image.data}`;
  thumbnails.set(image, url);
  return url;
}
