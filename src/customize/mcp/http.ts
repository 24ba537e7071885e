import {
  isJSONRPCRequest,
  ProtocolErrorCode,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { t } from '@vscode/l10n';
import { untilAborted } from '../../platform/abort.ts';

const FAREWELL_MS = 1000;

/** The `data` of the error that stands in for an answer which can no longer come. */
export const CUT_OFF = 'mulligan/cut-off';

/** Streamable HTTP, with the two things that the library leaves to its caller. */
export class HttpTransport extends StreamableHTTPClientTransport {
  /** A call whose stream has ended would otherwise wait out its timeout. One that was answered ignores this. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!isJSONRPCRequest(message) || message.method !== 'tools/call') return super.send(message, options);
    const error = {
      code: ProtocolErrorCode.InternalError,
      message: t('The connection closed'),
      data: CUT_OFF,
    };
    return super.send(message, {
      ...options,
      onRequestStreamEnd: () => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error }),
    });
  }

  /** Lets the server free the session, if it still listens. */
  override async close(): Promise<void> {
    await Promise.allSettled([untilAborted(this.terminateSession(), AbortSignal.timeout(FAREWELL_MS))]);
    await super.close();
  }
}
