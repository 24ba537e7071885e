import { EventEmitter } from 'node:events';
import { createBirpc } from 'birpc';
import { expect, test } from 'vitest';
import { Connection } from '../../src/editor/panel/connection.ts';
import { pageHtml } from '../../src/editor/panel/html.ts';

/** Both ends of the line, joined as VS Code joins them: later, and through JSON. */
function connect(handlers = {}) {
  const wire = new EventEmitter();
  const postTo = (end) => (message) =>
    setImmediate(() => wire.emit(end, JSON.parse(JSON.stringify(message))));
  const batches = [];
  const asked = [];
  const connection = new Connection({
    post: postTo('page'),
    listen: (receive) => wire.on('host', receive),
    answer: async (name, input) => {
      asked.push([name, input]);
      return handlers[name]?.(connection);
    },
    onReady: () => connection.send({ type: 'activeEditor', attachment: null }),
    onError: () => {},
  });
  const host = createBirpc(
    { update: (batch) => batches.push(batch) },
    { post: postTo('host'), on: (receive) => wire.on('page', receive) },
  );
  return { connection, host, batches, asked };
}

const append = (id, text) => ({ type: 'appendText', id, text });

test('input that does not fit its schema never reaches a handler', async () => {
  const { host, asked } = connect();
  await expect(host.openLink({ url: 'command:workbench.action.quit' })).rejects.toEqual({
    name: 'Error',
    message: expect.stringContaining('url'),
  });
  await expect(host.rewind({ kind: 'revert', number: '3' })).rejects.toBeDefined();
  await expect(host.$call('constructor')).rejects.toEqual({
    name: 'Error',
    message: expect.stringContaining('not found'),
  });
  expect(asked).toEqual([]);
});

test('a handler gets only the fields that are declared', async () => {
  const { host, asked } = connect();
  await host.openSession({ id: 'a', extra: true });
  await host.stop(undefined);
  expect(asked).toEqual([
    ['openSession', { id: 'a' }],
    ['stop', undefined],
  ]);
});

test('a failure reaches the page with its message', async () => {
  const { host } = connect({ stop: () => Promise.reject(new Error('The disk is full.')) });
  await expect(host.stop()).rejects.toEqual({ name: 'Error', message: 'The disk is full.' });
});

test('updates that the state already holds are not sent again, also when the page reloads', async () => {
  const { host, batches } = connect({
    getState: (connection) => connection.send(append('a', 'in the state')),
  });
  for (const loads of [1, 2]) {
    await host.getState();
    await expect.poll(() => batches.length).toBe(loads);
  }
  expect(batches.flat().map((update) => update.type)).toEqual(['activeEditor', 'activeEditor']);
});

test("a request's updates arrive in one batch, in order, ahead of its answer", async () => {
  const updates = [append('a', 'He'), append('a', 'llo'), append('b', '1'), append('a', '!')];
  const { host, batches } = connect({
    stop: (connection) => updates.forEach((each) => connection.send(each)),
  });
  await host.getState();
  await expect.poll(() => batches.length).toBe(1);
  await host.stop();
  expect(batches.slice(1)).toEqual([[append('a', 'Hello'), append('b', '1'), append('a', '!')]]);
  expect(updates[0].text).toBe('He');
});

test('a translation cannot end the script that holds it', () => {
  const boot = { layout: 'side', language: 'en', translations: { a: '</script><!-- $& -->' } };
  const html = pageHtml({ boot, script: 'a.js', stylesheet: 'a.css', origin: 'https://own.test' });
  expect(JSON.parse(/type="application\/json">(.*?)<\/script>/.exec(html)[1])).toEqual(boot);
});
