import { expect, test } from 'vitest';
import { ItemList } from '../../webview/chat/item-list.ts';
import { panelState, textItem, toolItem } from '../support/panel/samples.ts';

function listOf(...items) {
  const list = new ItemList();
  list.apply({ type: 'reset', state: panelState({ items }) });
  return list;
}

test('endless output keeps only its end', () => {
  const list = listOf(toolItem('run'));
  for (let line = 0; line < 2000; line++)
    list.apply({ type: 'appendText', id: 'run', text: `${'😀'.repeat(50)} ${line}\n` });
  expect(list.items[0].output.length).toBeLessThanOrEqual(20_000);
  expect(list.items[0].output).toMatch(/ 1999\n$/);
});

test('a change to an item that is not loaded is ignored', () => {
  const list = listOf(textItem('a', 'A'));
  expect(list.apply({ type: 'changeItem', item: textItem('old', 'B') })).toBe(false);
  expect(list.apply({ type: 'appendText', id: 'old', text: 'C' })).toBe(false);
  expect(list.items).toEqual([textItem('a', 'A')]);
});

test('the items of a request that is tried again are taken out', () => {
  const list = listOf(textItem('a', 'A'), textItem('b', 'B'));
  list.apply({ type: 'removeItems', ids: ['b'] });
  expect(list.items).toEqual([textItem('a', 'A')]);
});
