// The selected checkpoint: what it changed, and what can be done from it.
import { t } from '@vscode/l10n';
import { html, LitElement, nothing, type PropertyValues, type TemplateResult } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import type { Point, Range, TimelineNode } from '../../src/protocol/timeline.ts';
import { formatCost, formatFullTime, formatTime, stepCount } from '../controls/format.ts';
import { icon, iconButton } from '../controls/icon.ts';
import { notice } from '../controls/notice.ts';
import { partStyles, toggle } from '../controls/parts.ts';
import { sharedStyles } from '../controls/styles.ts';
import '../controls/toolkit.ts';
import { attempt, host } from '../host.ts';
import { type Action, actionsAt, openAgent, revert, stopAgent } from './actions.ts';
import './changed-files.ts';
import {
  agentLook,
  filesState,
  hasFiles,
  type Look,
  lookOf,
  outsideLabel,
  outsideLook,
  pointName,
  titleOf,
} from './describe.ts';
import { detailsStyles } from './details.styles.ts';
import './line-form.ts';
import { mark, marks, markStyles } from './marks.ts';
import { marker, railStyles } from './rail.ts';
import type { RunningAgent } from './rows.ts';

export type Comparison = Extract<Range, { kind: 'between' | 'session' }>;

export type Subject =
  | { kind: 'node'; node: TimelineNode; point: Point }
  | { kind: 'outside'; node: TimelineNode }
  | { kind: 'running'; agent: RunningAgent }
  | { kind: 'comparison'; range: Comparison };

export interface DetailsListener {
  setBefore(before: boolean): void;
  compare(range: Comparison): void;
  pickOther(from: Point): void;
  showInChat(itemId: string): void;
  close(): void;
}

function takenWith({ cwd, model, git }: NonNullable<TimelineNode['taken']>) {
  return html`<div class="bar facts taken muted">
    ${mark('', 'folder', cwd)}${git && mark('', 'git-branch', git)}${mark('', 'sparkle', model)}
  </div>`;
}

@customElement('mulligan-timeline-details')
export class TimelineDetails extends LitElement {
  static override styles = [sharedStyles, partStyles, railStyles, markStyles, detailsStyles];

  @property({ attribute: false }) subject!: Subject;
  @property({ attribute: false }) listener!: DetailsListener;
  /** Changes when a range that ends now is worth fetching again. Each time costs a scan, so not at every step. */
  @property({ attribute: false }) revision: unknown;
  /** There is room to show every action. */
  @property({ attribute: false }) roomy = false;

  /** A subagent's steps are on show, and its conversation cannot be rewound. */
  @property({ attribute: false }) inAgent = false;

  @state() private expanded = false;
  @state() private naming?: number;
  /** The label of the action that is under way. */
  @state() private running?: string;

  override focus(): void {
    const find = (selector: string) => this.renderRoot.querySelector<HTMLElement>(selector);
    (find('vscode-button:not([disabled])') ?? find('.action:enabled') ?? find('button'))?.focus();
  }

  startNaming(): void {
    if (this.subject.kind === 'node' && !this.inAgent) this.naming = this.subject.node.number;
  }

  protected override willUpdate(changed: PropertyValues): void {
    const number = this.subject.kind === 'node' ? this.subject.node.number : undefined;
    if (changed.has('subject') && number !== this.naming) this.naming = undefined;
  }

  async #run({ label, run }: Action): Promise<void> {
    if (this.running) return;
    this.running = label;
    await attempt(run());
    this.running = undefined;
  }

  override render() {
    return html`<section aria-label=${t('Details')}>${this.#renderSubject(this.subject)}</section>`;
  }

  #renderSubject(subject: Subject) {
    if (subject.kind === 'node') return this.#renderNode(subject.node, subject.point);
    if (subject.kind === 'outside') return this.#renderOutside(subject.node);
    if (subject.kind === 'comparison') return this.#renderComparison(subject.range);
    const { id, name, label, steps } = subject.agent;
    return html`${this.#renderHeader(agentLook(true), label, `${name} · ${stepCount(steps)}`)}
    ${this.#renderActions([openAgent(id), stopAgent(id)])}`;
  }

  #renderHeader(look: Look, title: string, facts: TemplateResult | string) {
    return html`<header>
      ${marker(look)}
      <div class="grow">
        <h2 title=${title}>${title}</h2>
        <div class="bar facts muted">${facts}</div>
      </div>
      ${iconButton('close', t('Close details'), () => this.listener.close())}
    </header>`;
  }

  #renderFiles(range: Range, revision: unknown, restoreTo?: Point) {
    return html`<mulligan-changed-files
      .range=${range}
      .revision=${revision}
      .restoreTo=${restoreTo}
    ></mulligan-changed-files>`;
  }

  #renderComparison(range: Comparison) {
    const look: Look = { tone: 'change', glyph: 'git-compare', kind: t('Comparison') };
    const between = range.kind === 'between' ? range : undefined;
    const title = between
      ? t('From {0} to {1}', pointName(between.from), between.to ? pointName(between.to) : t('now'))
      : t('All changes in this session');
    return html`${this.#renderHeader(look, title, look.kind)}
    ${this.#renderFiles(range, between?.to ? undefined : this.revision, between?.from)}`;
  }

  #renderOutside(node: TimelineNode) {
    const look = outsideLook();
    const earlier = node.parent === null ? undefined : { number: node.parent };
    return html`${this.#renderHeader(look, node.outside ? outsideLabel(node.outside) : '', look.kind)}
      ${this.#renderFiles({ kind: 'outside', number: node.number }, node, earlier)}
      <p class="muted"><small>${t('A rewind keeps these changes unless you choose otherwise.')}</small></p>`;
  }

  #renderNode(node: TimelineNode, point: Point) {
    const look = lookOf(node);
    const facts = html`<span>#${node.number}</span>
      <time title=${formatFullTime(node.time)}>${formatTime(node.time)}</time>
      ${node.cost === undefined ? nothing : html`<span>${formatCost(node.cost)}</span>`}
      ${node.onBranch ? nothing : html`<span>${t('On another branch')}</span>`} ${marks(node)}`;
    // A prompt's files are those of its whole turn, which may still be growing.
    const revision = node.kind === 'prompt' ? this.revision : node;

    return html`${this.#renderHeader(look, titleOf(node), facts)}
    ${this.naming === undefined ? nothing : this.#renderNaming(node)}
    ${node.problem ? notice({ level: 'warning', text: node.problem }) : nothing}
    ${
      hasFiles(node)
        ? this.#renderFiles({ kind: 'step', number: node.number }, revision, point)
        : html`<p class="muted">
            <small>${t('{0}: only the conversation can be rewound to here.', filesState(node) ?? '')}</small>
          </p>`
    }
    ${node.agent && this.#renderActions([openAgent(node.agent.id), revert(node)])}
    ${this.#renderPoint(node, point)}
    ${
      this.inAgent
        ? this.#renderActions([revert(node), ...this.#comparisons(node, point)])
        : this.#renderRewinds(node, point)
    }`;
  }

  #renderRewinds(node: TimelineNode, point: Point) {
    const { main, common, more } = actionsAt(node, point);
    const further = [more, [...this.#comparisons(node, point), ...this.#otherActions(node)]];
    return html`<vscode-button
        title=${main.hint}
        ?disabled=${main.disabled}
        @click=${() => main.disabled || this.#run(main)}
      >
        ${this.running === main.label ? html`<span slot="start">${icon('loading')}</span>` : nothing}${main.label}
      </vscode-button>
      <div class="actions">
        ${common.map((action) => this.#renderAction(action))}
        <button
          class="action muted"
          ?hidden=${this.roomy}
          aria-expanded=${this.expanded}
          @click=${() => (this.expanded = !this.expanded)}
        >
          ${icon(this.expanded ? 'chevron-down' : 'chevron-right')}${t('More actions')}
        </button>
      </div>
      ${
        this.roomy || this.expanded
          ? [
              ...further.map(
                (group) =>
                  html`<hr />
                    ${this.#renderActions(group)}`,
              ),
              node.taken && takenWith(node.taken),
            ]
          : nothing
      }`;
  }

  #renderPoint({ kind }: TimelineNode, { before = false }: Point) {
    if (kind === 'tool') {
      return html`<div class="bar point" role="group" aria-labelledby="point">
        <span id="point" class="grow muted"
          >${before ? t('Just before this step') : t('Just after this step')}</span
        >
        ${toggle(t('Before'), before, () => this.listener.setBefore(true))}
        ${toggle(t('After'), !before, () => this.listener.setBefore(false))}
      </div>`;
    }
    const text = {
      prompt: t('Just before this prompt, which returns to the message box'),
      manual: t('As it was at this checkpoint'),
      rewind: t('Just before this rewind'),
    }[kind];
    return html`<p class="point muted">${text}</p>`;
  }

  #comparisons(node: TimelineNode, from: Point): Action[] {
    return [
      {
        glyph: 'git-compare',
        label: t('Compare with now'),
        hint: t('All that has changed since this point.'),
        disabled: !hasFiles(node),
        run: async () => this.listener.compare({ kind: 'between', from }),
      },
      {
        glyph: 'arrow-swap',
        label: t('Compare with another checkpoint'),
        hint: t('Pick one on any branch.'),
        disabled: !hasFiles(node),
        run: async () => this.listener.pickOther(from),
      },
    ];
  }

  #otherActions(node: TimelineNode): Action[] {
    const { itemId } = node;
    return [
      {
        glyph: 'tag',
        label: node.name ? t('Rename this checkpoint') : t('Name this checkpoint'),
        hint: t('A named checkpoint is never pruned.'),
        run: async () => this.startNaming(),
      },
      {
        glyph: 'comment',
        label: t('Show in chat'),
        hint: t('Go to this point in the conversation.'),
        disabled: !itemId || !node.onBranch,
        run: async () => itemId && this.listener.showInChat(itemId),
      },
    ];
  }

  #renderActions(actions: Action[]) {
    return html`<div class="actions">${actions.map((action) => this.#renderAction(action))}</div>`;
  }

  #renderAction(action: Action) {
    return html`<button
      class="action"
      title=${action.hint}
      ?disabled=${action.disabled}
      @click=${() => this.#run(action)}
    >
      ${icon(this.running === action.label ? 'loading' : action.glyph)}${action.label}
    </button>`;
  }

  #renderNaming({ number, name: value }: TimelineNode) {
    const answer = (name?: string) => {
      this.focus();
      this.naming = undefined;
      if (name !== undefined) void attempt(host.nameCheckpoint({ number, name }));
    };
    const question = { label: t('Checkpoint name'), action: t('Save'), value, answer };
    return html`<mulligan-line-form .question=${question}></mulligan-line-form>`;
  }
}
