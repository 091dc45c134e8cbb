import { useCluster } from '../../support/index.js';
import { ocmWorkProgram, useFleet } from './harness.js';
import { itDelivers } from './story.js';

describe('A hub and weir agent', function () {
  this.timeout(180_000);
  const hub = useCluster('weir');
  itDelivers(hub, useFleet(hub, 'weir'));
});

if (ocmWorkProgram) {
  describe("A hub and OCM's work agent", function () {
    this.timeout(180_000);
    const hub = useCluster('weir');
    itDelivers(hub, useFleet(hub, 'ocm'));
  });
}
