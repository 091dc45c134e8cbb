import { expect } from 'chai';
import { configMap } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';

/** A key leaves the manifest of an object that was there before Weir. It leaves the object, and a key that Weir never had stays. */
export const adoption: Incident = {
  clusters: ['hub', 'east'],
  async play(scene) {
    const settings = (data) => scene.here(configMap('settings', data));
    const write = scene.dice.pick([scene.target.create, scene.target.apply]);
    await write(settings({ stays: '1', leaves: '2', theirs: '3' }));
    scene.protect(settings({}));
    await scene.put(settings({ stays: '1', leaves: '2' }));
    await scene.ready();
    await scene.awaitFaults();

    await scene.put(settings({ stays: '1' }));
    await scene.ready();
    expect((await scene.target.get(settings({}))).data).to.deep.equal({ stays: '1', theirs: '3' });
    await scene.deleteSet(settings({}));
  },
};
