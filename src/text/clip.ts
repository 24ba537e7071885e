/** The start of `text`, with an ellipsis if there was more. */
export function clipEnd(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).toWellFormed()}…`;
}

/** The start and the end of `text`, saying how much is left out between them. */
export function clipMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const note = `\n[${text.length - 2 * half} characters left out]\n`;
  return (text.slice(0, half) + note + text.slice(-half)).toWellFormed();
}
