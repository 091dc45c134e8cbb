import { expect } from 'chai';
import { WorkStore } from '../../../src/controllers/agent/work-store.js';
import { ApiError } from '../../../src/index.js';
import { cacheOf } from '../../../src/testing/index.js';
import { object } from '../../slices/objects.js';
import { withReason } from '../fleet/slices.js';

describe("An agent's store", () => {
  const resourceIdentifier = { group: 'a.io', resource: 'widgets', namespace: '*', name: '*' };
  const work = { id: 'one', version: 1, configs: [{ resourceIdentifier, feedbackRules: [{ type: 'JSONPaths' }] }] };
  const annotations = { 'weir.dev/work': JSON.stringify(work) };
  const slice = {
    metadata: { namespace: 'agent', name: 'work', generation: 1, annotations },
    spec: { resources: [{ manifest: JSON.stringify(object('a.io/v1', 'Widget', 'w')) }] },
  };
  const read = (code: number) => {
    const fail = () => Promise.reject(new ApiError(code, { message: 'no' }));
    return new WorkStore({ get: fail, discover: fail }, cacheOf([withReason(slice, 'Failed')])).read('one');
  };

  it('gives the status of a bundle whose objects it may not read, or whose API is down', async () => {
    for (const code of [403, 503]) {
      const [{ resourceMeta, statusFeedback }] = (await read(code)).status.resourceStatus;
      expect([resourceMeta.resource, statusFeedback]).to.eql(['widgets', {}]);
    }
  });

  it('fails on any other error, so that the read is tried again', async () => {
    expect(await read(500).catch(({ code }) => code)).to.equal(500);
  });
});
