import type { Store } from '../graph/cache-lookup.js';
import { keyOf, type KubeObject, type ObjectName } from '../types/object.js';

/** Objects by some value of theirs, kept up to date with the cache. */
export interface Index<T> {
  get(value: string): T[];
  keys(value: string): string[];
}

/**
 * The objects of one informer. They are shared, so never change one. An empty cache is not an empty cluster: reading
 * throws until it has synced.
 */
export interface Cache<T> extends Store<T> {
  get(key: string | ObjectName): T | undefined;
  list(): T[];
  keys(): string[];
  readonly size: number;
  /** Builds an index. Call it once, when wiring, and keep the result. */
  index(valuesOf: (object: T) => string | readonly string[] | undefined): Index<T>;
}

interface IndexData<T> {
  valuesOf(object: T): string | readonly string[] | undefined;
  /** A Set costs about 200 bytes, so a value with one key holds just that key. */
  readonly keys: Map<string, string | Set<string>>;
}

export class WritableCache<T extends KubeObject> implements Cache<T> {
  synced = false;
  problem: string | undefined;
  #resolveSynced!: () => void;
  readonly whenSynced = new Promise<void>((resolve) => (this.#resolveSynced = resolve));
  /** For the cache's writer, who may read before the sync. */
  readonly objects = new Map<string, T>();
  readonly #indexes: IndexData<T>[] = [];

  constructor(
    readonly name: string,
    private readonly indexFailed: (error: unknown, key: string) => void,
  ) {}

  get size(): number {
    return this.objects.size;
  }

  get(key: string | ObjectName): T | undefined {
    return this.#readable().get(typeof key === 'string' ? key : keyOf(key));
  }

  list(): T[] {
    return [...this.#readable().values()];
  }

  keys(): string[] {
    return [...this.#readable().keys()];
  }

  index(valuesOf: IndexData<T>['valuesOf']): Index<T> {
    const index: IndexData<T> = { valuesOf, keys: new Map() };
    this.#indexes.push(index);
    for (const [key, object] of this.objects) this.#reindex(index, key, undefined, object);
    const keys = (value: string): string[] => {
      this.#readable();
      const found = index.keys.get(value) ?? [];
      return typeof found === 'string' ? [found] : [...found];
    };
    return { keys, get: (value) => keys(value).map((key) => this.objects.get(key)!) };
  }

  /** Stores or removes an object, and returns the one that was there. */
  put(key: string, object: T | undefined): T | undefined {
    const old = this.objects.get(key);
    if (object) this.objects.set(key, object);
    else this.objects.delete(key);
    for (const index of this.#indexes) this.#reindex(index, key, old, object);
    return old;
  }

  markSynced(): void {
    this.synced = true;
    this.#resolveSynced();
  }

  #readable(): ReadonlyMap<string, T> {
    if (this.synced) return this.objects;
    throw new Error(`The cache of ${this.name} has not synced${this.problem ? `: ${this.problem}` : ' yet.'}`);
  }

  #reindex(index: IndexData<T>, key: string, old: T | undefined, object: T | undefined): void {
    const [before, after] = [this.#valuesOf(index, key, old), this.#valuesOf(index, key, object)];
    // An index that remembers its last answer gives the very same list for an update that does not concern it.
    if (before === after) return;
    for (const value of before) {
      const keys = index.keys.get(value);
      if (typeof keys === 'string' ? keys === key : keys?.delete(key) && keys.size === 0) index.keys.delete(value);
    }
    for (const value of after) {
      const keys = index.keys.get(value);
      index.keys.set(value, keys === undefined ? key : (typeof keys === 'string' ? new Set([keys]) : keys).add(key));
    }
  }

  /** An object that an index cannot read is left out of that index, and stays in the cache. */
  #valuesOf(index: IndexData<T>, key: string, object: T | undefined): readonly string[] {
    try {
      const values = (object && index.valuesOf(object)) ?? [];
      return typeof values === 'string' ? [values] : values;
    } catch (error) {
      this.indexFailed(error, key);
      return [];
    }
  }
}
