/** Moves the focus among `items` for the arrow keys, Home and End. Returns the item that took it. */
export function moveFocus(
  event: KeyboardEvent,
  items: Iterable<HTMLElement>,
  axis: 'horizontal' | 'vertical' = 'vertical',
): HTMLElement | undefined {
  const list = [...items];
  const path = event.composedPath();
  const at = list.findIndex((item) => path.includes(item));
  const [back, forward] = axis === 'vertical' ? ['ArrowUp', 'ArrowDown'] : ['ArrowLeft', 'ArrowRight'];
  const index = { [back]: at - 1, [forward]: (at + 1) % list.length, Home: 0, End: -1 }[event.key];
  if (at < 0 || index === undefined) return undefined;
  event.preventDefault();
  const next = list.at(index);
  next?.focus();
  return next;
}
