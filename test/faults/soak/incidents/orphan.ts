import { expect } from 'chai';
import { configMap, deployment } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';
import { policy } from './support.js';

const finalizersOf = (object) => `${object}.metadata.?finalizers.orValue([])`;
const mayBeWritten = [
  'oldObject == null',
  `!('orphan' in ${finalizersOf('oldObject')})`,
  `'orphan' in ${finalizersOf('object')}`,
  `!${finalizersOf('object')}.exists(each, each.startsWith('weir.dev/'))`,
  "'weir.dev/orphan' in object.metadata.?annotations.orValue({})",
].join(' || ');

/**
 * A finalizer that comes and goes while no replica watches leaves no trace. So the garbage collector may take `orphan`
 * off a head only when Weir has noted it, or has let the head go.
 */
export const orphanPolicy = policy('orphans', 'eno.azure.io', 'resourceslices', mayBeWritten, 'Weir has not seen it');

/** A head is deleted with `--cascade=orphan`. It goes, and its objects stay without Weir's marks. */
export const orphan: Incident = {
  clusters: ['hub', 'east'],
  async play(scene) {
    const objects = [scene.here(configMap('settings')), scene.here(deployment('web'))];
    scene.protect(...objects);
    await scene.put(...objects);
    await scene.ready();
    await scene.awaitFaults();

    await scene.hub.delete(scene.head(), { propagationPolicy: 'Orphan' });
    await scene.gone(scene.head(), scene.hub);
    for (const object of objects) {
      const stored = () => scene.target.get(object);
      expect(await stored(), `the orphaned ${object.kind}`).to.be.an('object');
      await scene.until(async () => expect((await stored()).metadata).not.to.have.property('labels'));
      await scene.target.delete(object);
    }
  },
};
