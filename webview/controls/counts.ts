import { t } from '@vscode/l10n';
import { html, nothing } from 'lit';

/** "+3 −1" in the diff colours, styled by `sharedStyles`. Nothing when both are zero. */
export function counts({ added = 0, removed = 0 }: { added?: number; removed?: number }) {
  if (added + removed === 0) return nothing;
  return html`<span class="counts" role="img" aria-label=${t('{0} added, {1} removed', added, removed)}>
    ${added > 0 ? html`<span class="added">+${added}</span>` : nothing}
    ${removed > 0 ? html`<span class="removed">−${removed}</span>` : nothing}
  </span>`;
}
