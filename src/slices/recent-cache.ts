/** Keeps the values that were used last, up to a total weight. */
export class RecentCache<Value> {
  readonly #entries = new Map<string, { value: Value; weight: number }>();
  #weight = 0;

  constructor(private readonly capacity: number) {}

  has(key: string): boolean {
    return this.#entries.has(key);
  }

  get(key: string, weight: number, make: () => Value): Value {
    const entry = this.#entries.get(key) ?? { value: make(), weight };
    // A Map lists its keys in the order in which they were added.
    if (!this.#entries.delete(key)) this.#weight += weight;
    this.#entries.set(key, entry);
    if (this.#weight > this.capacity) this.#evict();
    return entry.value;
  }

  #evict(): void {
    for (const [key, { weight }] of this.#entries) {
      if (this.#weight <= this.capacity) return;
      this.#entries.delete(key);
      this.#weight -= weight;
    }
  }
}
