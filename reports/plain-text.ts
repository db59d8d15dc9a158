/** Spells out the characters with which a history's text could move the cursor, recolour or reorder a terminal. */
export function plainText(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** Spells out control characters but for line feeds, and replaces what XML may not hold at all. */
export function printable(text: string): string {
  return text
    .split("\n")
    .map(plainText)
    .join("\n")
    .replace(/[\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD");
}
