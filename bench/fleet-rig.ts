import { join } from 'node:path';
import mqtt from 'mqtt';
import PQueue from 'p-queue';
import { AgentClient, createTransport, manifestBundles } from '../src/cloudevents/index.js';
import type { HeldStatus, ManifestBundle, ManifestBundleStatus, ReceivedSpec } from '../src/cloudevents/index.js';
import { toMessage } from '../src/cloudevents/transports/mqtt-message.js';
import { agentConditions } from '../src/controllers/fleet/rules/envelope.js';
import { readyCondition } from '../src/controllers/fleet/rules/ready-rules.js';
import { observer } from '../src/index.js';
import { packSet } from '../src/slices/pack.js';
import { Broker } from '../src/testing/broker.js';
import { eventually } from '../src/testing/index.js';
import { ResourceSlice } from '../src/types/resource-slice.js';
import { Rig, type RunningWeir } from './rig.js';

export type Works = Map<string, HeldStatus<ManifestBundleStatus>>;

const time = '2026-01-01T00:00:00Z';

export async function withBroker<T>(work: (rig: Rig, broker: Broker) => Promise<T>): Promise<T> {
  // An agent that connects sends all its statuses at once, and Mosquitto drops what is queued past 1,000.
  const broker = await Broker.start({ settings: ['allow_anonymous true', 'max_queued_messages 0'] });
  return Rig.use((rig) => work(rig, broker), { audit: false }).finally(() => broker.stop());
}

function applied(manifests: number, observedGeneration: number): ManifestBundleStatus {
  const conditions = [
    { type: 'Applied', status: 'True', reason: 'Applied', message: '', observedGeneration, lastTransitionTime: time },
  ];
  const kind = { group: '', version: 'v1', kind: 'ConfigMap', resource: 'configmaps', namespace: '', name: '' };
  const resourceStatus = Array.from({ length: manifests }, (_, ordinal) => ({
    resourceMeta: { ordinal, ...kind },
    statusFeedback: {},
    conditions,
  }));
  return { conditions, resourceStatus };
}

/** A real client on a real connection. Unless it is given a `receive`, it says that it has applied whatever it gets. */
export async function simulatedAgent(
  broker: Broker,
  cluster: string,
  works: Works = new Map(),
  receive = ({ id, spec, ...origin }: ReceivedSpec<ManifestBundle>): void => {
    if (spec) works.set(id, { ...origin, status: applied(spec.manifests.length, origin.version) });
    else works.delete(id);
  },
) {
  const find = (id: string) => works.get(id);
  const list = () => [...works].map(([id, { version }]) => ({ id, version }));
  const store = { name: cluster, synced: true, whenSynced: Promise.resolve(), list, find, read: find };
  const agent = new AgentClient({
    cluster,
    codec: manifestBundles,
    store,
    transport: await createTransport(broker.config()),
  });
  agent.specs.to(observer('pretend', receive));
  agent.start();
  await eventually(() => agent.connected);
  return agent;
}

/** A `receive` that answers as `weir agent` does once a bundle is stored and all of its objects are ready. */
export function readyAtOnce(works: Works): (received: ReceivedSpec<ManifestBundle>) => void {
  return ({ id, spec, ...origin }) => {
    if (!spec) return void works.delete(id);
    const { conditions, resourceStatus } = applied(spec.manifests.length, origin.version);
    const withTrue = (type: string) => [...conditions!, { ...conditions![0], type }];
    const ready = resourceStatus!.map((resource) => ({ ...resource, conditions: withTrue(readyCondition) }));
    works.set(id, { ...origin, status: { conditions: withTrue(agentConditions.stored), resourceStatus: ready } });
  };
}

/** Makes a cluster's agent send every status, which it does not do by itself for a hub that is up to date. */
export async function askForEveryStatus(broker: Broker, clustername: string): Promise<void> {
  const type = `${manifestBundles.dataType}.status.resync_request`;
  const { payload, properties } = toMessage({
    id: 'all',
    source: 'hub',
    type,
    extensions: { clustername },
    data: '{}',
  });
  const client = await mqtt.connectAsync(`mqtt://${broker.config().brokerHost}`, { protocolVersion: 5 });
  await client.publishAsync(`sources/hub/clusters/${clustername}/sourceevents`, payload, { qos: 1, properties });
  await client.endAsync();
}

export function remoteHead(
  name: string,
  cluster: string,
  objects: number,
  bytes: number,
  labels?: Record<string, string>,
): ResourceSlice {
  const map = (n: number) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `${name}-${n}` },
    data: { a: 'x'.repeat(bytes) },
  });
  return packSet(
    Array.from({ length: objects }, (_, n) => map(n)),
    { name, namespace: 'default', cluster, labels },
  ).head;
}

/** Leaves slices and works as a delivery does, in three writes each, which takes a third of the time. */
export async function seedDelivered({ plane: { client } }: Rig, heads: ResourceSlice[], works: Works): Promise<void> {
  const seed = async (head: ResourceSlice): Promise<void> => {
    const cluster = head.metadata.annotations!['weir.dev/cluster'];
    const annotations = { ...head.metadata.annotations, 'weir.dev/delivery': JSON.stringify({ to: cluster }) };
    const { metadata } = await client.create({
      ...head,
      metadata: { ...head.metadata, annotations, finalizers: ['weir.dev/fleet'] },
    });
    const status = applied(head.spec!.resources!.length, 1);
    works.set(metadata.uid!, { version: 1, source: 'hub', metadata: { labels: { 'weir.dev/revision': '1' } }, status });

    const observed = { observedGeneration: 1, lastTransitionTime: time };
    const conditions = [
      { type: 'Ready', status: 'True', reason: 'Ready', message: 'Every object is ready', ...observed },
      { type: 'Syncing', status: 'False', reason: 'Idle', ...observed },
    ];
    const resources = head.spec!.resources!.map(() => ({ reconciled: true, ready: time }));
    await client.patch(
      ResourceSlice,
      metadata,
      { status: { resources, conditions, observedGeneration: 1 } },
      { subresource: 'status' },
    );
    const receipt = { cluster, hash: manifestBundles.hash(status), id: metadata.uid, revision: '1', settled: true };
    await client.patch(ResourceSlice, metadata, {
      metadata: { annotations: { 'weir.dev/receipt': JSON.stringify(receipt) } },
    });
  };
  await new PQueue({ concurrency: 16 }).addAll(heads.map((head) => () => seed(head)));
}

/** The built `weir run` as a hub, with the means to weigh its heap. */
export async function startHub(rig: Rig, broker: Broker, ...args: string[]): Promise<RunningWeir> {
  const hook = ['--expose-gc', `--import=${join(import.meta.dirname, 'clients/report-heap.js')}`];
  const hub = await rig.startWeir(
    ['--controllers=fleet', '--cloudevents-config', await broker.writeConfig(), ...args],
    hook,
  );
  await eventually(() => hub.log.includes('Connected to the broker'));
  return hub;
}

/** In bytes, after a full collection. */
export async function heapOf(hub: RunningWeir): Promise<number> {
  const from = hub.log.length;
  hub.child.kill('SIGUSR2');
  return Number((await eventually(() => /heap used (\d+)\n/.exec(hub.log.slice(from)) ?? false))[1]);
}

/** The sum of the samples whose line matches. */
export async function metricOf(hub: RunningWeir, line: RegExp): Promise<number> {
  const lines = (await (await fetch(`${hub.url('metrics')}/metrics`)).text()).split('\n');
  return lines.filter((each) => line.test(each)).reduce((sum, each) => sum + Number(each.split(' ').at(-1)), 0);
}
