/** Characters that are invisible, or that reorder the text, could make a command or a name look like another. */
const UNSEEN = /(?![\n\t])[\p{Cc}\p{Cf}]/gu;
/** Of those, a file has good use for all but the ones that override the order. */
export const REORDERING = /[\u202A-\u202E\u2066-\u2069]/gu;

export function spelledOut(text: string, characters = UNSEEN): string {
  return text.replaceAll(
    characters,
    (character) => `‹U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}›`,
  );
}
