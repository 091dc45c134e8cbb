import { filter, type MonoTypeOperatorFunction } from 'rxjs';
import { ApiError, done, kindOf, observer, type Client, type KubeObject, type Observer } from '../../index.js';
import { condense, type Applied } from '../../slices/drift.js';
import { identityOf } from '../../slices/identity.js';
import { markFields, type Mark } from '../../slices/mark.js';
import { redact } from '../../slices/redaction.js';

/** One write to one object. Each is guarded, so it never acts on an object other than the one that was judged. */
export type ObjectChange = {
  /** Acts as the set's account. */
  client: Client;
  /** Hears the object as the write left it. Not called if the guard failed, which is no error: judge it again. */
  written: (object: Applied | undefined) => void;
} & Write;

export type Write =
  | { type: 'apply' | 'replace'; object: KubeObject; over: KubeObject | undefined; force: boolean }
  | { type: 'mark'; object: KubeObject; mark: Mark | undefined }
  | { type: 'delete'; object: KubeObject };

/** No object has this version. An apply that names it creates an absent object, and is refused by a present one. */
const neverAVersion = '1';

/** An observer for one type of write, and the filter for its edge. */
interface Writer {
  writer: Observer<ObjectChange>;
  only: MonoTypeOperatorFunction<ObjectChange>;
}

function writer<Type extends Write['type']>(
  name: string,
  type: Type,
  write: (change: ObjectChange & { type: Type }, options: { signal: AbortSignal }) => Promise<KubeObject | undefined>,
): Writer {
  const writer = observer<ObjectChange>(name, async (change, { signal, log }) => {
    const object = identityOf(change.object);
    try {
      const reply = await write(change as ObjectChange & { type: Type }, { signal });
      log[type === 'delete' ? 'info' : 'debug']({ object }, name);
      change.written(reply && condense(reply));
      return done;
    } catch (error) {
      const stale =
        ApiError.is(error, 409) && !error.details.causes?.some(({ reason }) => reason === 'FieldManagerConflict');
      if (stale || (type === 'mark' && ApiError.is(error, 404))) return done;
      throw redacted(error, change.object);
    }
  });
  return { writer, only: filter((change) => change.type === type) };
}

/** The error, with no value of a Secret in its message. */
export function redacted(error: unknown, object: KubeObject): unknown {
  if (error instanceof ApiError) error.message = redact(error.message, object);
  return error;
}

const atVersion = (object: KubeObject, resourceVersion: string | undefined): KubeObject => ({
  ...object,
  metadata: { ...object.metadata, resourceVersion },
});

export const objectWriters = (): Writer[] => [
  writer('apply object', 'apply', ({ client, object, over, force }, options) =>
    client.apply(atVersion(object, over?.metadata.resourceVersion ?? neverAVersion), { ...options, force }),
  ),
  writer('replace object', 'replace', ({ client, object, over }, options) =>
    over ? client.update(atVersion(object, over.metadata.resourceVersion), options) : client.create(object, options),
  ),
  writer('mark object', 'mark', ({ client, object, mark }, options) => {
    const metadata = { resourceVersion: object.metadata.resourceVersion, ...markFields(mark) };
    return client.patch(kindOf(object), object.metadata, { metadata }, options);
  }),
  writer('delete object', 'delete', ({ client, object }, options) => {
    const { uid, resourceVersion } = object.metadata;
    return client.delete(kindOf(object), object.metadata, { ...options, uid, resourceVersion });
  }),
];
