import { expect } from 'chai';
import { configMap, object } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';

function completed() {
  const now = new Date().toISOString().replace(/\.\d+/, '');
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({
    type,
    status: 'True',
    lastTransitionTime: now,
  }));
  return { status: { startTime: now, completionTime: now, conditions } };
}

/** The TTL controller deletes a Job as it finishes. It runs once for each manifest, whoever leads. */
export const finishedJob: Incident = {
  clusters: ['hub'],
  async play(scene) {
    const { hub } = scene;
    const job = (image) => {
      const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image }] } };
      return scene.here(object('batch/v1', 'Job', 'migrate', { spec: { ttlSecondsAfterFinished: 0, template } }));
    };
    const settings = (value) => scene.here(configMap('settings', { value }));

    for (const image of ['migrate:1', 'migrate:2']) {
      await scene.put(job(image), settings('before'));
      await scene.says({ Ready: 'False', Syncing: 'False' });
      const { metadata, spec } = await hub.get(job(image));
      expect(spec.template.spec.containers[0].image).to.equal(image);
      await scene.awaitFaults();

      const finish = () => hub.patch(job(image), completed(), '/status');
      await (scene.dice.chance(0.5) ? scene.inAnOutage(finish) : finish());
      await scene.until(async () => expect((await hub.get(job(image)))?.metadata.uid).not.to.equal(metadata.uid));

      await scene.put(job(image), settings('after'));
      await scene.until(async () => expect((await hub.get(settings(''))).data.value).to.equal('after'));
      // Nothing finishes a second run, so it would stay to be seen.
      await scene.linger(async () =>
        expect((await hub.get(job(image)))?.metadata.uid, 'a second run').to.equal(undefined),
      );
    }
    await scene.deleteSet(settings(''));
  },
};
