import { html, nothing, type TemplateResult } from 'lit';
import { live } from 'lit/directives/live.js';
import '../controls/toolkit.ts';
import type { Checkbox } from '../controls/toolkit.ts';

interface Tick {
  name: string;
  showName?: boolean;
  ticked: boolean;
  /** Counts only while it is not ticked. */
  mixed?: boolean;

  change(ticked: boolean): unknown;
}

/** A checkbox whose state the host owns. */
export function tick({ name, showName, ticked, mixed = false, change }: Tick): TemplateResult {
  // The toolkit also reports the changes that rendering makes. The listener is bound first, so it knows and skips those.
  return html`<vscode-checkbox
    @change=${({ target }: { target: Checkbox }) => target.checked !== ticked && change(target.checked)}
    .checked=${live(ticked)}
    .indeterminate=${live(mixed && !ticked)}
    class=${showName ? nothing : 'bare'}
    >${name}</vscode-checkbox
  >`;
}
