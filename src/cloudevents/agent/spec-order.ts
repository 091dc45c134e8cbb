/** How late an event can be and still be recognised. It also bounds the delay when the source's clock is set back. */
const retention = 300_000;

export interface Instruction {
  id: string;
  version: number;
  deleting: boolean;
  /** By the source's clock. NaN if the event has no time. */
  sentAt: number;
}

/**
 * Tells late specs and deletes from current ones. Versions cannot do it alone: a delete has none of its own, and a
 * resource may be deleted and then wanted again at the same version. So the time of each recent event is remembered.
 */
export class SpecOrder {
  /** In the order in which they expire. */
  readonly #recent = new Map<string, Instruction & { expires: number }>();
  #newest = -Infinity;

  /** `held` is the version that the agent has, or is about to have. */
  admit(next: Instruction, held: number | undefined, now: number): boolean {
    for (const [id, { expires }] of this.#recent) {
      if (expires > now) break;
      this.#recent.delete(id);
    }
    if (isLate(next, this.#recent.get(next.id), held)) return false;
    if (next.sentAt > this.#newest) this.#newest = next.sentAt;
    this.#remember(next, now);
    return true;
  }

  /** The resource has gone without a delete, as when another took its place. Only a newer spec may bring it back. */
  vanished(id: string, now: number): void {
    this.#remember({ id, version: 0, deleting: true, sentAt: this.#newest }, now);
  }

  #remember(instruction: Instruction, now: number): void {
    this.#recent.delete(instruction.id);
    this.#recent.set(instruction.id, { ...instruction, expires: now + retention });
  }
}

function isLate(next: Instruction, last: Instruction | undefined, held: number | undefined): boolean {
  if (next.deleting) return last !== undefined && !last.deleting && next.sentAt < last.sentAt;
  if (last?.deleting) return next.sentAt <= last.sentAt;
  if (next.version > 0 && held && next.version !== held) return next.version < held;
  return last !== undefined && next.sentAt < last.sentAt;
}
