import { resourceOf } from './api.js';

export type ClusterName = 'hub' | 'east';

/** An object that has to exist, with at least the fields that are given here. */
export interface Want {
  cluster: ClusterName;
  object: { kind: string; metadata: { namespace?: string; name: string }; [field: string]: unknown };
}

export const idAt = (cluster, resource, { namespace = '', name }) => `${cluster} ${resource} ${namespace}/${name}`;
export const idOf = ({ cluster, object }: Want) => idAt(cluster, resourceOf(object.kind), object.metadata);

/**
 * When each object was wanted. Once it has been unwanted it is in doubt, even if it is wanted again: a delete that was
 * right when it was decided may still be on its way.
 */
export class Ledger {
  readonly doubted = new Set<string>();
  readonly #open = new Map<string, number>();
  readonly #closed: { id: string; from: number; until: number }[] = [];

  /** Call it before the change is sent. */
  record(wants: readonly Want[]) {
    const ids = new Set(wants.map(idOf));
    for (const [id, from] of this.#open) {
      if (ids.has(id)) continue;
      this.#open.delete(id);
      this.#closed.push({ id, from, until: Date.now() });
      this.doubted.add(id);
    }
    for (const id of ids) if (!this.#open.has(id) && !this.doubted.has(id)) this.#open.set(id, Date.now());
  }

  wasWanted(id: string, at: number) {
    return at > this.#open.get(id) || this.#closed.some((span) => span.id === id && span.from < at && at < span.until);
  }
}
