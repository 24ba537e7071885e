// The chat view: the transcript, what is going on now, and the composer.
import { t } from '@vscode/l10n';
import { css, html, LitElement, nothing } from 'lit';
import { customElement, query } from 'lit/decorators.js';
import { keyed } from 'lit/directives/keyed.js';
import type { Update } from '../../src/protocol/state.ts';
import '../composer/composer.ts';
import { notice, noticeStyles } from '../controls/notice.ts';
import { sharedStyles } from '../controls/styles.ts';
import '../dock/activity.ts';
import '../dock/ask.ts';
import '../dock/trays.ts';
import { updates } from '../host.ts';
import { followState, status } from '../state.ts';
import { callTitle } from './tool-names.ts';
import './transcript.ts';
import type { Transcript } from './transcript.ts';

@customElement('mulligan-chat')
export class Chat extends LitElement {
  static override styles = [
    sharedStyles,
    noticeStyles,
    css`
      :host {
        --column: 820px;
        display: flex;
        flex-direction: column;
      }
      mulligan-transcript {
        flex: 1 1 0;
        min-height: 48px;
      }
      .dock,
      mulligan-composer {
        width: 100%;
        max-width: var(--column);
        margin: 0 auto;
        padding: 0 8px;
      }
      .dock {
        display: flex;
        flex-direction: column;
        overflow-y: auto;
        scrollbar-width: thin;
      }
      .notice {
        margin-top: 6px;
      }
    `,
  ];

  @query('mulligan-transcript') private transcript!: Transcript;

  constructor() {
    super();
    followState(this);
    updates.follow(this, (update) => {
      const news = announcementOf(update);
      if (news) document.ariaNotify?.(news);
    });
  }

  override render() {
    const { ask, notices } = status;
    return html`
      <mulligan-transcript></mulligan-transcript>
      <div class="dock">
        <mulligan-activity></mulligan-activity>
        <div role="status">${notices.map((each) => notice(each))}</div>
        <mulligan-trays></mulligan-trays>
        ${ask ? keyed(ask.id, html`<mulligan-ask .askId=${ask.id} .ask=${ask.ask} .from=${ask.from}></mulligan-ask>`) : nothing}
      </div>
      <mulligan-composer @sent=${() => this.transcript.follow()}></mulligan-composer>
    `;
  }
}

/** What a screen reader is told. As a live region, the transcript would flood it while text streams. */
function announcementOf(update: Update): string | undefined {
  if (update.type === 'status')
    return update.status.ask ? t('Mulligan is waiting for your answer.') : undefined;
  if (update.type !== 'addItem' && update.type !== 'changeItem') return undefined;
  const { item } = update;
  if (item.kind === 'tool' && item.status === 'running') return callTitle(item);
  const finished = item.kind === 'text' && !item.streaming;
  return finished || item.kind === 'notice' || item.kind === 'report' ? item.text : undefined;
}
