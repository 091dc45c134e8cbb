import { expect } from 'chai';
import { systemScheduler } from '../../src/graph/time.js';
import { Client, ConfigMap } from '../../src/index.js';
import { reflect } from '../../src/kube/reflector.js';
import { eventually, useCluster } from '../support/index.js';

describe('reflect', () => {
  const cluster = useCluster();

  it('lists again if the server is behind its version, as after a restore from backup', async () => {
    const relay = await cluster.plane.relay();
    const stop = new AbortController();
    let lists = 0;
    let version;
    const reflecting = reflect(
      new Client({ kubeconfig: relay.kubeconfig }),
      ConfigMap,
      { backoff: { first: 10, max: 10 }, scheduler: systemScheduler, signal: stop.signal },
      {
        version: () => version,
        keep: (object) => object,
        listed: ({ resourceVersion }) => (version = ++lists === 1 ? '999999999' : resourceVersion),
        listing() {},
        event() {},
        problem() {},
      },
    );
    await eventually(() => relay.watches.length === 1);
    relay.reset();
    await eventually(() => expect([lists, relay.watches[0].query.get('resourceVersion')]).to.deep.equal([2, version]));
    stop.abort();
    await reflecting;
  });
});
