import { serveCatalog } from './catalog.js';
import { cluster } from './cluster.js';
import { loadWeir } from './images.js';

const namespaces = ['weir-system', 'olm', 'operators', 'shop'];
const installedKinds = 'crd,clusterrole,clusterrolebinding,validatingwebhookconfiguration';
let isOurs = false;

before('start a cluster with a registry', async function () {
  this.timeout(30 * 60_000);
  await cluster.start();
  await assertEmpty();
  isOurs = true;
  await loadWeir();
  await serveCatalog();
});

after('stop the cluster', async function () {
  this.timeout(5 * 60_000);
  try {
    if (isOurs) await cluster.kubectl('delete namespace e2e --ignore-not-found');
  } finally {
    await cluster.stop();
  }
});

// A signal that kills npm outright never reaches this process, whose end is what stops the node.
const parent = process.ppid;
setInterval(() => process.ppid !== parent && process.exit(1), 1000).unref();

/** The suite deletes CRDs, roles and namespaces, so it keeps off any cluster that somebody may be using. */
async function assertEmpty() {
  const names = async (line) => (await cluster.kubectl(`get ${line} -o name`)).split('\n').filter(Boolean);
  const nodes = await names('nodes');
  const inUse = [
    ...(await names('namespaces')).filter((name) => !/\/(default|kube-.*|local-path-storage)$/.test(name)),
    ...(await names('crd,pods')),
    ...(await names(`${installedKinds} --selector weir.dev/set`)),
    ...(nodes.length === 1 ? [] : [`${nodes.length} nodes`]),
  ];
  if (inUse.length > 0)
    throw new Error(`The suite needs an empty cluster of one node, and this has ${inUse.slice(0, 5).join(', ')}.`);
}

/** A suite whose tests go on from one another. It starts from a cluster with no Weir, and leaves one. */
export function describeInPods(title: string, body: () => void) {
  describe(title, function () {
    this.timeout(10 * 60_000);
    body();

    afterEach('show the pods after a failure', async function () {
      if (this.currentTest.state !== 'failed') return;
      console.log(await cluster.kubectl('get pods --all-namespaces'));
      console.log(
        await cluster.kubectl('-n weir-system logs --selector app.kubernetes.io/name=weir --prefix --tail=30'),
      );
    });

    after('empty the cluster', async () => {
      await cluster.kubectl('delete -k deploy/crds --ignore-not-found');
      await cluster.kubectl(`delete ${installedKinds} --selector weir.dev/set`);
      await cluster.kubectl(`delete namespace ${namespaces.join(' ')} --ignore-not-found`);
      await cluster.kubectl('delete -k deploy/controller --ignore-not-found');
    });
  });
}
