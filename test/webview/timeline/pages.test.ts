import { expect, test } from 'vitest';
import { Pages } from '../../../webview/timeline/pages.ts';
import { node } from './nodes.ts';

const session = Array.from({ length: 50 }, (_, index) => node(index + 1));
const pageBefore = (before) => ({
  nodes: session.slice(Math.max(0, before - 11), before - 1),
  more: before > 11,
});
const numbers = (pages) => pages.nodes.map(({ number }) => number);
const open = () => new Pages(pageBefore(51), async (before) => pageBefore(before));

test('appends a new node, replaces a loaded one and ignores one that is not loaded', () => {
  const pages = open();
  pages.take(node(51));
  pages.take(node(45, { name: 'works' }));
  pages.take(node(3));
  expect(numbers(pages)).toEqual([41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51]);
  expect(pages.find(45).name).toBe('works');
});

test('pages back only as far as the wanted node, and loads no page twice', async () => {
  const pages = open();
  await Promise.all([pages.loadBackTo(25), pages.loadEarlier(), pages.loadBackTo(22)]);
  expect(pages.nodes).toEqual(session.slice(20));
  expect(pages.more).toBe(true);
});

test('leaves no gap when nodes are let go while a page is on its way', async () => {
  const pages = open();
  const loading = pages.loadEarlier();
  pages.keepNewest(3);
  await loading;
  await pages.loadBackTo(1);
  expect(pages.nodes).toEqual(session);
});

test('gives up paging back when the host fails', async () => {
  const pages = new Pages(pageBefore(51), async () => undefined);
  await pages.loadBackTo(1);
  expect(pages.nodes).toHaveLength(10);
});
