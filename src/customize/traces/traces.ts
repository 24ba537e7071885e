import { t } from '@vscode/l10n';
import type { Model } from '../../model/model.ts';
import { UserError } from '../../platform/errors.ts';

type SpanKind = 'turn' | 'tool' | 'hook' | 'checkpoint' | 'rewind';

/** There is no way to attach anything else to a span, so no prompt, path or content can end up in one. */
export interface Traces {
  /**
   * Times `work`, as a child of the span that it runs within. `name` is a fixed word, such as a tool's name or a
   * hook's event. The span is marked as failed if `work` throws or `failed` says so.
   */
  span<Result>(
    kind: SpanKind,
    name: string,
    work: () => Promise<Result>,
    failed?: (result: Result) => boolean,
  ): Promise<Result>;
  /** The same model, with a span and token and cost metrics for each call. */
  model(model: Model): Model;
  /** Sends what is left. Never rejects, and waits a few seconds at most. */
  close(): Promise<void>;
}

export const NO_TRACES: Traces = {
  span: (_kind, _name, work) => work(),
  model: (model) => model,
  close: async () => {},
};

/** Without an endpoint nothing is loaded or sent. It must come from the user, never from a repository. */
export async function startTraces(
  endpoint: string | undefined,
  warn: (message: string) => void,
): Promise<Traces> {
  if (!endpoint?.trim()) return NO_TRACES;
  const url = URL.parse(endpoint);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UserError(
      t('The traces endpoint must start with http:// or https://, such as http://localhost:4318.'),
    );
  }
  return (await import('./otlp.ts')).exportTo(url, warn);
}
