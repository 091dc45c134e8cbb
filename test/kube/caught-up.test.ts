import { expect } from 'chai';
import { ConfigMap } from '../../src/index.js';
import { Recorder, VirtualTime } from '../../src/testing/index.js';
import { configMap, useManagers } from '../runtime/support.js';
import { eventually, useCluster } from '../support/index.js';

describe('Informer.caughtUp', () => {
  const cluster = useCluster();
  const managerFor = useManagers(cluster);

  const changes = {
    write: (client, { metadata }) => client.patch(ConfigMap, metadata, { data: { a: '2' } }),
    deletion: (client, { metadata }) => client.delete(ConfigMap, metadata),
  };
  for (const [what, change] of Object.entries(changes)) {
    it(`waits up to a second for the watch to deliver a ${what} of this process`, async () => {
      const [namespace, relay, time] = [await cluster.namespace(), await cluster.plane.relay(), new VirtualTime()];
      const object = await cluster.client.create(configMap(namespace, 'a', { a: '1' }));
      let release;
      const released = new Promise((resolve) => (release = resolve));
      relay.intercept(
        ({ isWatch }) => isWatch,
        () => released,
      );
      const manager = managerFor({ kubeconfig: relay.kubeconfig, namespace, scheduler: time });
      const informer = manager.informer(ConfigMap);
      const { events } = informer.to(new Recorder());
      await manager.start();
      expect(await informer.caughtUp()).to.equal(true);

      await change(manager.client, object);
      const tooLate = informer.caughtUp();
      await time.advance(1023);
      expect(await tooLate).to.equal(false);

      const inTime = informer.caughtUp();
      release();
      await eventually(() => events.length === 2);
      await time.advance(1);
      expect(await inTime).to.equal(true);
    });
  }
});
