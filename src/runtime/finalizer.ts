import type { Context } from '../graph/context.js';
import { awaitCache } from '../graph/gather.js';
import { done, type Outcome } from '../graph/outcome.js';
import { Port } from '../graph/port.js';
import type { Output } from '../graph/vertex.js';
import { Subject } from '../graph/subject.js';
import type { Client } from '../kube/client.js';
import { ApiError } from '../kube/errors.js';
import { finalizersWith, hasFinalizer, removeFinalizer } from '../kube/finalizers.js';
import { kindOf } from '../types/kind.js';
import type { KubeObject } from '../types/object.js';

export type FinalizerOptions<Event> = {
  /** Whether it is time to clean up. By default that is when the object is being deleted. */
  isEnding?(event: Event): boolean;
  /** What the clean-up will need to know. It is stored in the same request, and null removes an annotation. */
  annotationsOf?(event: Event): Record<string, string | null>;
} & (
  | {
      /** The object that carries the finalizer. */
      objectOf(event: Event): KubeObject;
      /** Gives the event with a newer version of that object. */
      withObject(event: Event, object: KubeObject): Event;
    }
  // An event that is the object needs neither.
  | ([Event] extends [KubeObject] ? { objectOf?: never; withObject?: never } : never)
);

/**
 * Emits an event once its object carries the finalizer. One whose object is being deleted goes to `deleting` instead,
 * and the object loses the finalizer when that ends as done, with no hold.
 */
export class Finalizer<Event> extends Subject<Event> {
  readonly #deleting = new Port<Event>(this, 'deleting');
  readonly deleting: Output<Event> = this.#deleting;
  readonly #options: FinalizerOptions<Event> | undefined;

  constructor(
    client: Client,
    finalizer: string,
    ...options: [options: FinalizerOptions<Event>] | ([Event] extends [KubeObject] ? [] : never)
  );
  constructor(
    private readonly client: Client,
    private readonly finalizer: string,
    options?: FinalizerOptions<Event>,
  ) {
    super(finalizer);
    this.#options = options;
  }

  protected async handle(event: Event, context: Context): Promise<Outcome> {
    const ending = this.#isEnding(event);
    if (ending && !hasFinalizer(this.#objectOf(event), this.finalizer)) return done;
    try {
      const recorded = await this.#record(event, context);
      if (!ending) return await this.emit(recorded, context);
      const outcome = await this.#deleting.emit(recorded, context);
      return outcome.type !== 'done' || outcome.hold ? outcome : await this.#remove(recorded, context);
    } catch (error) {
      // The object has changed or gone since the cache saw it, which is no failure.
      if (error instanceof ApiError && ['Conflict', 'NotFound'].includes(error.reason)) return awaitCache;
      throw error;
    }
  }

  async #record(event: Event, { signal }: Context): Promise<Event> {
    const object = this.#objectOf(event);
    const { resourceVersion, annotations: stored = {} } = object.metadata;
    const finalizers = finalizersWith(object, this.finalizer, true);
    const annotations = this.#options?.annotationsOf?.(event);
    const isStored = Object.entries(annotations ?? {}).every(([name, value]) => (stored[name] ?? null) === value);
    if (!finalizers && isStored) return event;
    const patch = { metadata: { resourceVersion, finalizers, annotations } };
    return this.#withObject(event, await this.client.patch(kindOf(object), object.metadata, patch, { signal }));
  }

  /** Reads the object again, since the clean-up may have written its status, and a conflict here would repeat it. */
  async #remove(event: Event, { signal }: Context): Promise<Outcome> {
    const object = this.#objectOf(event);
    const latest = await this.client.get(kindOf(object), object.metadata, { signal });
    if (!latest || latest.metadata.uid !== object.metadata.uid) return done;
    if (!this.#isEnding(this.#withObject(event, latest))) return awaitCache;
    await removeFinalizer(this.client, latest, this.finalizer, { signal });
    return done;
  }

  #isEnding(event: Event): boolean {
    return this.#options?.isEnding?.(event) ?? Boolean(this.#objectOf(event).metadata.deletionTimestamp);
  }

  #objectOf(event: Event): KubeObject {
    return this.#options?.objectOf ? this.#options.objectOf(event) : (event as KubeObject);
  }

  #withObject(event: Event, object: KubeObject): Event {
    return this.#options?.withObject ? this.#options.withObject(event, object) : (object as Event);
  }
}
