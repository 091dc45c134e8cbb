import { expect } from 'chai';
import { catalogEvents } from '../../../src/controllers/catalogs/catalog-events.js';
import { GatherLoad } from '../../../src/controllers/catalogs/gather-load.js';
import { CatalogLoader } from '../../../src/controllers/catalogs/loader.js';
import { reportCatalog } from '../../../src/controllers/catalogs/report-catalog.js';
import { CatalogStore } from '../../../src/olm/catalog/store.js';
import { cacheOf } from '../../../src/testing/index.js';
import { packageYaml } from '../../olm/catalog/support/fixtures.js';
import { run } from '../fleet/slices.js';

describe("The catalog graph's vertices", () => {
  const metadata = { namespace: 'olm', name: 'c', uid: 'u', generation: 1 };
  const source = { metadata, spec: { sourceType: 'configmap', configMap: 'm' } };
  const inState = (lastObservedState, more = {}) => ({
    ...source,
    status: { connectionState: { lastObservedState }, ...more },
  });

  it('load a catalog, report it, and keep its content when its ConfigMap goes', async () => {
    const store = new CatalogStore();
    let configMap = { metadata: { name: 'm' }, data: { 'c.yaml': packageYaml('a') } };
    const loader = new CatalogLoader(store, () => ({ registries: {}, configMap: async () => configMap }));
    const status = async () => {
      await loader.notify(source);
      const { event: load } = await run(new GatherLoad(cacheOf([source]), store), 'olm/c');
      const [update] = (
        await run(
          reportCatalog(() => 1000),
          load,
        )
      ).event;
      return update.status(source);
    };
    expect((await status()).connectionState).to.include({
      lastObservedState: 'READY',
      lastConnect: '1970-01-01T00:00:01Z',
    });
    expect(loader.readersOf({ namespace: 'olm', name: 'm' })).to.eql(['olm/c']);
    configMap = undefined;
    expect((await status()).message).to.contain('it does not exist. The last good content is still being served');
  });

  it('gather nothing for a CatalogSource that has gone', async () => {
    expect((await run(new GatherLoad(cacheOf(), new CatalogStore()), 'olm/c')).events).to.eql([]);
  });

  it('emit an Event only when the stored status starts or stops failing', async () => {
    const failing = inState('TRANSIENT_FAILURE', { reason: 'ConfigMapError', message: 'Gone.' });
    const events = async (old, object) => {
      const { events } = await run(catalogEvents(), { type: old ? 'updated' : 'added', old, object });
      return events.map(({ type, reason }) => `${type} ${reason}`);
    };
    expect(await events(inState('CONNECTING'), failing)).to.eql(['Warning ConfigMapError']);
    expect(await events(failing, inState('READY'))).to.eql(['Normal CatalogRecovered']);
    for (const [old, object] of [
      [undefined, failing],
      [failing, failing],
      [failing, source],
      [source, inState('READY')],
    ])
      expect(await events(old, object)).to.eql([]);
  });
});
