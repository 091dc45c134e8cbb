export interface Seen {
  sequence: bigint;
  hash: string;
  /** The version that the agent holds, or none once it has deleted the resource. */
  version: number | undefined;
  /** The id of a status that was out of order, while a probe is settling the matter. */
  outOfOrder?: bigint | undefined;
}

/**
 * What to make of a status, given the last one accepted. A lower id is either a late event or an agent whose clock went
 * back at a restart. Only the agent can tell, so it is asked, and an answer is believed whatever its id.
 */
export function orderOf(last: Seen | undefined, next: Seen, isAnswer: boolean): 'accept' | 'repeat' | 'outOfOrder' {
  if (!last || next.sequence > last.sequence) return 'accept';
  if (next.hash === last.hash && next.version === last.version) return 'repeat';
  return isAnswer && last.outOfOrder !== undefined && next.sequence > last.outOfOrder ? 'accept' : 'outOfOrder';
}
