import type { Metadata } from '../codec.js';
import type { Pace, ResourceRecord } from './store.js';

interface Stray {
  version: number;
  /** Known once a status has shown that the resource came from this source. A delete without its name deletes nothing. */
  metadata?: Metadata;
  condemned?: boolean;
}

/** One cluster cannot make the source remember more than this. The rest are found again once these have gone. */
const capacity = 20_000;

/** Resources that an agent holds and the store does not know. */
export class Strays {
  readonly #strays = new Map<string, Stray>();
  #settled: { since: number; count: number } | undefined;

  get size(): number {
    return this.#strays.size;
  }

  note(id: string, stray: Stray): void {
    if (this.#strays.size < capacity || this.#strays.has(id))
      this.#strays.set(id, { ...this.#strays.get(id), ...stray });
  }

  /** Takes the whole list of an agent's unknown resources. One that is being withdrawn stays until it is confirmed. */
  relist(versions: ReadonlyMap<string, number>): void {
    for (const [id, { condemned }] of this.#strays) if (!condemned && !versions.has(id)) this.forget(id);
    for (const [id, version] of versions) this.note(id, { version });
  }

  forget(id: string): void {
    this.#strays.delete(id);
  }

  condemn(id: string): void {
    const stray = this.#strays.get(id);
    if (stray) stray.condemned = true;
  }

  condemned(id: string): Stray | undefined {
    const stray = this.#strays.get(id);
    return stray?.condemned ? stray : undefined;
  }

  /** Those that may be another source's. */
  unverified(): string[] {
    return [...this.#strays].filter(([, { metadata }]) => !metadata).map(([id]) => id);
  }

  /** Those that may go now. While a store is empty, or is still being restored, a stray may be all that keeps a workload. */
  ripe(records: readonly ResourceRecord[], now: number, { settle }: Pace): string[] {
    for (const { id } of records) this.#strays.delete(id);
    const wanted = records.filter(({ deleting }) => !deleting);
    if (this.size === 0 || wanted.length === 0 || wanted.some(({ statusHash }) => !statusHash)) {
      this.#settled = undefined;
      return [];
    }
    if (this.#settled?.count !== wanted.length) this.#settled = { since: now, count: wanted.length };
    if (now - this.#settled.since < settle) return [];
    return [...this.#strays].filter(([, { metadata, condemned }]) => metadata && !condemned).map(([id]) => id);
  }
}
