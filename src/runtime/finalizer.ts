import type { Context } from '../graph/context.js';
import { done, type Outcome } from '../graph/outcome.js';
import { Port, type Output } from '../graph/output.js';
import { Subject } from '../graph/subject.js';
import type { Client } from '../kube/client.js';
import { addFinalizer, hasFinalizer, removeFinalizer } from '../kube/finalizers.js';
import { kindOf } from '../types/kind.js';
import type { KubeObject } from '../types/object.js';

/**
 * Emits a live object once it carries the finalizer. An object that is being deleted goes to `deleting` instead, and
 * loses the finalizer when that ends as done.
 */
export class Finalizer<T extends KubeObject> extends Subject<T> {
  readonly #deleting = new Port<T>(this, 'deleting');
  readonly deleting: Output<T> = this.#deleting;

  constructor(
    private readonly client: Client,
    private readonly finalizer: string,
  ) {
    super(finalizer);
  }

  protected async handle(object: T, context: Context): Promise<Outcome> {
    const { client, finalizer } = this;
    const call = { signal: context.signal };
    if (!object.metadata.deletionTimestamp)
      return this.emit(await addFinalizer(client, object, finalizer, call), context);
    if (!hasFinalizer(object, finalizer)) return done;

    const outcome = await this.#deleting.emit(object, context);
    if (outcome.type !== 'done') return outcome;
    // The clean-up may have written the object's status, and a conflict here would repeat it.
    const latest = await client.get(kindOf(object), object.metadata, call);
    if (latest && latest.metadata.uid === object.metadata.uid) await removeFinalizer(client, latest, finalizer, call);
    return done;
  }
}
