import { observer, type Client, type Kind, type KubeObject, type TypedObserver } from '../../index.js';

/** Creates the objects of one kind that a decision asks for. One that is there already is somebody else's, and an error. */
export function creator<T extends KubeObject>(client: Client, kind: Kind<T>): TypedObserver<T> {
  return observer(kind, async (object, { signal, log }) => {
    await client.create(object, { signal });
    log.info(`Created ${kind.kind} ${object.metadata.name}`);
  });
}
