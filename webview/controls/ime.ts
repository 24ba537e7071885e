const PROCESSED_BY_IME = 229;

/** Whether the key belongs to an input method. Every text field's key handler returns at once if so. */
export function isComposing(event: KeyboardEvent): boolean {
  // oxlint-disable-next-line typescript/no-deprecated -- some input methods end composition before the key arrives
  return event.isComposing || event.keyCode === PROCESSED_BY_IME;
}
