import { expect } from 'chai';
import { deployment, object, widget, widgetCrd } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';

const group = 'finalized.example.com';

/** A set holds an operator and a resource that it finalizes. The deletion names what it waits for, and the operator goes last. */
export const finalizedResource: Incident = {
  clusters: ['hub', 'east'],
  async play(scene) {
    const { hub, target } = scene;
    const resource = scene.here(widget(group, 'database'));
    const operator = [scene.here(deployment('operator')), scene.here(object('v1', 'ServiceAccount', 'operator'))];
    scene.protect(...operator);
    await scene.put(widgetCrd(group), ...operator, resource);
    await scene.ready();
    await target.patch(resource, { metadata: { finalizers: ['example.com/clean-up'] } });
    await scene.awaitFaults();

    await hub.delete(scene.head());
    await scene.until(async () => expect((await target.get(resource)).metadata).to.have.property('deletionTimestamp'));
    await scene.linger(async () => {
      for (const each of operator) expect(await target.get(each), `the operator's ${each.kind}`).to.be.an('object');
    });
    await scene.says({ Ready: 'False' }, /Widget[^"]*database/);

    scene.protect();
    await target.patch(resource, { metadata: { finalizers: null } });
    await scene.deleteSet(resource, ...operator);
  },
};
