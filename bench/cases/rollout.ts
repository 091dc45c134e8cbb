import { eventually } from '../../src/testing/index.js';
import { ClusterProfile } from '../../src/types/cluster-profile.js';
import { Subscription } from '../../src/types/olm/index.js';
import { repeat, type Figure } from '../figures.js';
import { readyAtOnce, simulatedAgent, withBroker, type Works } from '../fleet-rig.js';
import { operators, publishCatalog, subscriptionTo, times } from '../workloads.js';

const clusters = times(Number(process.env.WEIR_BENCH_CLUSTERS ?? 100), (n) => `cluster-${n}`);
const packages = times(10, (n) => `shop${n}`);
const namespace = 'weir-system';

/** Three quarters of the goal for 1,000 clusters, which is how `deploy/controller` sizes the heap for its limit. */
const heapLimit = '--max-old-space-size=384';

const profileOf = (name: string): ClusterProfile => ({
  apiVersion: ClusterProfile.apiVersion,
  kind: ClusterProfile.kind,
  metadata: { name, namespace, labels: { env: 'production' } },
  spec: { clusterManager: { name: 'bench' } },
});

const pinnedAt = (version: string): Subscription[] =>
  packages.map((name) =>
    subscriptionTo(name, namespace, {
      'weir.dev/cluster-selector': 'env=production',
      'weir.dev/waves': '1%; 25%',
      'weir.dev/soak': '1s',
      'weir.dev/version': version,
    }),
  );

/** Installs ten operators on every cluster, and then upgrades them all in three waves. */
function installAndUpgrade(): Promise<Record<'install' | 'upgrade' | 'peak', number>> {
  return withBroker(async (rig, broker) => {
    await rig.namespace(namespace);
    await rig.applyAll(clusters.map(profileOf));
    const held = clusters.map((): Works => new Map());
    const agents = await Promise.all(
      clusters.map((name, n) => simulatedAgent(broker, name, held[n], readyAtOnce(held[n]))),
    );
    const hub = await rig.startWeir(['--cloudevents-config', await broker.writeConfig()], [heapLimit]);
    await eventually(() => hub.log.includes('Connected to the broker'));
    const bundles = [...(await operators(rig, packages, '0.1.0')), ...(await operators(rig, packages, '0.2.0'))];
    await publishCatalog(rig, namespace, bundles);

    const rollOut = (version: string): Promise<number> => {
      // `installedCSV` alone names the version as soon as the first wave has it.
      const isInstalled = ({ status }: Subscription): boolean =>
        status?.state !== 'UpgradePending' && status?.installedCSV?.endsWith(`.v${version}`) === true;
      return rig.timeUntil(Subscription, packages.length, isInstalled, () => rig.applyAll(pinnedAt(version)));
    };
    const [install, upgrade] = [await rollOut('0.1.0'), await rollOut('0.2.0')];
    const upgraded = held.flatMap((works) => [...works.values()]).filter(({ version }) => version > 1).length;
    if (upgraded !== clusters.length * packages.length) throw new Error(`The agents got only ${upgraded} upgrades.`);
    const peak = hub.peakResident();
    await Promise.all([hub.stop(), ...agents.map((agent) => agent.stop())]);
    return { install, upgrade, peak };
  });
}

export async function measure(rounds: number): Promise<Figure[]> {
  const { install, upgrade, peak } = await repeat(rounds, installAndUpgrade);
  const work = `10 Subscriptions on ${clusters.length} clusters`;
  return [
    { what: `${work}: the install`, samples: install, unit: 's' },
    { what: `${work}: an upgrade in three waves`, samples: upgrade, unit: 's' },
    {
      what: `${work}: the hub's peak resident memory`,
      samples: peak,
      unit: 'MiB',
      ...(clusters.length >= 1000 && { atMost: 512 }),
    },
  ];
}
