import { expect } from 'chai';
import { createTransport } from '../../../src/cloudevents/index.js';
import { startGrpcRelay } from '../../cloudevents/support/grpc-relay.js';
import { useCluster } from '../../support/index.js';
import { itInstallsOperators } from './operators.js';
import { ocmWorkProgram, useFleet } from './harness.js';
import { itDelivers, note } from './story.js';

describe('A hub and weir agent', function () {
  this.timeout(180_000);
  const hub = useCluster('weir');
  const t = useFleet(hub, 'weir');
  itDelivers(hub, t);
  itInstallsOperators(hub, t);
});

if (ocmWorkProgram) {
  describe("A hub and OCM's work agent", function () {
    this.timeout(180_000);
    const hub = useCluster('weir');
    const t = useFleet(hub, 'ocm');
    itDelivers(hub, t);
    itInstallsOperators(hub, t);

    it('creates, updates and deletes over gRPC', async () => {
      const { url } = t.own(await startGrpcRelay());
      await t.startHub({ transport: await createTransport({ url }), sourceId: 'hub' });
      await t.startOcmAgent(t.cluster, t.spoke, 'grpc', { url });
      for (const value of ['one', 'two']) {
        await t.put('app', [note('a', value)]);
        await t.ready('app');
        expect((await t.remote(note('a'))).data).to.eql({ value });
      }
      await t.remove('app');
      await t.gone('app');
      expect(await t.configMaps()).to.eql({});
    });
  });
}
