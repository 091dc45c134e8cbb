import { BadEvent, quote } from './event.js';

// A Snowflake id: milliseconds since this moment, then 10 bits of node and 12 of step.
const epoch = 1_288_834_974_657;
const steps = 4096;
/** Go drops a status whose node differs from the one before, and its own agent is always node 1. */
const node = 1n << 12n;

/** Returns a function that makes ids that only ever rise, even when the clock does not. */
export function sequenceIds(now: () => number): () => bigint {
  let time = 0;
  let step = 0;
  return () => {
    const elapsed = Math.floor(now()) - epoch;
    if (elapsed > time) [time, step] = [elapsed, 0];
    else if (++step === steps) [time, step] = [time + 1, 0];
    return (BigInt(time) << 22n) | node | BigInt(step);
  };
}

export function parseSequenceId(text = ''): bigint {
  if (/^\d{1,20}$/.test(text)) return BigInt(text);
  throw new BadEvent('malformed', `its sequenceid ${quote(text)} is not a decimal number`);
}
