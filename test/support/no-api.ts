import { once } from 'node:events';
import { createServer } from 'node:http';

/** An API address that refuses everything, so that a test which names no stand-in cannot reach the real one. */
export async function noApiUrl() {
  const error = { type: 'invalid_request_error', message: 'This test did not set ANTHROPIC_BASE_URL.' };
  const server = createServer((_request, response) => {
    response
      .writeHead(400, { 'content-type': 'application/json' })
      .end(JSON.stringify({ type: 'error', error }));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
