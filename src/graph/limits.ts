/** Refuses a count that would leave a vertex unable to do anything, such as no workers. */
export function atLeastOne(value: number, what: string): number {
  if (value >= 1) return value;
  throw new RangeError(`${what} must be at least 1, not ${value}.`);
}
