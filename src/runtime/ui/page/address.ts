import type { Choice } from '../protocol.js';

// All that the reader has chosen lives in the address, so that a link shows the same thing to someone else.

export const choice = (): Choice => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** A link to exactly this choice. */
export function linkTo(chosen: Choice): string {
  const entries = Object.entries(chosen).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `#${new URLSearchParams(entries).toString()}`;
}

/** A link to the present choice, with some of it changed. */
export const linkWith = (changes: Choice): string => linkTo({ ...choice(), ...changes });

/** A link to an object. The list keeps its filters, if it is in view. */
export function linkToObject(object: string | undefined): string {
  const { view, search, health, kind, limit } = choice();
  return linkTo({ ...(!view && { search, health, kind, limit }), object });
}
