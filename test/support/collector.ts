import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** An OpenTelemetry collector on loopback. It lasts as long as the test file. */
export async function startCollector(status = 200) {
  const received = { '/v1/traces': [], '/v1/metrics': [] };
  const server = createServer(async (request, response) => {
    received[request.url].push(await json(request));
    response.writeHead(status).end('{}');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, received };
}
