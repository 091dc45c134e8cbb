import { expect } from 'chai';
import { loadCel } from '../../../../src/slices/cel.js';
import { bundlesOf } from '../../../../src/controllers/fleet/rules/bundle.js';
import { localSlice } from '../../../../src/controllers/agent/rules/local-slice.js';
import { describes } from '../../../../src/controllers/fleet/rules/agent-status.js';
import { remoteState } from '../../../../src/controllers/fleet/rules/remote-state.js';
import { packSet } from '../../../../src/slices/pack.js';
import { listedIn, readSet } from '../../../../src/slices/set.js';
import { configMap, deployment, eno, object, overrides, patchOf, secret } from '../../../slices/objects.js';

const kinds = new Map([
  ['ConfigMap', { plural: 'configmaps', namespaced: true }],
  ['Secret', { plural: 'secrets', namespaced: true }],
  ['Namespace', { plural: 'namespaces', namespaced: false }],
  ['Deployment.apps', { plural: 'deployments', namespaced: true }],
]);

async function bundleOf(objects, options = {}) {
  const { head } = packSet(objects, { name: 'app', namespace: 'shop', cluster: 'east', ...options });
  return bundlesOf(
    readSet(head, () => undefined),
    { kinds, compile: await loadCel() },
  )[0]!;
}

describe('A slice as a bundle', () => {
  it('places each object, and leaves one of an unknown kind as it was written', async () => {
    const { bundle } = await bundleOf([
      object('v1', 'Namespace', 'n', { metadata: { namespace: 'x' } }),
      configMap('a'),
      object('a.io/v1', 'Policy', 'p'),
    ]);
    expect(bundle.manifests.map(({ metadata }) => metadata)).to.eql([
      { name: 'n' },
      { name: 'a', namespace: 'shop' },
      { name: 'p' },
    ]);
    expect(bundle.deleteOption!.selectivelyOrphans!.orphaningRules).to.eql([
      { group: '', resource: 'namespaces', namespace: '', name: 'n' },
    ]);
    expect(bundle.manifestConfigs!.at(-1)!.resourceIdentifier).to.eql({
      group: 'a.io',
      resource: 'policies',
      namespace: '*',
      name: '*',
    });
  });

  it("gives every update strategy a type, without which OCM's agent reports success and applies nothing", async () => {
    const flags = ['disable-updates', 'replace', 'disable-reconciliation'].map((flag) =>
      configMap(flag, {}, eno({ [flag]: 'true' })),
    );
    const { bundle } = await bundleOf([
      ...flags,
      configMap('gentle', {}, { 'weir.dev/force': 'false' }),
      deployment('web'),
    ]);
    const forced = { type: 'ServerSideApply', serverSideApply: { force: true } };
    expect(bundle.manifestConfigs!.map(({ updateStrategy }) => updateStrategy)).to.eql([
      ...['CreateOnly', 'Update', 'ReadOnly', 'ServerSideApply'].map((type) => ({ type })),
      ...[undefined, forced, forced],
    ]);
  });

  it("has OCM's agent apply an editable object only when it changes, which a new text makes it do", async () => {
    const [first, second] = await Promise.all(
      ['1', '2'].map(async (text) => (await bundleOf([configMap('a', {}, { 'weir.dev/editable': text })])).bundle),
    );
    expect(first.manifestConfigs[0].updateStrategy).to.eql({
      type: 'ServerSideApply',
      serverSideApply: { force: true, ignoreFields: [{ condition: 'OnSpokeChange', jsonPaths: ['.data'] }] },
    });
    expect(first.manifests).not.to.eql(second.manifests);
    expect(first.weir.directives).to.eql({ 0: { 'weir.dev/editable': '1' } });
  });

  it("has a stand-in that is only read when it is empty, since OCM's agent drops a bundle without manifests", async () => {
    const { bundle, bundled } = await bundleOf([], { tombstones: [configMap('old')] });
    expect([bundle.manifests.length, bundled, bundle.manifestConfigs![0]!.updateStrategy, bundle.deleteOption]).to.eql([
      1,
      [],
      { type: 'ReadOnly' },
      { propagationPolicy: 'Orphan' },
    ]);
  });

  for (const [what, objects, tombstones] of [
    ['readiness-group', [configMap('a', {}, eno({ 'readiness-group': '1' }))]],
    ['deletion-group', [configMap('a', {}, eno({ 'deletion-group': '1' }))]],
    ['a reconcile interval under 4m', [configMap('a', {}, eno({ 'reconcile-interval': '10s' }))]],
    ['compareResourceQuantities', [configMap('a', {}, eno({ readiness: "compareResourceQuantities('1', '2') < 0" }))]],
    ['not valid CEL', [configMap('a', {}, eno({ readiness: 'true)) || [0].all(x, ((true' }))]],
    ['eno.azure.io/overrides cannot', [configMap('a', {}, overrides({ path: 'self.data.a' }))]],
    ['a Patch cannot', [patchOf(configMap('a'), [])]],
    ['generateName', [object('v1', 'ConfigMap', 'a', { metadata: { generateName: 'a-' } })]],
    ['a tombstone for an object that is otherwise kept', [], [object('v1', 'Namespace', 'n')]],
    ['at most 512000', [configMap('a', { text: 'é'.repeat(256_000) })]],
  ] as const) {
    it(`has a fault that says: ${what}`, async () => {
      expect([...(await bundleOf(objects, { tombstones })).faults.values()].join()).to.contain(what);
    });
  }

  it('becomes at weir agent the entries that it was on the hub', async () => {
    const annotations = {
      ...eno({ readiness: 'has(self.data)', 'fail-open': 'true' }),
      'weir.dev/recreate': 'true',
      own: 'kept',
    };
    const { bundle } = await bundleOf([configMap('a', { b: 'c' }, annotations)], {
      tombstones: [secret('old', { data: { key: 'eA==' } })],
    });
    const around = { namespace: 'agent', existing: undefined, parts: [], kinds };
    const stored = (id) =>
      localSlice({ id, version: 1, source: 'hub', metadata: {} }, JSON.parse(JSON.stringify(bundle)), around)!;
    expect(listedIn(stored('one')).map(({ object, tombstone }) => [object!.metadata, object!.data, tombstone])).to.eql([
      [{ name: 'a', namespace: 'shop', annotations }, { b: 'c' }, false],
      [{ name: 'old', namespace: 'shop', annotations: {} }, undefined, true],
    ]);
    expect(stored('restored').metadata.name).to.equal(stored('one').metadata.name);
  });
});

describe("An agent's status as a slice's state", () => {
  const time = '2026-05-05T05:05:05Z';
  const condition = (type, status, observedGeneration = 2, message = '') => ({
    type,
    status,
    observedGeneration,
    message,
    reason: 'R',
    lastTransitionTime: time,
  });
  const stateOf = async (manifest, conditions, resource?) => {
    const sliceBundle = await bundleOf([manifest]);
    const { id } = sliceBundle.bundled[0]!;
    const resourceMeta = { ...id, ordinal: 0, kind: '', version: '', resource: resource ?? id.resource };
    const { entries, settled } = remoteState(
      sliceBundle,
      { resourceStatus: [{ resourceMeta, statusFeedback: {}, conditions }] },
      2,
    );
    return { ...[...entries.values()][0], settled };
  };
  const applied = condition('Applied', 'True');

  it('describes a version only if Applied has observed it', () => {
    expect([1, 2].map((observed) => describes({ conditions: [condition('Applied', 'True', observed)] }, 2))).to.eql([
      false,
      true,
    ]);
  });

  it('takes Available to mean that an object exists, not that it is ready', async () => {
    const available = condition('Available', 'True');
    expect(await stateOf(deployment('web'), [applied, available])).to.include({
      reconciled: true,
      waiting: 'it is not ready',
    });
    expect(await stateOf(deployment('web'), [applied, available, condition('Ready', 'True', 1)])).not.to.have.property(
      'ready',
    );
    expect(await stateOf(deployment('web'), [applied, available, condition('Ready', 'True')])).to.include({
      ready: time,
    });
    expect(await stateOf(configMap('a'), [applied])).to.include({ ready: time });
    expect(await stateOf(configMap('a'), [applied, condition('Available', 'False')])).to.include({
      waiting: 'it does not exist',
    });
  });

  it('is settled by a failure only where there is no object to lose', async () => {
    const failed = condition('Applied', 'False', 2, 'no');
    const settled = async (...more) => (await stateOf(configMap('a'), [failed, ...more])).settled;
    expect([
      await settled(),
      await settled(condition('Available', 'True')),
      await settled(condition('Available', 'False')),
    ]).to.eql([false, false, true]);
  });

  it('is an error even if the agent gives no message', async () => {
    expect(await stateOf(configMap('a'), [condition('Applied', 'False')])).to.include({
      reconciliationError: 'it failed to apply',
    });
  });

  it('excuses a failure of what is optional only while its kind is not served', async () => {
    const optional = object('a.io/v1', 'Monitor', 'm', {}, { 'weir.dev/optional': 'true' });
    expect(await stateOf(optional, [condition('Applied', 'False')], '')).to.include({ reconciled: true });
    expect(await stateOf(optional, [condition('Applied', 'False', 2, 'invalid')])).to.include({
      reconciliationError: 'invalid',
    });
  });

  it('fails an entry whose options missed it, because its plural was guessed wrong', async () => {
    const mouse = object('a.io/v1', 'Mouse', 'm', {}, eno({ 'deletion-strategy': 'orphan' }));
    expect((await stateOf(mouse, [applied], 'mice')).reconciliationError).to.contain(
      'sent for mouses, but the cluster calls them mice',
    );
  });
});
