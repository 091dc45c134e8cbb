import {
  CustomResourceDefinition,
  kindOf,
  removeFinalizer,
  type Client,
  type KubeObject,
  type TypedObserver,
} from '../../index.js';
import { finalizer } from '../../olm/names.js';
import type { Uninstall } from '../../olm/operator/changes.js';
import { ClusterServiceVersion, Subscription } from '../../types/olm/index.js';
import { awaitCache, onAction } from './actions.js';

/** Removes an operator, once the server itself has confirmed that this is what was asked. */
export function uninstaller(client: Client): TypedObserver<Uninstall> {
  return onAction(
    'uninstall',
    async ({ namespace, package: pkg, subscriptions, requestedBy, objects }, { signal, log }) => {
      const crds = await Promise.all(
        [Subscription, ClusterServiceVersion].map((kind) =>
          client.get(CustomResourceDefinition, kind.crd().metadata, { signal }),
        ),
      );
      if (crds.some((crd) => !crd || crd.metadata.deletionTimestamp)) {
        log.info(`Leaving ${pkg} running, since OLM's kinds are being removed from the cluster`);
        for (const object of requestedBy) await removeFinalizer(client, object, finalizer, { signal });
        return;
      }

      const versions = (all: readonly KubeObject[]): string =>
        all
          .map(({ metadata }) => metadata.resourceVersion)
          .sort()
          .join();
      const live = await client.list(Subscription, { namespace, signal });
      if (versions(live.filter(({ spec }) => spec.name === pkg)) !== versions(subscriptions)) return awaitCache;
      log.info(`Uninstalling ${pkg}`);
      for (const object of objects)
        await client.delete(kindOf(object), object.metadata, { uid: object.metadata.uid, signal });
    },
  );
}
