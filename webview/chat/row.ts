// What the rows of the transcript share.
import { t } from '@vscode/l10n';
import type { TemplateResult } from 'lit';
import { iconButton } from '../controls/icon.ts';
import { host, succeeds } from '../host.ts';
import { selectNode, showView } from '../state.ts';

export interface RowState {
  /** Undefined until the user opens or closes the row. */
  open: boolean | undefined;
  setOpen: (open: boolean) => void;
  /** Whether a prompt's rewind, or a notice's action, applies now. */
  actionable: boolean;
}

export function timelineButton(checkpoint: number): TemplateResult {
  return iconButton('git-commit', t('Show in timeline'), () => {
    showView('timeline');
    selectNode.send(checkpoint);
  });
}

export async function openAgent(id: string): Promise<void> {
  if (await succeeds(host.openAgent({ id }))) showView('chat');
}
