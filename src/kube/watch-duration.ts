// A connection can go silent without closing. These times find that within a minute, with few requests.

/** An HTTP/2 connection that has carried nothing from one ping to the next is dead. In milliseconds. */
export const pingPeriod = 25_000;

/** A watch that is still open this long after the server was to end it is dead. */
export const graceSeconds = 10;

/** With no pings, only the end of a watch shows that its connection still works, so it has to be short. */
const watchSeconds = { pinged: { least: 300, most: 600 }, unpinged: { least: 30, most: 45 } };

/** In milliseconds. */
export const silenceFoundWithin = Math.max(2 * pingPeriod, (watchSeconds.unpinged.most + graceSeconds) * 1000);

/** At random, so that watches which began together do not end together. */
export function secondsToWatch({ pinged }: { pinged: boolean }): number {
  const { least, most } = pinged ? watchSeconds.pinged : watchSeconds.unpinged;
  return Math.round(least + Math.random() * (most - least));
}
