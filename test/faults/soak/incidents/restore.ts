import { expect } from 'chai';
import { chain, configMap, conversionWebhook, crdOf } from '../../../olm/support/bundles.js';
import type { Incident, Scene } from '../scene.js';
import { subscribe } from './support.js';

const pkg = 'restored';
const crd = crdOf(pkg);
const bundles = chain(pkg, ['1.0.0', '2.0.0'], (version) => ({
  modes: ['AllNamespaces'],
  crd: ['v1', 'v2'],
  webhooks: [conversionWebhook(pkg)],
  objects: [configMap(`only-in-${version}`)],
}));

/** What a backup tool keeps of an object. */
function backedUp({ metadata: { namespace, name, labels, annotations }, status, ...fields }) {
  if (fields.kind === 'Service') fields.spec = { ...fields.spec, clusterIP: undefined, clusterIPs: undefined };
  return { ...fields, metadata: { namespace, name, labels, annotations } };
}

async function backUp({ hub, namespace }: Scene, kinds: string[]) {
  const listed = (await Promise.all(kinds.map(hub.list))).flat();
  const own = listed.filter(({ metadata }) => metadata.namespace === namespace && !metadata.name.startsWith('catalog'));
  return Promise.all(own.map(async (each) => backedUp(await hub.get(each))));
}

/**
 * An operator that began at an old `startingCSV` is lost, and comes back from a backup: first what runs, and then its
 * records in any order. It keeps its version, its certificate and its conversion webhook all the way.
 */
export const restore: Incident = {
  clusters: ['hub'],
  async play(scene) {
    const { hub, dice } = scene;
    const operator = await subscribe(scene, bundles, { startingCSV: `${pkg}.v1.0.0` });
    await operator.installed('2.0.0');
    await scene.gone(scene.here(configMap('only-in-1.0.0')));
    await scene.gone(scene.here({ kind: 'ClusterServiceVersion', metadata: { name: `${pkg}.v1.0.0` } }));
    const running = [
      backedUp(await hub.get(crd)),
      ...(await backUp(scene, ['Secret', 'Service', 'ServiceAccount', 'ConfigMap', 'Deployment'])),
    ];
    const records = await backUp(scene, ['ResourceSlice', 'ClusterServiceVersion', 'Subscription']);
    const [secret, deployment] = ['Secret', 'Deployment'].map((kind) => running.find((each) => each.kind === kind));
    async function removeAll() {
      await operator.uninstall();
      await scene.gone(secret);
      await hub.delete(crd);
      await scene.gone(crd);
    }
    await removeAll();
    await scene.awaitFaults();

    async function isUnharmed() {
      expect((await hub.get(crd)).spec.conversion.strategy, 'the conversion').to.equal('Webhook');
      expect((await hub.get(secret))?.data, 'the certificate').to.deep.equal(secret.data);
      expect((await hub.get(deployment))?.spec.template.spec.containers[0].image, 'the image').to.match(/:2\.0\.0$/);
    }
    scene.protect(...running);
    for (const object of dice.shuffled(running)) await hub.create(object);
    for (const record of dice.shuffled(records)) {
      await scene.linger(isUnharmed);
      scene.note(`restores the ${record.kind}`);
      await hub.create(record);
    }
    await operator.installed('2.0.0');
    await isUnharmed();

    await removeAll();
    await operator.withdrawCatalog();
  },
};
