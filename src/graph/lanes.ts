interface Lane<T> {
  readonly priority: number;
  readonly items: Set<T>;
  /** Kept between calls: a new iterator would have to step over every slot that earlier items left empty. */
  front: Iterator<T, undefined> | undefined;
}

/** Items in order of priority, and of arrival within one priority. Every operation takes constant time per priority. */
export class Lanes<T> {
  /** Highest priority first. */
  readonly #lanes: Lane<T>[] = [];

  add(item: T, priority: number): void {
    this.#lane(priority).items.add(item);
  }

  delete(item: T, priority: number): void {
    this.#lane(priority).items.delete(item);
  }

  take(): T | undefined {
    for (const lane of this.#lanes) {
      if (lane.items.size === 0) continue;
      const item = (lane.front ??= lane.items.values()).next().value as T;
      lane.items.delete(item);
      if (lane.items.size === 0) lane.front = undefined;
      return item;
    }
  }

  get size(): number {
    return this.#lanes.reduce((sum, { items }) => sum + items.size, 0);
  }

  sizes(): Map<number, number> {
    return new Map(this.#lanes.map(({ priority, items }) => [priority, items.size]));
  }

  #lane(priority: number): Lane<T> {
    const known = this.#lanes.find((lane) => lane.priority === priority);
    if (known) return known;
    const lane = { priority, items: new Set<T>(), front: undefined };
    this.#lanes.push(lane);
    this.#lanes.sort((a, b) => b.priority - a.priority);
    return lane;
  }
}
