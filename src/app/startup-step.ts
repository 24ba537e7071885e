import { t } from '@vscode/l10n';
import { messageOf, UserError } from '../platform/errors.ts';

/** Names the part of starting up that failed. */
export async function startupStep<Result>(
  name: string,
  step: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await step();
  } catch (error) {
    throw new UserError(t('Could not load {0}: {1}', name, messageOf(error)), { cause: error });
  }
}
