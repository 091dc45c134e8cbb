import { expect } from 'chai';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printYaml, readDocuments } from '../../src/formats/documents.js';
import { ConfigMap, Deployment } from '../../src/index.js';
import { CatalogSource, Subscription } from '../../src/types/olm/index.js';
import { inlinedObject } from '../olm/catalog/support/fixtures.js';
import { useFronts, useRegistry } from '../olm/catalog/support/registry.js';
import { catalogFile, chain, configMap } from '../olm/support/bundles.js';
import { tenant, useController } from '../olm/support/weir.js';
import { eventually, temporaryFolder, useCluster } from '../support/index.js';

describe('a controller whose mirrors change', () => {
  const cluster = useCluster('weir');
  const registry = useRegistry();
  const front = useFronts(registry);
  const options = { registriesConfig: '' };
  const mirrorTo = (place) => writeFileSync(options.registriesConfig, `mirrors: {registry.example: ["${place}"]}`);
  before(() => {
    options.registriesConfig = join(temporaryFolder(), 'registries.yaml');
    mirrorTo(`${registry.host}/empty`);
  });
  const weir = useController(cluster, options);

  /** A catalog that names each bundle's image, and inlines what `inlinedOf` picks. */
  function catalogOf(bundles, inlinedOf) {
    return bundles.map((each) => ({
      ...each,
      image: `registry.example/${each.entry.name}`,
      properties: [...each.properties, ...inlinedOf(each).map(inlinedObject)],
    }));
  }
  const push = ({ entry, csv, objects }) =>
    registry.push.image(`full/${entry.name}`, [{ 'manifests/all.yaml': printYaml([csv, ...objects]) }]);

  it('leaves a throttling mirror for the new one, and takes whole bundles from there', async () => {
    const bundles = chain('bare', ['1.0.0', '2.0.0'], () => ({ objects: [configMap('shipped')] }));
    const documents = (count) => {
      const file = catalogFile(catalogOf(bundles.slice(0, count), ({ csv }) => [csv]));
      return printYaml(readDocuments(readFileSync(file), 'catalog').map(({ value }) => value));
    };
    const publish = (count) => registry.push.image('full/catalog', [{ 'configs/c.yaml': documents(count) }]);
    const throttling = await front((request, response) => response.writeHead(429, { 'retry-after': '3600' }).end());
    const user = await tenant(cluster);
    const { apiVersion, kind } = CatalogSource;
    const updateStrategy = { registryPoll: { interval: '1s' } };
    const spec = { sourceType: 'grpc', image: 'registry.example/catalog', updateStrategy };
    await Promise.all([publish(1), push(bundles[0])]);
    await cluster.client.create({ apiVersion, kind, metadata: { name: 'catalog', namespace: user.namespace }, spec });
    await user.subscribe('bare');

    mirrorTo(throttling.host);
    await eventually(async () => expect((await user.get(CatalogSource, 'catalog')).status.message).to.contain('429'));
    mirrorTo(`${registry.host}/full`);
    await user.installed('bare', 'bare.v1.0.0');
    expect(throttling.requests).to.have.length(1);
    const { uid } = (await user.get(ConfigMap, 'shipped')).metadata;

    await publish(2);
    await user.raised('bare', 'BundleUnpackFailed', /What the catalog inlines lacks ConfigMap shipped/);
    await push(bundles[1]);
    await user.patch(CatalogSource, 'catalog', { spec: { image: 'registry.example/catalog:latest' } });
    await user.installed('bare', 'bare.v2.0.0');
    expect((await user.get(ConfigMap, 'shipped')).metadata.uid).to.equal(uid);
  });

  it('installs and upgrades what a catalog inlines whole, with no image to pull', async () => {
    const bundles = chain('whole', ['1.0.0', '2.0.0'], () => ({ crd: ['v1'], objects: [configMap('shipped')] }));
    const items = catalogOf(bundles, ({ csv, objects }) => [csv, ...objects]);
    const user = await tenant(cluster, items.slice(0, 1));
    await user.subscribe('whole');
    await user.installed('whole', 'whole.v1.0.0');

    await user.publish(items);
    await user.installed('whole', 'whole.v2.0.0');
    expect(await user.names(ConfigMap)).to.include('shipped');
    expect(await user.names(Deployment)).to.deep.equal(['whole']);
  });

  it('leaves an operator as it was installed when its image turns up with other content', async () => {
    const [first] = chain('settled', ['1.0.0'], () => ({ objects: [configMap('inlined')] }));
    const user = await tenant(
      cluster,
      catalogOf([first], ({ csv, objects }) => [csv, ...objects]),
    );
    await user.subscribe('settled');
    await user.installed('settled', 'settled.v1.0.0');

    await push({ ...first, objects: [configMap('pulled')] });
    await weir.restart(async () => void mirrorTo(`${registry.host}/full`));
    await user.patch(Subscription, 'settled', { spec: { config: { nodeSelector: { rendered: 'again' } } } });
    await eventually(async () => (await user.get(Deployment, 'settled')).spec.template.spec.nodeSelector);
    expect(await user.names(ConfigMap))
      .to.include('inlined')
      .and.not.include('pulled');
  });
});
