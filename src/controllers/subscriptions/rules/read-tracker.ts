/** Names for what a run may read besides other operators. No operator's key starts with `@`. */
export const inputs = {
  /** A namespace's OperatorGroups and catalogs. */
  namespace: (name = ''): string => `@namespace ${name}`,
  crd: (name: string): string => `@crd ${name}`,
  /** The labels of every Namespace, and whether it is being deleted. */
  namespaces: '@namespaces',
  clusterProfiles: '@cluster profiles',
  olmPresence: '@olm',
};

/** Remembers what each operator's last run read beyond its own objects, so that a change requeues only its readers. */
export class ReadTracker {
  readonly #inputsOf = new Map<string, Set<string>>();
  readonly #readersOf = new Map<string, Set<string>>();

  /** Call it at the moment of reading, so that no change falls between the two. */
  record(key: string, ...read: string[]): void {
    for (const input of read) {
      this.#inputsOf.set(key, (this.#inputsOf.get(key) ?? new Set<string>()).add(input));
      this.#readersOf.set(input, (this.#readersOf.get(input) ?? new Set<string>()).add(key));
    }
  }

  forget(key: string): void {
    for (const input of this.#inputsOf.get(key) ?? []) {
      const keys = this.#readersOf.get(input);
      if (keys?.delete(key) && keys.size === 0) this.#readersOf.delete(input);
    }
    this.#inputsOf.delete(key);
  }

  readersOf(...changed: string[]): string[] {
    return changed.flatMap((input) => [...(this.#readersOf.get(input) ?? [])]);
  }
}
