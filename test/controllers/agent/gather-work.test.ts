import { expect } from 'chai';
import { GatherWork } from '../../../src/controllers/agent/gather-work.js';
import { localHeadOf } from '../../../src/controllers/agent/rules/local-slice.js';
import { WorkStore } from '../../../src/controllers/agent/work-store.js';
import { ApiError } from '../../../src/index.js';
import { cacheOf } from '../../../src/testing/index.js';
import { configMap } from '../../slices/objects.js';
import { run } from '../fleet/slices.js';

describe('The vertex "gather work"', () => {
  const spec = { manifests: [configMap('a'), { not: 'a manifest' }], weir: { namespace: 'a', set: 'b', manifests: 1 } };
  const gather = async (slices, get, bundle = spec, discover = () => expect.fail()) => {
    const client = { get, discover };
    const vertex = new GatherWork(client, new WorkStore(client, cacheOf(slices)), 'agent');
    return (await run(vertex, { id: 'one', version: 1, spec: bundle })).event;
  };

  it("finds the resource's slice and its set's parts", async () => {
    const name = localHeadOf(spec);
    const head = {
      metadata: { namespace: 'agent', name, annotations: { 'weir.dev/work': '{"id":"one","version":1}' } },
    };
    const part = { metadata: { namespace: 'agent', name: 'part', annotations: { 'weir.dev/part-of': name } } };
    const work = await gather([head, part], () => expect.fail());
    expect(work).to.deep.include({ existing: head, head, parts: [part], namespaceExists: true });
  });

  it("looks up kinds only for another source's bundle, so that an API which is down cannot keep its own fix out", async () => {
    const discover = async () => ({ plural: 'configmaps', namespaced: true });
    const kindsOf = async (bundle) => [...(await gather([], async () => ({}), bundle, discover)).kinds.keys()];
    expect([await kindsOf({ manifests: spec.manifests }), await kindsOf(spec)]).to.eql([['ConfigMap'], []]);
  });

  it('looks for the namespace while it has no slice, and takes one that it may not read to exist', async () => {
    const forbidden = () => Promise.reject(new ApiError(403, { message: 'forbidden' }));
    expect((await gather([], async () => undefined)).namespaceExists).to.equal(false);
    expect((await gather([], forbidden)).namespaceExists).to.equal(true);
  });
});
