/** Work that the user stopped rejects under this name, which crosses to the panel too. It is no failure to report. */
export function isCancellation(error: unknown): boolean {
  return error instanceof Object && 'name' in error && error.name === 'AbortError';
}
