/** Text from a cluster or a catalog must not steer the terminal, nor reorder the line that it is on. */
export const plain = (text: string): string =>
  text.replace(/\s+/g, (space) => (space.includes('\n') ? ' ' : space)).replace(/[\p{Cc}\p{Bidi_Control}]/gu, '?');
