import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** An OpenTelemetry collector on loopback. */
export async function startCollector(status = 200) {
  const received = { '/v1/traces': [], '/v1/metrics': [] };
  const server = createServer(async (request, response) => {
    received[request.url].push(await json(request));
    response.writeHead(status).end('{}');
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, received };
}
