import { configMap, deployment } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';

/** `kubectl replace` takes Weir's records off a head, and the last object of a kind out of its set. That is still pruned. */
export const replacedHead: Incident = {
  clusters: ['hub'],
  async play(scene) {
    const [stays, leaves] = [scene.here(configMap('settings')), scene.here(deployment('web'))];
    scene.protect(stays);
    await scene.put(stays, leaves);
    await scene.ready();
    await scene.awaitFaults();

    const { spec } = scene.head([stays]);
    await scene.inAnOutage(() =>
      scene.hub.patch(scene.head(), { metadata: { annotations: null, finalizers: null }, spec }),
    );
    await scene.gone(leaves);
    await scene.ready();
    await scene.deleteSet(stays);
  },
};
