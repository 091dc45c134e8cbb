import type { Context } from './context.js';
import type { Outcome } from './outcome.js';
import { Port } from './port.js';
import { Source } from './source.js';
import { Subject } from './subject.js';
import type { Output, Syncable } from './vertex.js';
import { notAKey } from './wiring-advice.js';

/** What a lookup reads. An informer's cache is one. */
export interface Store<T> extends Syncable {
  get(key: string): T | undefined;
  /** For the live page: the object whose conditions speak for this key. It must have no side effect. */
  peek?(key: string): unknown;
}

/** Turns a key into the object as it is now. A key that is not there goes to `missing`. */
export class CacheLookup<T> extends Subject<string, T> {
  override readonly role = 'lookup';
  override readonly reads: readonly Syncable[];
  readonly #missing = new Port<string>(this, 'missing');
  readonly missing: Output<string> = this.#missing;

  constructor(
    private readonly store: Store<T>,
    name = `${store.name} lookup`,
  ) {
    super(name);
    if (store instanceof Source)
      throw new TypeError('A CacheLookup reads a cache. Write new CacheLookup(informer.cache).');
    this.reads = [store];
  }

  protected handle(key: string, context: Context): Promise<Outcome> {
    if (typeof key === 'object') throw new TypeError(notAKey(this.id, key));
    // A graph holds its queues until the store has synced. This is for a lookup that is used without either.
    if (!this.store.synced) return this.store.whenSynced.then(() => this.handle(key, context));
    const object = this.store.get(key);
    return object === undefined ? this.#missing.emit(key, context) : this.emit(object, context);
  }
}
