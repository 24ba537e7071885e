import type { APIError } from '@anthropic-ai/sdk';
import { t } from '@vscode/l10n';
import { ModelError } from './model.ts';

/** What went wrong with one try. */
export interface Failure {
  /** What to tell the user if it stays that way. */
  error: ModelError;
  /** `briefly` is for an address that is more likely wrong than down. */
  retry: 'never' | 'briefly' | 'patiently';
  /** A few words for the countdown. */
  reason: string;
  /** The wait that the server asked for. */
  waitMs?: number;
}

export interface Circumstances {
  host: string;
  model: string;
  /** Whether this server has ever answered. */
  reached: boolean;
  /** Takes the key out of text that came from elsewhere. */
  redact: (text: string) => string;
}

const MAX_DETAIL = 400;

/** An error inside a stream has a type and no status. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  overloaded_error: 529,
};

const TOO_LONG = /prompt is too long|input is too long|context[ _](length|window|size|limit)|token limit/i;
const BAD_THINKING =
  /bound to a different conversation|invalid `?(signature|data)`? in|thinking.*cannot be modified/i;
const BROKEN_CONNECTION = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET', 'UND_ERR_BODY_TIMEOUT'];

const final = (kind: ModelError['kind'], message: string, tokens?: ModelError['tokens']): Failure => ({
  error: new ModelError(kind, message, tokens),
  retry: 'never',
  reason: message,
});

function requestedWait(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const readings = [
    Number.parseFloat(headers?.get('retry-after-ms') ?? ''),
    after ? Number(after) * 1000 : Number.NaN,
    Date.parse(after) - Date.now(),
  ];
  return readings.find((wait) => wait >= 0);
}

function refusal(status: number, detail: string, { host, model }: Circumstances): Failure {
  if (status === 401) {
    return final(
      'authentication',
      t('{0} did not accept the API key. Set a valid key and send again.', host),
    );
  }
  if (status === 403) {
    return final('rejected', t('{0} denied access: {1} Check what the API key may use.', host, detail));
  }
  if ([404, 405, 501].includes(status)) {
    return final(
      'rejected',
      t('{0} does not serve the model {1}. Pick another model, or check the API address.', host, model),
    );
  }
  if (BAD_THINKING.test(detail)) {
    return final(
      'thinkingMismatch',
      t('The server refused the earlier thinking in this conversation: {0}', detail),
    );
  }
  if (status === 413 || TOO_LONG.test(detail)) {
    const [, sent, limit] = /(\d+) tokens > (\d+)/.exec(detail) ?? [];
    return final(
      'promptTooLong',
      t('The conversation is too long for {0}. Run /compact, or rewind to an earlier step.', model),
      sent ? { sent: Number(sent), limit: Number(limit) } : undefined,
    );
  }
  return final(
    'rejected',
    t('{0} refused the request: {1} Rewind the last step, or try another model.', host, detail),
  );
}

/** The server's own words, as one short sentence. */
export function detailOf(error: APIError, redact: Circumstances['redact']): string {
  const words = redact(typeof error.apiMessage === 'string' ? error.apiMessage : error.message);
  return `${words
    .replace(/\s+/g, ' ')
    .slice(0, MAX_DETAIL)
    .replace(/[.\s]+$/, '')}.`;
}

/** The server answered with an error. */
export function serverFailure(error: APIError, circumstances: Circumstances): Failure {
  const { host, model, redact } = circumstances;
  const status = error.status ?? STATUS_OF_TYPE[error.type ?? ''] ?? 500;
  const detail = detailOf(error, redact);
  if (status === 402 || error.errorCode?.endsWith('spend_limit_reached') || /credit balance/i.test(detail)) {
    return final(
      'rejected',
      t('{0} Check the billing and spend limits of the account at {1}.', detail, host),
    );
  }
  const advice = error.headers?.get('x-should-retry');
  const mayPass = status >= 500 ? status !== 501 : [408, 409, 429].includes(status);
  if (!mayPass && advice !== 'true') {
    return refusal(status, detail, circumstances);
  }
  const reasons: Record<number, string> = { 429: t('Rate limit reached'), 529: t('The model is overloaded') };
  return {
    error: new ModelError(
      'unavailable',
      t('{0} is not available now: {1} Send again in a while, or pick another model.', model, detail),
    ),
    retry: advice === 'false' ? 'never' : 'patiently',
    reason: reasons[status] ?? t('Server error {0}', status),
    waitMs: requestedWait(error.headers),
  };
}

/** `fetch` says only that it failed; the reason is at the end of the chain. */
export function rootCause(error: Error): Error & { code?: unknown } {
  return error.cause instanceof Error ? rootCause(error.cause) : error;
}

/** No answer came, or it broke off. */
export function connectionFailure(
  error: Error,
  began: boolean,
  { host, reached, redact }: Circumstances,
): Failure {
  const cause = rootCause(error);
  const code = String(cause.code);
  if (began || BROKEN_CONNECTION.includes(code)) {
    return {
      error: new ModelError(
        'unavailable',
        t('The reply from {0} kept breaking off. Check the network and send again.', host),
      ),
      retry: 'patiently',
      reason: t('The connection was lost'),
    };
  }
  return {
    error: new ModelError(
      'unreachable',
      t(
        'Could not reach {0} ({1}). Check the network and the API address, then send again.',
        host,
        redact(cause.message || code),
      ),
    ),
    retry: reached && code !== 'ECONNREFUSED' ? 'patiently' : 'briefly',
    reason: t('Could not reach {0}', host),
  };
}

/** Something answered that is not the Messages API, such as a web page or a proxy's sign-in form. */
export function notAnApi({ host }: Circumstances): Failure {
  return final('unreachable', t('{0} did not answer as the Messages API does. Check the API address.', host));
}
