import { once } from 'node:events';
import http from 'node:http';
import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createWebFetchTool } from '../../src/tools/web-fetch.ts';
import { guardedLookup, isPrivateHost, PrivateAddressError } from '../../src/platform/address.ts';
import { workbench } from './workbench.ts';

describe('the address check, with no traffic', () => {
  const hostOf = (host) => new URL(`http://${host}/`).hostname;

  test.each(
    `127.0.0.1 127.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 [::1] [::]
    [::ffff:10.0.0.1] [::10.0.0.1] [fe80::1] [fec0::1] [fd00::1] [64:ff9b::a00:1] [2002:a00:1::]
    localhost LOCALHOST. app.localhost printer.local db.internal wiki`.split(/\s+/),
  )('%s is private', (host) => {
    expect(isPrivateHost(hostOf(host))).toBe(true);
  });

  test.each(['example.com', 'localhost.example.com', '172.32.0.1', '[2606:4700::1]', '[::ffff:172.32.0.1]'])(
    '%s is public',
    (host) => {
      expect(isPrivateHost(hostOf(host))).toBe(false);
    },
  );

  test('a name is refused if any of its addresses is private', async () => {
    const look = (...found) =>
      new Promise((resolve) => {
        const lookup = guardedLookup(async () => found.map((address) => ({ address, family: 4 })), false);
        lookup('example.com', {}, (error, address) => resolve(error ?? address));
      });
    expect(await look('172.32.0.1')).toBe('172.32.0.1');
    expect(await look('172.32.0.1', '10.0.0.1')).toBeInstanceOf(PrivateAddressError);
  });

  test.each(['file:///etc/hosts', 'example.com', 'https://me:word@example.com/'])(
    '%s is refused',
    async (url) => {
      await expect(workbench().prepare('WebFetch', { url })).rejects.toMatchObject({ kind: 'badParameters' });
    },
  );
});

/** Serves `handle` on the loopback address, to which every name resolves. */
async function site(handle, { grant = true, timeoutMs = 60_000 } = {}) {
  const hits = [];
  const server = http.createServer((request, response) => {
    hits.push(request.url);
    handle(response, request.url, port);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  const tool = createWebFetchTool({ resolve: async () => [{ address: '127.0.0.1', family: 4 }], timeoutMs });
  const requestAccess = vi.fn(async () => grant);
  const askSmallModel = vi.fn(async () => 'The answer.');
  const w = workbench({}, { requestAccess, askSmallModel }, [tool]);
  const fetch = (more = {}) => w.call('WebFetch', { url: `http://127.0.0.1:${port}/docs/`, ...more });
  return { ...w, fetch, hits, port, requestAccess, askSmallModel };
}

const sending =
  (type, body, headers = {}) =>
  (response) =>
    response.writeHead(200, { 'content-type': type, ...headers }).end(body);

test('a page comes as Markdown, unpacked and in its declared charset', async () => {
  const html = `<style>p{}</style><nav>Menu</nav><h1>Привет</h1><script>run()</script>
    <p>Set max_tokens; see <a href="more">more</a>.</p><pre>a  *b*</pre><table><tr><th>K</th><td>V</td></tr></table>`;
  const body = gzipSync(iconv.encode(html, 'windows-1251'));
  const { fetch, port } = await site(
    sending('text/html; charset=windows-1251', body, { 'content-encoding': 'gzip' }),
  );
  expect((await fetch()).content.split('\n\n').slice(1)).toEqual([
    '# Привет',
    `Set max_tokens; see [more](http://127.0.0.1:${port}/docs/more).`,
    '```\na  *b*\n```',
    '| K | V |',
  ]);
});

test('a public name with a private address asks before anything is sent', async () => {
  const s = await site(sending('text/plain', 'inside'), { grant: false });
  const url = `http://docs.example.test:${s.port}/`;
  const call = await s.prepare('WebFetch', { url });
  expect(call.access).toEqual({ kind: 'fetch', url, privateAddress: false });
  expect(await call.run()).toMatchObject({ isError: true, denied: true });
  expect([s.requestAccess.mock.calls, s.hits]).toEqual([
    [[{ kind: 'fetch', url, privateAddress: true }]],
    [],
  ]);
  s.requestAccess.mockResolvedValue(true);
  expect((await call.run()).content).toContain('inside');
});

test('a redirect is followed within a host, and asks for another', async () => {
  const s = await site(
    (response, url, port) => {
      const location = { '/docs/': '/moved', '/moved': `http://localhost:${port}/end` }[url];
      response.writeHead(location ? 302 : 200, location && { location }).end('arrived');
    },
    { grant: false },
  );
  expect((await s.fetch()).denied).toBe(true);
  expect(s.hits).toEqual(['/docs/', '/moved']);
  expect(s.requestAccess.mock.calls).toEqual([
    [{ kind: 'fetch', url: `http://localhost:${s.port}/end`, privateAddress: true }],
  ]);
  s.requestAccess.mockResolvedValue(true);
  expect((await s.fetch()).content).toContain('arrived');
});

test('a redirect loop ends', async () => {
  const { fetch } = await site((response) => response.writeHead(302, { location: '/again' }).end());
  await expect(fetch()).rejects.toThrow('redirects more than');
});

test('an endless body is cut, and read in parts', async () => {
  const { fetch } = await site((response) => {
    const more = () => response.write('x'.repeat(100_000));
    response.on('drain', more);
    more();
  });
  expect((await fetch()).content).toMatch(/x\n\[\d+ more characters\. Read on with offset 40000\.\]$/);
});

test('a body that stalls times out', async () => {
  const { fetch } = await site((response) => response.write('begun'), { timeoutMs: 200 });
  await expect(fetch()).rejects.toMatchObject({
    kind: 'transient',
    message: expect.stringContaining('in time'),
  });
});

test('only a long page goes to the small model', async () => {
  const short = await site(sending('text/plain', 'short'));
  expect((await short.fetch({ prompt: 'What?' })).content).toContain('short');
  const long = await site(sending('text/plain', 'long '.repeat(20_000)));
  expect((await long.fetch({ prompt: 'What?' })).content).toContain('The answer.');
  expect(long.askSmallModel.mock.calls[0][0]).toMatch(/long.*Request: What\?/s);
});

test.each([
  [404, 'badParameters'],
  [503, 'transient'],
])('HTTP %i is %s', async (status, kind) => {
  const { fetch } = await site((response) => response.writeHead(status).end());
  await expect(fetch()).rejects.toMatchObject({ kind, message: expect.stringContaining(`HTTP ${status}`) });
});
