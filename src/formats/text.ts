/**
 * Replaces half of a surrogate pair, which cutting a text can leave. The API server would store it as another character,
 * so a status that held it would differ from the stored one at every run.
 */
export function wellFormed(text: string): string {
  return text.replace(/\p{Cs}/gu, '?');
}

/** At most this many characters of a text, and then an ellipsis if there were more. */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return wellFormed(text);
  // A character takes at most two code units, so a huge text need not be spread.
  const characters = [...text.slice(0, 2 * length + 1)];
  return wellFormed(characters.length > length ? `${characters.slice(0, length).join('')}…` : text);
}
