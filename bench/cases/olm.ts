import { setTimeout as sleep } from 'node:timers/promises';
import { CustomResourceDefinition, type KubeObject } from '../../src/index.js';
import { findCondition } from '../../src/types/conditions.js';
import { CatalogSource, ClusterServiceVersion } from '../../src/types/olm/index.js';
import { olmFolder, prepareForOlm, startOlm } from '../../test/olm/real/programs.js';
import { serveCatalog } from '../../test/olm/real/registry.js';
import { dataPath, hasData } from '../../test/support/data.js';
import { ratios, repeat, type Figure } from '../figures.js';
import { realBundles, type RealBundle } from '../real-bundles.js';
import { Rig } from '../rig.js';
import { cpuOf, memoryOf } from '../usage.js';
import { objectsIn } from '../workloads.js';

type Costs = Record<'time' | 'requests' | 'cpu' | 'memory' | 'idleMemory' | 'idleRequests', number>;

const figures: { cost: keyof Costs; what: string; unit?: string; besideOlm?: number; atMost?: number }[] = [
  { cost: 'time', what: 'until every CSV has succeeded', unit: 's', besideOlm: 0.1 },
  { cost: 'requests', what: 'requests' },
  { cost: 'cpu', what: 'CPU', unit: 's', besideOlm: 0.33 },
  { cost: 'memory', what: 'anonymous memory at that moment', unit: 'MiB', besideOlm: 0.8 },
  { cost: 'idleMemory', what: 'anonymous memory after the idle time', unit: 'MiB', besideOlm: 0.8 },
  { cost: 'idleRequests', what: 'requests in 30 idle seconds, the Lease aside', atMost: 3 },
];

/** OLM goes on writing for a while after the last CSV has succeeded. */
const settlingTime = 30_000;

const olmObject = (version: string, kind: string, namespace: string, name: string, spec: object): KubeObject =>
  ({ apiVersion: `operators.coreos.com/${version}`, kind, metadata: { namespace, name }, spec }) as KubeObject;

/** Installs each bundle in a namespace of its own, by whichever controller runs in the processes `pids`. */
async function install(rig: Rig, pids: number[], bundles: RealBundle[], address: string): Promise<Costs> {
  const total = (of: (pid: number) => number): number => pids.reduce((sum, pid) => sum + of(pid), 0);
  const anonymous = (): number => total((pid) => memoryOf(pid, 'RssAnon'));
  const requests = async (): Promise<number> =>
    (await rig.requests()).filter(({ objectRef }) => objectRef?.resource !== 'leases').length;

  rig.plane.rollOutDeployments();
  const subscriptions: KubeObject[] = [];
  for (const [index, bundle] of bundles.entries()) {
    const namespace = await rig.namespace(`team-${index}`);
    const targets = bundle.ownNamespace ? { targetNamespaces: [namespace] } : {};
    // No controller manager runs here, and OLM waits for this account if a bundle names it.
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name: 'default' } };
    await rig.applyAll([account, olmObject('v1', 'OperatorGroup', namespace, 'group', targets)]);
    const spec = { name: bundle.package, source: 'catalog', sourceNamespace: 'olm' };
    subscriptions.push(olmObject('v1alpha1', 'Subscription', namespace, 'operator', spec));
  }
  await rig.timeUntil(
    CatalogSource,
    1,
    ({ status }) => status?.connectionState?.lastObservedState === 'READY',
    () => rig.applyAll([olmObject('v1alpha1', 'CatalogSource', 'olm', 'catalog', { sourceType: 'grpc', address })]),
  );
  await sleep(5000);

  await requests();
  const cpuBefore = total(cpuOf);
  const time = await rig.timeUntil(
    ClusterServiceVersion,
    bundles.length,
    ({ status }) => status?.phase === 'Succeeded' && status.reason !== 'Copied',
    () => rig.applyAll(subscriptions),
  );
  const installs = { time, cpu: total(cpuOf) - cpuBefore, memory: anonymous(), requests: await requests() };
  await sleep(settlingTime);
  await requests();
  await sleep(30_000);
  return { ...installs, idleRequests: await requests(), idleMemory: anonymous() };
}

async function withWeir(rig: Rig, bundles: RealBundle[], address: string): Promise<Costs> {
  await rig.namespace('olm');
  const { child } = await rig.startWeir();
  return install(rig, [child.pid!], bundles, address);
}

async function withOlm(rig: Rig, bundles: RealBundle[], address: string): Promise<Costs> {
  await prepareForOlm(rig.plane);
  const programs = await startOlm(rig.kubeconfig);
  const pids = programs.map(({ pid }) => pid);
  return install(rig, pids, bundles, address).finally(() => programs.forEach(({ signal }) => signal('SIGKILL')));
}

/** The limit for any installer: the seconds to apply what `weir render` gives, in no order, until the CRDs are established. */
async function withPlainApplies(rig: Rig, bundles: RealBundle[]): Promise<number> {
  const objects: KubeObject[] = [];
  for (const [index, { folder, ownNamespace }] of bundles.entries()) {
    const namespace = await rig.namespace(`team-${index}`);
    const targets = ownNamespace ? ['--target-namespace', namespace] : [];
    objects.push(...objectsIn(await rig.weir('render', folder, '--namespace', namespace, ...targets)));
  }
  const crds = objects.filter((object) => CustomResourceDefinition.matches(object));
  const isEstablished = ({ metadata, status }: CustomResourceDefinition): boolean =>
    crds.some((crd) => crd.metadata.name === metadata.name) &&
    findCondition(status?.conditions, 'Established')?.status === 'True';
  return rig.timeUntil(CustomResourceDefinition, crds.length, isEstablished, () => rig.applyAll(objects));
}

export async function measure(rounds: number): Promise<Figure[]> {
  if (!hasData) {
    console.error('The case olm runs when WEIR_TEST_DATA is set.');
    return [];
  }
  const bundles = await realBundles(process.env.WEIR_BENCH_BUNDLES ?? dataPath('olm/bundles'), 20);
  console.error(`Installing ${bundles.map((bundle) => bundle.package).join(', ')}.`);
  const { address, stop } = await serveCatalog(bundles.map(({ folder }) => folder));
  const peer: Costs[] = [];
  const weir = await repeat(rounds, async () => {
    if (olmFolder) peer.push(await Rig.use((rig) => withOlm(rig, bundles, address), { crds: [dataPath('olm/crds')] }));
    const plain = await Rig.use((rig) => withPlainApplies(rig, bundles));
    return { plain, ...(await Rig.use((rig) => withWeir(rig, bundles, address))) };
  }).finally(stop);

  const limit = {
    what: `${bundles.length} real operators, plain applies of their objects`,
    samples: weir.plain,
    unit: 's',
  };
  const compared = figures.flatMap(({ cost, what, unit, besideOlm, atMost }) => {
    const title = `${bundles.length} real operators, ${what}`;
    const olm = peer.map((costs) => costs[cost]);
    const ratio = { what: `${title}: beside OLM`, samples: ratios(weir[cost], olm), unit: '×', atMost: besideOlm };
    return [
      { what: `${title}: Weir`, samples: weir[cost], unit, atMost },
      ...(olmFolder ? [{ what: `${title}: OLM`, samples: olm, unit }] : []),
      ...(olmFolder && besideOlm ? [ratio] : []),
    ];
  });
  return [...compared, limit];
}
