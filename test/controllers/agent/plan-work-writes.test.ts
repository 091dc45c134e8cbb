import { expect } from 'chai';
import { PlanWorkWrites } from '../../../src/controllers/agent/plan-work-writes.js';
import { localHeadOf } from '../../../src/controllers/agent/rules/local-slice.js';
import { holdOf } from '../../../src/index.js';
import { configMap } from '../../slices/objects.js';
import { deleted, run } from '../fleet/slices.js';

describe('The vertex "plan work writes"', () => {
  const bundle = (more = {}) => ({
    manifests: [configMap('a')],
    weir: { namespace: 'a', set: 'b', manifests: 1, ...more },
  });
  const plan = (spec, more = {}) => {
    const received = { id: 'one', version: 1, source: 'hub', metadata: {}, spec };
    const work = { received, namespace: 'agent', namespaceExists: true, kinds: new Map(), parts: [], ...more };
    return run(new PlanWorkWrites(), work);
  };

  it('applies the slice under a field manager of its own, after the namespace if that is missing', async () => {
    const { stages } = (await plan(bundle(), { namespaceExists: false })).event;
    expect(stages.map(([{ verb, object, fieldManager }]) => [verb, object.kind, fieldManager])).to.eql([
      ['apply', 'Namespace', 'weir-bundles'],
      ['apply', 'ResourceSlice', 'weir-bundles'],
    ]);
  });

  it("copies to the head only the annotations that are the hub's to set", async () => {
    const annotations = { 'weir.dev/orphan': 'true', 'eno.azure.io/replace': 'true', 'weir.dev/cluster': 'other' };
    const [[{ object }]] = (await plan(bundle({ annotations }))).event.stages;
    expect(object.metadata.annotations).to.include.keys('weir.dev/orphan', 'eno.azure.io/replace');
    expect(object.metadata.annotations).not.to.include.keys('weir.dev/cluster');
  });

  it('holds a head until its parts are stored, and while a slice of its name is being deleted', async () => {
    const head = { metadata: { name: localHeadOf(bundle()), ...deleted } };
    const held = [await plan(bundle({ parts: ['part'] })), await plan(bundle(), { head })];
    expect(held.map(({ events, outcome }) => [events, outcome.after, holdOf(outcome).reason])).to.eql([
      [[], 500, 'MissingParts'],
      [[], 500, 'Deleting'],
    ]);
  });

  it('deletes the slice of a withdrawn resource, once', async () => {
    const existing = { metadata: { name: 'slice' } };
    expect((await plan(undefined, { existing })).event.stages).to.eql([[{ verb: 'delete', object: existing }]]);
    expect((await plan(undefined, { existing: { metadata: deleted } })).events).to.eql([]);
    expect((await plan(undefined)).events).to.eql([]);
  });
});
