import { expect } from 'chai';
import { deployment } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';
import { policy } from './support.js';

const isAllowed = "object.spec.template.spec.containers.all(c, c.image != 'denied')";
export const imagePolicy = policy('images', 'apps', 'deployments', isAllowed, 'that image is denied');

/** A new selector needs a new Deployment, whose image a policy denies. The old one stands until that is put right. */
export const deniedRecreate: Incident = {
  clusters: ['hub', 'east'],
  async play(scene) {
    const web = (app, image = 'app:1') =>
      scene.here(deployment('web', { image }, { 'weir.dev/recreate': 'true' }, app));
    const selects = async (app) =>
      expect((await scene.target.get(web(app)))?.spec.selector.matchLabels.app, 'the selector').to.equal(app);
    scene.protect(web('one'));
    await scene.put(web('one'));
    await scene.ready();
    await scene.awaitFaults();

    await scene.put(web('two', 'denied'));
    await scene.says({ Ready: 'False' }, /that image is denied/);
    await scene.linger(() => selects('one'));

    scene.protect();
    await scene.put(web('two'));
    await scene.ready();
    await selects('two');
    await scene.deleteSet(web('two'));
  },
};
