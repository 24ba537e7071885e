// The files that differ over a range, each with its diff and a way to restore it.
import { t } from '@vscode/l10n';
import { css, html, LitElement, nothing, type PropertyValues } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import type { ChangedFile, Point, Range } from '../../src/protocol/timeline.ts';
import { fileButton, FILES_PER_PAGE, showMore } from '../controls/file-list.ts';
import { fileCount } from '../controls/format.ts';
import { iconButton } from '../controls/icon.ts';
import { notice } from '../controls/notice.ts';
import { partStyles } from '../controls/parts.ts';
import { sharedStyles } from '../controls/styles.ts';
import { attempt, host, messageOf, succeeds } from '../host.ts';

const COPIED_MS = 1500;

@customElement('mulligan-changed-files')
export class ChangedFiles extends LitElement {
  static override styles = [
    sharedStyles,
    partStyles,
    css`
      :host {
        display: block;
      }
      .heading {
        min-height: 22px;
      }
      .files {
        max-height: var(--files-height);
        margin-left: -4px;
        overflow-y: auto;
      }
    `,
  ];

  @property({ attribute: false, hasChanged: (a, b) => JSON.stringify(a) !== JSON.stringify(b) })
  range!: Range;
  /** The files are fetched again when this changes. */
  @property({ attribute: false }) revision: unknown;
  /** Without it, files cannot be restored from here. */
  @property({ attribute: false }) restoreTo?: Point;

  @state() private files?: ChangedFile[];
  @state() private problem?: string;
  @state() private limit = FILES_PER_PAGE;
  @state() private copied = false;
  #fetching = false;
  #stale = false;

  protected override willUpdate(changed: PropertyValues): void {
    if (changed.has('range')) {
      this.files = this.problem = undefined;
      this.limit = FILES_PER_PAGE;
    }
    if (changed.has('range') || changed.has('revision')) void this.#fetch();
  }

  /** One request at a time, so that holding an arrow key queues no work in the host. */
  async #fetch(): Promise<void> {
    this.#stale = true;
    if (this.#fetching) return;
    this.#fetching = true;
    while (this.#stale) {
      this.#stale = false;
      const { range } = this;
      const answer = await host.changedFiles(range).catch(messageOf);
      if (JSON.stringify(range) !== JSON.stringify(this.range)) continue;
      [this.files, this.problem] = typeof answer === 'string' ? [undefined, answer] : [answer, undefined];
    }
    this.#fetching = false;
  }

  async #copyPatch(): Promise<void> {
    this.copied = await succeeds(host.patch(this.range).then((text) => host.copyText({ text })));
    setTimeout(() => (this.copied = false), COPIED_MS);
  }

  override render() {
    const { files, range } = this;
    if (this.problem) return notice({ level: 'error', text: this.problem });
    if (!files?.length)
      return html`<div class="bar heading"><h3>${files ? t('No files changed') : t('Files')}</h3></div>`;
    return html`<div class="bar heading">
        <h3 class="grow">${fileCount(files.length)}</h3>
        <small role="status" class="muted">${this.copied ? t('Copied') : nothing}</small>
        ${iconButton(this.copied ? 'check' : 'copy', t('Copy as patch'), () => this.#copyPatch())}
        ${iconButton('diff-multiple', t('Open all in the diff editor'), () => attempt(host.openDiff({ range })))}
      </div>
      <div class="files">
        <ul aria-label=${t('Changed files')}>
          ${files.slice(0, this.limit).map((file) => this.#renderFile(file))}
        </ul>
        ${showMore(files.length - this.limit, () => (this.limit += FILES_PER_PAGE))}
      </div>`;
  }

  #renderFile(file: ChangedFile) {
    const { range, restoreTo: to } = this;
    const { path } = file;
    return html`<li class="bar">
      ${fileButton(file, () => attempt(host.openDiff({ range, path })))}
      ${to && iconButton('discard', t('Restore this file'), () => attempt(host.rewind({ kind: 'files', to, paths: [path] })))}
    </li>`;
  }
}
