import { expect, test } from 'vitest';
import { workbench } from './workbench.ts';

const code = (id, source, outputs = []) => ({
  cell_type: 'code',
  execution_count: outputs.length || null,
  id,
  metadata: {},
  outputs,
  source,
});
const first = code('a', ['print(1)'], [{ output_type: 'stream', text: ['1\n'] }]);
const second = code('b', ['x = 2']);

/** As Jupyter saves it on Windows, with numbers that JSON.parse would not give back. */
const saved = (...cells) =>
  `${JSON.stringify({ cells, metadata: { odd: 'NUMBERS' }, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`
    .replace('"NUMBERS"', '[1.0, 12345678901234567890]')
    .replaceAll('\n', '\r\n');

async function afterEdit(input, text = saved(first, second)) {
  const w = workbench({ 'a.ipynb': text });
  await w.read('a.ipynb');
  await w.call('NotebookEdit', { notebook_path: 'a.ipynb', ...input });
  return w.text('a.ipynb');
}

test('replacing a cell clears its outputs and changes nothing else', async () => {
  expect(await afterEdit({ cell_id: 'a', new_source: 'y = 1\ny' })).toBe(
    saved(code('a', ['y = 1\n', 'y']), second),
  );
});

test('a cell that becomes Markdown loses the fields of code', async () => {
  expect(await afterEdit({ cell_id: 'a', new_source: 'Hi', cell_type: 'markdown' })).toBe(
    saved({ cell_type: 'markdown', id: 'a', metadata: {}, source: ['Hi'] }, second),
  );
});

test.each([
  [undefined, 0],
  ['a', 1],
  ['b', 2],
])('a cell inserted after %s stands at %i', async (cell_id, index) => {
  const text = await afterEdit({ edit_mode: 'insert', cell_id, new_source: 'z' });
  expect(text).toBe(
    saved(...[first, second].toSpliced(index, 0, code(JSON.parse(text).cells[index].id, ['z']))),
  );
});

test('a cell is deleted, also the last one of a notebook saved on one line', async () => {
  expect(await afterEdit({ edit_mode: 'delete', cell_id: 'a' })).toBe(saved(second));
  expect(await afterEdit({ edit_mode: 'delete', cell_id: 'b' })).toBe(saved(first));
  expect(await afterEdit({ edit_mode: 'delete', cell_id: 'a' }, saved(first))).toBe(saved());
  expect(
    await afterEdit({ edit_mode: 'delete', cell_id: 'b' }, JSON.stringify({ cells: [first, second] })),
  ).toBe(JSON.stringify({ cells: [first] }));
});

test('an unknown cell is refused with the ids that exist', async () => {
  await expect(afterEdit({ cell_id: 'zz', new_source: '' })).rejects.toThrow('a, b');
});

test('Edit leaves a valid notebook to NotebookEdit, and can mend a damaged one', async () => {
  const w = workbench({ 'good.ipynb': saved(first), 'bad.ipynb': '{"cells": [,]}' });
  await expect(w.edit('good.ipynb', 'print', 'show')).rejects.toThrow('NotebookEdit');
  await w.edit('bad.ipynb', ',', '');
  expect(w.text('bad.ipynb')).toBe('{"cells": []}');
});
