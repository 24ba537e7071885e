// What the agent asks of the user. It never takes the focus, so a key meant for the composer cannot answer it.
import { t } from '@vscode/l10n';
import { html, LitElement, nothing, type TemplateResult } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import type { Ask, Reply } from '../../src/protocol/interaction.ts';
import { diffStyles, inlineDiff } from '../chat/diff.ts';
import { callTitle } from '../chat/tool-names.ts';
import { icon } from '../controls/icon.ts';
import { notice, noticeStyles } from '../controls/notice.ts';
import { spelledOut } from '../controls/spelled-out.ts';
import { sharedStyles } from '../controls/styles.ts';
import { textField, textFieldStyles } from '../controls/text-field.ts';
import { host, succeeds } from '../host.ts';
import '../markdown/markdown.ts';
import { viewRequests } from '../state.ts';
import { askStyles } from './ask.styles.ts';
import { QuestionForm } from './questions.ts';

interface Card {
  name: string;
  glyph: string;
  title: string;
  body: unknown;
  /** The part that stays in view, with the buttons, however long the body is. */
  footer: unknown;
}

@customElement('mulligan-ask')
export class AskCard extends LitElement {
  static override styles = [sharedStyles, noticeStyles, diffStyles, textFieldStyles, askStyles];

  @property({ attribute: false }) askId = '';
  @property({ attribute: false }) ask!: Ask;
  /** The subagent that asks. */
  @property({ attribute: false }) from?: string;
  /** What the user has typed, while the field for a reason is open. */
  @state() private reason?: string;
  readonly #form = new QuestionForm(this);
  #answering = false;

  async #answer(reply: Reply): Promise<void> {
    if (this.#answering) return;
    this.#answering = true;
    if (await succeeds(host.answer({ id: this.askId, reply }))) viewRequests.send('chat');
    else this.#answering = false;
  }

  async #setReason(reason: string | undefined): Promise<void> {
    this.reason = reason;
    await this.updateComplete;
    this.renderRoot.querySelector<HTMLElement>('vscode-text-field, .explain')?.focus();
  }

  override render() {
    const { name, glyph, title, body, footer } = this.#card(this.ask);
    return html`<section aria-label=${name}>
      ${this.from ? html`<p class="from muted">${t('Subagent {0}', this.from)}</p>` : nothing}
      <h2>${icon(glyph)}<span>${title}</span></h2>
      ${body === nothing ? nothing : html`<div class="body" tabindex="0">${body}</div>`}
      <div class="footer">${footer}</div>
    </section>`;
  }

  #card(ask: Ask): Card {
    switch (ask.kind) {
      case 'approval':
        return this.#approval(ask);
      case 'plan':
        return {
          name: t('Plan'),
          glyph: 'checklist',
          title: t('Go ahead with this plan?'),
          body: html`<mulligan-markdown .text=${ask.plan}></mulligan-markdown>`,
          footer: this.#choices(
            html`${this.#button(t('Approve'), { kind: 'yes' }, 'primary')}
              ${this.#button(t('Approve and accept edits'), { kind: 'yes', always: true })}
              <vscode-button class="explain" appearance="secondary" @click=${() => this.#setReason('')}
                >${t('Keep planning')}</vscode-button
              >`,
            t('What should change?'),
            t('Keep planning'),
          ),
        };
      case 'confirm':
        return {
          name: t('Confirmation'),
          glyph: 'question',
          title: ask.text,
          body:
            ask.details.length > 0 ? ask.details.map((line) => html`<p class="detail">${line}</p>`) : nothing,
          footer: buttons(
            this.#button(ask.yes, { kind: 'yes' }, 'primary'),
            this.#button(ask.no, { kind: 'no' }),
          ),
        };
      case 'questions': {
        const answers = this.#form.answers(ask.questions);
        const submit = () => answers && this.#answer({ kind: 'answers', answers });
        return {
          name: t('Questions'),
          glyph: 'question',
          title: ask.questions.length === 1 ? t('Mulligan has a question') : t('Mulligan has questions'),
          body: this.#form.render(ask.questions, submit),
          footer: buttons(
            html`<vscode-button ?disabled=${!answers} @click=${submit}>${t('Submit')}</vscode-button>`,
            this.#button(t('Skip'), { kind: 'no' }),
          ),
        };
      }
    }
  }

  #approval({
    tool,
    label,
    reason,
    command,
    diff,
    rules,
    irreversible,
  }: Extract<Ask, { kind: 'approval' }>): Card {
    const warning = [t('A rewind cannot take this back:'), ...irreversible].join('\n');
    const always = rules.length > 0;
    return {
      name: t('Approval'),
      glyph: 'shield',
      title:
        tool === 'Bash' && command !== undefined
          ? t('Run this command?')
          : callTitle({ tool, label: command === undefined ? spelledOut(label) : '' }),
      body: html`${command === undefined ? nothing : html`<pre class="mono">${spelledOut(command)}</pre>`}
        ${diff ? inlineDiff(diff) : nothing}
        <p class="muted">${reason}</p>
        ${
          always
            ? html`<p class="muted">
                ${t('“Always allow” saves:')} ${rules.map((rule) => html`<code class="mono">${rule}</code> `)}
              </p>`
            : nothing
        }`,
      footer: html`${irreversible.length > 0 ? notice({ level: 'warning', text: warning }) : nothing}
      ${this.#choices(
        html`${this.#button(t('Allow once'), { kind: 'yes' }, 'primary')}
          ${always ? this.#button(t('Always allow'), { kind: 'yes', always: true }) : nothing}
          ${this.#button(t('Deny'), { kind: 'no' })}
          <button class="explain link" @click=${() => this.#setReason('')}>
            ${t('Deny with a reason…')}
          </button>`,
        t('What should it do instead?'),
        t('Deny'),
      )}`,
    };
  }

  /** The buttons, or in their place the field for saying no with a reason. */
  #choices(choices: TemplateResult, label: string, refuse: string): TemplateResult {
    if (this.reason === undefined) return buttons(choices);
    const reply: Reply = { kind: 'no', reason: this.reason.trim() || undefined };
    const back = () => this.#setReason(undefined);
    return html`${textField({
      label,
      onInput: (value) => (this.reason = value),
      onEnter: () => this.#answer(reply),
      onEscape: back,
    })}
    ${buttons(
      this.#button(refuse, reply, 'primary'),
      html`<vscode-button appearance="secondary" @click=${back}>${t('Back')}</vscode-button>`,
    )}`;
  }

  #button(label: string, reply: Reply, appearance = 'secondary'): TemplateResult {
    // The second click of a double click would land on the next request, unread.
    const onClick = (event: MouseEvent) => event.detail < 2 && this.#answer(reply);
    return html`<vscode-button appearance=${appearance} @click=${onClick}>${label}</vscode-button>`;
  }
}

function buttons(...content: TemplateResult[]): TemplateResult {
  return html`<div class="buttons">${content}</div>`;
}
