import type { Metadata } from '../codec.js';
import type { Pace, ResourceRecord } from './store.js';

interface UnknownResource {
  version: number;
  /** Known once a status has shown that the resource came from this source. A delete without its name deletes nothing. */
  metadata?: Metadata;
  withdrawn?: boolean;
}

/** One cluster cannot make the source remember more than this. The rest are found again once these have gone. */
const capacity = 20_000;

/** Resources that an agent holds and the store does not know. */
export class UnknownResources {
  readonly #unknown = new Map<string, UnknownResource>();
  #settled: { since: number; count: number } | undefined;

  get size(): number {
    return this.#unknown.size;
  }

  note(id: string, resource: UnknownResource): void {
    if (this.#unknown.size < capacity || this.#unknown.has(id))
      this.#unknown.set(id, { ...this.#unknown.get(id), ...resource });
  }

  /** Takes the whole list of an agent's unknown resources. One that is being withdrawn stays until it is confirmed. */
  relist(versions: ReadonlyMap<string, number>): void {
    for (const [id, { withdrawn }] of this.#unknown) if (!withdrawn && !versions.has(id)) this.forget(id);
    for (const [id, version] of versions) this.note(id, { version });
  }

  forget(id: string): void {
    this.#unknown.delete(id);
  }

  withdraw(id: string): void {
    const resource = this.#unknown.get(id);
    if (resource) resource.withdrawn = true;
  }

  /** Starts the wait for `settle` again. */
  postpone(): void {
    this.#settled = undefined;
  }

  withdrawn(id: string): UnknownResource | undefined {
    const resource = this.#unknown.get(id);
    return resource?.withdrawn ? resource : undefined;
  }

  /** The resources that no status has yet shown to be this source's. */
  unverified(): string[] {
    return [...this.#unknown].filter(([, { metadata }]) => !metadata).map(([id]) => id);
  }

  /**
   * The resources to withdraw now. None while the store is empty or still being restored, since an unknown resource may
   * then be a workload that is still wanted.
   */
  withdrawable(records: readonly ResourceRecord[], now: number, { settle }: Pace): string[] {
    for (const { id } of records) this.#unknown.delete(id);
    const wanted = records.filter(({ deleting }) => !deleting);
    if (this.size === 0 || wanted.length === 0 || wanted.some(({ statusHash }) => !statusHash)) {
      this.#settled = undefined;
      return [];
    }
    if (this.#settled?.count !== wanted.length) this.#settled = { since: now, count: wanted.length };
    if (now - this.#settled.since < settle) return [];
    return [...this.#unknown].filter(([, { metadata, withdrawn }]) => metadata && !withdrawn).map(([id]) => id);
  }
}
