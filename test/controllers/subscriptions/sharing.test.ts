import { expect } from 'chai';
import { step } from '../../../src/index.js';
import { bundle, configMap, validatingWebhook } from '../../olm/support/bundles.js';
import { inputOf, installed, operatorWith } from './support.js';

describe("the sets of a fleet's clusters", () => {
  const onFleet = (options) =>
    operatorWith([bundle('app', '1.0.0', options)], { annotations: { 'weir.dev/clusters': 'east,west' } });
  const manifestsOf = ({ spec }, kind) =>
    spec.resources.map(({ manifest }) => JSON.parse(manifest)).filter((object) => object.kind === kind);

  it('share one bundle and one copy of their manifests, under heads of their own', async () => {
    const { candidates } = await inputOf('check', await onFleet({ objects: [configMap('settings')] }));
    const [east, west] = candidates.map(({ packed }) => packed.set.head);
    expect(candidates[0].bundle).to.equal(candidates[1].bundle);
    expect(east.spec.resources).to.equal(west.spec.resources);
    expect([east, west].map(({ metadata }) => metadata.annotations['weir.dev/cluster'])).to.eql(['east', 'west']);
    expect(east.metadata.annotations['weir.dev/inputs']).to.not.equal(west.metadata.annotations['weir.dev/inputs']);
  });

  it('each get what a transform made for that cluster', async () => {
    const naming = step('name', (rendering) => ({
      ...rendering,
      objects: [...rendering.objects, configMap(rendering.cluster)],
    }));
    const { heads } = await installed(await onFleet({}), naming);
    const names = heads.map((head) => manifestsOf(head, 'ConfigMap').map(({ metadata }) => metadata.name));
    expect(names).to.eql([['east'], ['west']]);
  });

  it('each get their own certificate', async () => {
    const { heads, certificates } = await installed(await onFleet({ webhooks: [validatingWebhook('app')] }));
    const keys = heads.map((head) => manifestsOf(head, 'Secret')[0].data['tls.key']);
    expect(keys).to.eql(certificates.map(({ data }) => data['tls.key']));
    expect(keys[0]).to.not.equal(keys[1]);
  });
});
