/**
 * Remembers what each operator's last decision looked at beyond its own objects, so that a change wakes only those
 * that it can affect, however many share the namespace.
 */
export class Interests {
  readonly #topicsOf = new Map<string, Set<string>>();
  readonly #keysOn = new Map<string, Set<string>>();

  /** Call it at the moment of reading, so that no change falls between the two. */
  add(key: string, topic: string): void {
    this.#topicsOf.set(key, (this.#topicsOf.get(key) ?? new Set<string>()).add(topic));
    this.#keysOn.set(topic, (this.#keysOn.get(topic) ?? new Set<string>()).add(key));
  }

  forget(key: string): void {
    for (const topic of this.#topicsOf.get(key) ?? []) {
      const keys = this.#keysOn.get(topic);
      if (keys?.delete(key) && keys.size === 0) this.#keysOn.delete(topic);
    }
    this.#topicsOf.delete(key);
  }

  keysOn(...topics: string[]): string[] {
    return topics.flatMap((topic) => [...(this.#keysOn.get(topic) ?? [])]);
  }
}
