/**
 * Replaces half of a surrogate pair, which cutting a text can leave. The API server would store it as another character,
 * so a status that held it would differ from the stored one at every run.
 */
export function wellFormed(text: string): string {
  return text.replace(/\p{Cs}/gu, '?');
}
