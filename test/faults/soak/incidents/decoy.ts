import { bundle } from '../../../olm/support/bundles.js';
import { deployment } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';
import { subscribe } from './support.js';

/** A tenant names a Deployment as one of OLM's is named. Subscriptions are served all the same. */
export const decoy: Incident = {
  clusters: ['hub'],
  async play(scene) {
    const lookalike = scene.here(deployment('catalog-operator'));
    await scene.hub.apply(lookalike);
    await scene.awaitFaults();
    const operator = await subscribe(scene, [bundle('unfazed', '1.0.0', { modes: ['OwnNamespace'] })]);
    await operator.installed('1.0.0');
    await operator.uninstall();
    await operator.withdrawCatalog();
    await scene.hub.delete(lookalike);
  },
};
