import { expect } from 'chai';
import { deployment } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';

/** `replicas` leaves a manifest, and the count stays as it is. When it comes back, the fight with the autoscaler is reported. */
export const autoscaler: Incident = {
  clusters: ['hub', 'east'],
  async play(scene) {
    const { hub, target } = scene;
    const web = (image, replicas?) => {
      const manifest = scene.here(deployment('web', { image }));
      return { ...manifest, spec: { ...manifest.spec, replicas } };
    };
    const first = web('app:1', 5);
    const scale = () => target.patch(first, { spec: { replicas: 7 } }, '/scale?fieldManager=autoscaler');
    async function hasAfter(manifest, replicas) {
      await scene.put(manifest);
      await scene.ready();
      expect((await target.get(first)).spec.replicas, 'replicas').to.equal(replicas);
    }
    scene.protect(first);
    await hasAfter(first, 5);
    await scene.awaitFaults();
    await hasAfter(web('app:1'), 5);
    await scale();
    await hasAfter(web('app:2'), 7);

    await hasAfter(web('app:2', 2), 2);
    await scene.until(async () => {
      await scale();
      expect(JSON.stringify((await hub.get(scene.head())).status)).to.match(
        /autoscaler.* keeps changing .spec.replicas/,
      );
    });
    await scene.deleteSet(first);
  },
};
