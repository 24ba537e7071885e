// The files of a preview, in groups, with the user's choice for each.
import { t } from '@vscode/l10n';
import { css, html, LitElement, nothing } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import { repeat } from 'lit/directives/repeat.js';
import type { FileChoice, PreviewFile } from '../../src/protocol/timeline.ts';
import { fileButton, FILES_PER_PAGE, showMore } from '../controls/file-list.ts';
import { partStyles, toggle } from '../controls/parts.ts';
import { sharedStyles } from '../controls/styles.ts';
import { textField } from '../controls/text-field.ts';
import { attempt, host } from '../host.ts';
import { tick } from './tick.ts';

const FILTER_FROM_FILES = 20;

type Group = 'conflict' | PreviewFile['action'] | 'optional';

/** A file's group does not depend on its tick, so no row moves under the pointer. */
function groupOf({ status, action }: PreviewFile): Group {
  if (status === 'conflict') return status;
  return status === 'unknown' || status === 'differs' ? 'optional' : action;
}

function groupTitles(): [Group, string][] {
  return [
    ['conflict', t('Conflicts')],
    ['delete', t('Will be deleted')],
    ['create', t('Will be created')],
    ['change', t('Will be changed')],
    ['optional', t('Only if you tick them')],
  ];
}

function explanation({ status, choice }: PreviewFile, incoming: boolean): string | undefined {
  const dropsOthers = t('Changes made outside this session are taken back too.');
  if (choice === 'edited') return t('Your edited version will be written.');
  if (incoming && status === 'merged') {
    return choice === 'take' ? t('Your own changes are replaced.') : t('Merged with your own changes.');
  }
  return {
    own: undefined,
    merged: choice === 'take' ? dropsOthers : t('Merged: changes made outside this session are kept.'),
    conflict: t('Someone else changed the same part. Choose which version to have.'),
    unknown: t('It cannot be told who changed this. Tick it to take the checkpoint’s version.'),
    differs: t('Someone else’s change makes it differ. Tick it to take the checkpoint’s version.'),
    overwrites: dropsOthers,
  }[status];
}

function choose(files: readonly PreviewFile[], choice: Exclude<FileChoice, 'edited'>) {
  return attempt(host.chooseFiles({ paths: files.map(({ path }) => path), choice }));
}

function setTicks(files: readonly PreviewFile[], ticked: boolean) {
  return choose(
    files.filter((file) => isTicked(file) !== ticked),
    ticked ? 'apply' : 'keep',
  );
}

export const isTicked = ({ choice }: PreviewFile) => choice !== null && choice !== 'keep';

@customElement('mulligan-preview-files')
export class PreviewFiles extends LitElement {
  static override styles = [
    sharedStyles,
    partStyles,
    css`
      :host {
        display: grid;
        grid-template-columns: minmax(0, 1fr);
        gap: 12px;
      }
      .bare::part(label) {
        display: none;
      }
      vscode-checkbox {
        margin: 0;
      }
      .heading {
        flex-wrap: wrap;
        gap: 2px 8px;
        margin-bottom: 4px;
        padding-bottom: 4px;
        border-bottom: 1px solid var(--border);
      }
      .heading h3 {
        flex: 1 0 auto;
      }
      .about {
        display: grid;
        grid-template-columns: minmax(0, 1fr);
        gap: 2px;
        margin: -3px 0 4px 46px;
        font-size: var(--tiny);
      }
      .about .toggles {
        margin: 2px 0;
      }
      .change .about .toggles {
        margin-left: -20px;
      }
      .conflict .about {
        margin-left: 24px;
      }
      .conflict li {
        margin-bottom: 4px;
        padding: 2px 4px;
        border: 1px solid var(--border);
        border-radius: var(--radius);
      }
      .conflict li.unsettled {
        border-color: var(--vscode-editorWarning-foreground);
      }
    `,
  ];

  @property({ attribute: false }) files: readonly PreviewFile[] = [];
  /** The files come from a worktree, not from a checkpoint. */
  @property({ attribute: false }) incoming = false;
  @state() private filter = '';
  @state() private limits: Partial<Record<Group, number>> = {};

  override render() {
    const filterable = this.files.length >= FILTER_FROM_FILES;
    const wanted = filterable ? this.filter.toLowerCase() : '';
    const matching = this.files.filter(({ name }) => name.toLowerCase().includes(wanted));
    const groups = Map.groupBy(matching, groupOf);
    const field = textField({
      label: t('Filter files'),
      value: this.filter,
      onInput: (text) => (this.filter = text),
      onEscape: () => (this.filter = ''),
    });
    return html`${filterable ? field : nothing}
    ${
      wanted
        ? html`<small class="muted" role="status"
            >${t('{0} of {1} shown. Apply acts on every ticked file.', matching.length, this.files.length)}</small
          >`
        : nothing
    }
    ${groupTitles().map(([group, title]) => this.#renderGroup(group, title, groups.get(group)))}`;
  }

  #renderGroup(group: Group, title: string, files?: PreviewFile[]) {
    if (!files) return nothing;
    const limit = this.limits[group] ?? FILES_PER_PAGE;
    // An author that the whole group shares is named once.
    const shared = files.every(({ by }) => by === files[0]?.by) ? files[0]?.by : undefined;
    return html`<section class=${group} aria-label=${title}>
      <div class="bar heading">
        ${
          group === 'conflict'
            ? nothing
            : tick({
                name: t('All: {0}', title),
                ticked: files.every(isTicked),
                mixed: files.some(isTicked),
                change: (ticked) => setTicks(files, ticked),
              })
        }
        <h3>${title} (${files.length.toLocaleString()})</h3>
        ${
          group === 'conflict' && files.length > 1
            ? html`<button class="link more" @click=${() => choose(files, 'keep')}>${t('Keep all')}</button>
                <button class="link more" @click=${() => choose(files, 'take')}>${t('Take all')}</button>`
            : nothing
        }
      </div>
      ${shared ? html`<small class="muted">${t('Changed by: {0}', shared)}</small>` : nothing}
      <ul>
        ${repeat(
          files.slice(0, limit),
          ({ path }) => path,
          (file) => this.#renderFile(file, shared === undefined),
        )}
      </ul>
      ${showMore(files.length - limit, () => (this.limits = { ...this.limits, [group]: limit + FILES_PER_PAGE }))}
    </section>`;
  }

  #renderFile(file: PreviewFile, namesAuthor: boolean) {
    const why = explanation(file, this.incoming);
    return html`<li class=${file.choice === null ? 'unsettled' : ''}>
      <div class="bar">
        ${
          file.status === 'conflict'
            ? nothing
            : tick({ name: file.name, ticked: isTicked(file), change: (ticked) => setTicks([file], ticked) })
        }
        ${fileButton(file, () => attempt(host.openPreviewDiff({ path: file.path })))}
      </div>
      <div class="about">
        <span class="muted ellipsis" title=${file.by} ?hidden=${!namesAuthor}
          >${t('Changed by: {0}', file.by)}</span
        >
        ${why && html`<span>${why}</span>`} ${this.#renderChoices(file)}
      </div>
    </li>`;
  }

  #renderChoices(file: PreviewFile) {
    const { path, choice, status } = file;
    const option = (label: string, value: Exclude<FileChoice, 'edited'>) =>
      toggle(label, choice === value, () => choose([file], value));
    const conflict = status === 'conflict';
    if (!conflict && !(status === 'merged' && file.canTake && isTicked(file))) return nothing;
    return html`<div class="toggles" role="group" aria-label=${file.name}>
      ${conflict ? option(t('Keep as it is'), 'keep') : option(t('Merge'), 'apply')}
      ${conflict && file.canEdit ? toggle(t('Edit'), choice === 'edited', () => attempt(host.editConflict({ path }))) : nothing}
      ${option(this.incoming ? t('Take the worktree’s version') : t('Take the checkpoint’s version'), 'take')}
    </div>`;
  }
}
