import { expect } from 'chai';
import { deployment } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';

/** A Deployment is renamed, and the server refuses the new manifest. The old one stands until that is put right. */
export const refusedRename: Incident = {
  clusters: ['hub', 'east'],
  async play(scene) {
    const [old, renamed] = [scene.here(deployment('old')), scene.here(deployment('new'))];
    scene.protect(old, renamed);
    await scene.put(old);
    await scene.ready();
    await scene.awaitFaults();

    await scene.put(scene.here(deployment('new', { name: 'Not Valid' })));
    await scene.says({ Ready: 'False' }, /Not Valid/);
    await scene.linger(async () => expect(await scene.target.get(old), 'the old Deployment').to.be.an('object'));

    scene.protect(renamed);
    await scene.put(renamed);
    await scene.gone(old);
    expect(await scene.target.get(renamed), 'the new Deployment').to.be.an('object');
    await scene.deleteSet(renamed);
  },
};
