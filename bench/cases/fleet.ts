import { readState } from '../../src/slices/state.js';
import type { Broker } from '../../src/testing/broker.js';
import { eventually } from '../../src/testing/index.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { ratios, repeat, type Figure } from '../figures.js';
import {
  askForEveryStatus,
  heapOf,
  metricOf,
  remoteHead,
  seedDelivered,
  simulatedAgent,
  startHub,
  withBroker,
  type Works,
} from '../fleet-rig.js';
import type { Rig, RunningWeir } from '../rig.js';

/** Hubs that serve the base group and one other are weighed against one that serves the base group alone. */
const groups = {
  base: { slices: 1000, objects: 1, bytes: 100 },
  small: { slices: 9000, objects: 1, bytes: 100 },
  large: { slices: 1000, objects: 20, bytes: 2500 },
};
type Group = keyof typeof groups;

const patiently = { timeout: 600_000 };

async function converged(rig: Rig, broker: Broker, rounds: number): Promise<Figure[]> {
  const works: Record<Group, Works> = { base: new Map(), small: new Map(), large: new Map() };
  for (const [group, { slices, objects, bytes }] of Object.entries(groups)) {
    const heads = Array.from({ length: slices }, (_, n) =>
      remoteHead(`${group}-${n}`, 'east', objects, bytes, { group }),
    );
    await seedDelivered(rig, heads, works[group as Group]);
  }

  /** The hub is weighed once it has heard every status, so that it holds all it ever will for each slice. */
  const serve = async (group: Group): Promise<{ heap: number; resync: number }> => {
    const held = new Map([...works.base, ...works[group]]);
    const hub = await startHub(rig, broker, `--selector=group in (base,${group})`);
    const agent = await simulatedAgent(broker, 'east', held);
    await askForEveryStatus(broker, 'east');
    const heard = /^cloudevents_received_total.*subresource="status",action="resync_response"/;
    await eventually(async () => (await metricOf(hub, heard)) >= held.size && (await isIdle(hub)), patiently);
    const heap = await heapOf(hub);

    const resyncs = (part: string): Promise<number> =>
      metricOf(hub, new RegExp(`^resources_spec_resync_duration_seconds_${part}`));
    const [count, sum] = [await resyncs('count'), await resyncs('sum')];
    agent.resync();
    await eventually(async () => (await resyncs('count')) > count);
    const resync = ((await resyncs('sum')) - sum) * 1000;
    if ((await metricOf(hub, /^cloudevents_sent_total.*subresource="spec"/)) > 0)
      throw new Error('The hub sent a spec.');
    await Promise.all([agent.stop(), hub.stop()]);
    return { heap, resync };
  };

  const { small, large, resync } = await repeat(rounds, async () => {
    const [base, small, large] = [await serve('base'), await serve('small'), await serve('large')];
    const each = (heap: number, group: Group): number => (heap - base.heap) / groups[group].slices / 1024;
    return { small: each(small.heap, 'small'), large: each(large.heap, 'large'), resync: small.resync };
  });
  return [
    { what: 'A spec resync of 10,000 unchanged resources', samples: resync, unit: 'ms', atMost: 50 },
    { what: "The hub's heap for each remote slice of 0.2 KB", samples: small, unit: 'KiB', atMost: 1 },
    { what: "The hub's heap for each remote slice of 52 KB", samples: large, unit: 'KiB', atMost: 1 },
  ];
}

async function isIdle(hub: RunningWeir): Promise<boolean> {
  return (await metricOf(hub, /^(workqueue_depth|controller_runtime_active_workers)/)) === 0;
}

/** One set for each cluster, from its creation until all are ready. */
async function deliverTo(clusters: number): Promise<{ time: number; heap: number }> {
  return withBroker(async (rig, broker) => {
    const names = Array.from({ length: clusters }, (_, n) => `cluster-${n}`);
    const agents = await Promise.all(names.map((name) => simulatedAgent(broker, name)));
    const hub = await startHub(rig, broker);
    const before = await heapOf(hub);
    const create = (): Promise<void> => rig.applyAll(names.map((name) => remoteHead(name, name, 5, 100)));
    const time = await rig.timeUntil(ResourceSlice, clusters, (head) => readState(head).ready, create);
    await eventually(() => isIdle(hub), patiently);
    const heap = ((await heapOf(hub)) - before) / 2 ** 20;
    await Promise.all([hub.stop(), ...agents.map((agent) => agent.stop())]);
    return { time, heap };
  });
}

export async function measure(rounds: number): Promise<Figure[]> {
  const figures = await withBroker((rig, broker) => converged(rig, broker, rounds));
  const { few, many, light, heavy } = await repeat(rounds, async () => {
    const [hundred, thousand] = [await deliverTo(100), await deliverTo(1000)];
    return { few: hundred.time, many: thousand.time, light: hundred.heap, heavy: thousand.heap };
  });
  return [
    ...figures,
    { what: 'A set for each of 1,000 simulated agents, until all are ready', samples: many, unit: 's' },
    { what: '1,000 agents beside 100: time', samples: ratios(many, few), unit: '×', atMost: 12 },
    { what: "1,000 agents beside 100: growth of the hub's heap", samples: ratios(heavy, light), unit: '×', atMost: 12 },
  ];
}
