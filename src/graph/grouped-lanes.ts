import { Lanes } from './lanes.js';

interface Group<T> {
  readonly name: string;
  running: number;
  /** Those that run, those that are parked, and those that are back in line after being parked. */
  members: number;
  /** Items whose turn came while the group was at its limit. */
  readonly parked: Lanes<T>;
}

/** Lanes that hand out only so many items of one group at a time. The others wait until one is released. */
export class GroupedLanes<T> extends Lanes<T> {
  readonly #groups = new Map<string, Group<T>>();
  /** An item stays in the group that it had when its turn first came, until it is released. */
  readonly #groupOfItem = new Map<T, Group<T>>();

  constructor(
    private readonly limit: number,
    private readonly nameOf: (item: T) => string | undefined,
    private readonly priorityOf: (item: T) => number,
  ) {
    super();
  }

  override delete(item: T, priority: number): void {
    super.delete(item, priority);
    this.#groupOfItem.get(item)?.parked.delete(item, priority);
  }

  override take(): T | undefined {
    for (let item = super.take(); item !== undefined; item = super.take()) {
      const group = this.#groupOfItem.get(item) ?? this.#join(item);
      if (group && group.running >= this.limit) {
        group.parked.add(item, this.priorityOf(item));
        continue;
      }
      if (group) group.running++;
      return item;
    }
  }

  /** Call it when the work for a taken item has ended. */
  release(item: T): void {
    const group = this.#groupOfItem.get(item);
    if (!group) return;
    this.#groupOfItem.delete(item);
    group.running--;
    if (--group.members === 0) this.#groups.delete(group.name);
    const next = group.parked.take();
    if (next !== undefined) this.add(next, this.priorityOf(next));
  }

  override get size(): number {
    return [...this.#groups.values()].reduce((sum, { parked }) => sum + parked.size, super.size);
  }

  override sizes(): Map<number, number> {
    const sizes = super.sizes();
    for (const { parked } of this.#groups.values())
      for (const [priority, size] of parked.sizes()) sizes.set(priority, (sizes.get(priority) ?? 0) + size);
    return sizes;
  }

  #join(item: T): Group<T> | undefined {
    const name = this.nameOf(item);
    if (name === undefined) return undefined;
    const group = this.#groups.get(name) ?? { name, running: 0, members: 0, parked: new Lanes<T>() };
    group.members++;
    this.#groups.set(name, group);
    this.#groupOfItem.set(item, group);
    return group;
  }
}
