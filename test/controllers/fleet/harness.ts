import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import mqtt from 'mqtt';
import { createTransport, manifestBundles } from '../../../src/cloudevents/index.js';
import { toMessage } from '../../../src/cloudevents/transports/mqtt-message.js';
import { wireAgent } from '../../../src/controllers/agent/graph.js';
import { wireFleet } from '../../../src/controllers/fleet/graph.js';
import { wireSlices } from '../../../src/controllers/slices/graph.js';
import { kindOf, Manager } from '../../../src/index.js';
import { packSet } from '../../../src/slices/pack.js';
import { readState } from '../../../src/slices/state.js';
import { Broker } from '../../../src/testing/broker.js';
import { ControlPlane } from '../../../src/testing/control-plane.js';
import { tetheredFolder } from '../../../src/testing/tether.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { packInPairs } from './rules/sets.js';
import { object } from '../../slices/objects.js';
import { eventually, freePort, mosquitto, start, usePrograms, type Cluster } from '../../support/index.js';

export type AgentKind = 'weir' | 'ocm';

/** The program that `cmd/work` of open-cluster-management-io/ocm builds. */
export const ocmWorkProgram = process.env.WEIR_TEST_OCM_WORK;

/** Where OCM's agent records what it has applied. */
const appliedWorks = object(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'appliedmanifestworks.work.open-cluster-management.io',
  {
    spec: {
      group: 'work.open-cluster-management.io',
      scope: 'Cluster',
      names: { kind: 'AppliedManifestWork', plural: 'appliedmanifestworks' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          subresources: { status: {} },
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  },
);

export const quickPace = { retry: 600, probe: 3000, silence: 4000, settle: 600 };

let sharedSpoke: Promise<ControlPlane> | undefined;
let tests = 0;

after(async function stopSpoke() {
  await sharedSpoke?.then((plane) => plane.stop());
});

/** Gives each test a broker's ear, a cluster name, and a namespace of the same name on the hub and on a second API server. */
export function useFleet(hub: Cluster, agentKind: AgentKind = 'weir') {
  usePrograms(mosquitto);
  let lines: string[];
  let ear: mqtt.MqttClient;
  let running: { stop(): Promise<unknown> }[];
  const here = (manifest) => ({ ...manifest, metadata: { namespace: t.namespace, ...manifest.metadata } });
  const logger = (who: string) => {
    const record = (...line) =>
      lines.push(`${who} ${JSON.stringify(line, (_, value) => (value instanceof Error ? value.message : value))}`);
    const log = { debug: () => {}, info: record, warn: record, error: record, child: () => log };
    return log;
  };

  const t = {
    namespace: '',
    cluster: '',
    broker: undefined as Broker,
    spoke: undefined as ControlPlane,
    /** What has passed the broker, as `{ kind, cluster, id, version, data }`. */
    wire: [],
    logged: () => lines,
    own: <T extends { stop(): Promise<unknown> }>(thing: T) => (running.push(thing), thing),

    async startHub({ manager: managerOptions = {}, ...options } = {}) {
      const manager = t.own(
        new Manager({ kubeconfig: hub.kubeconfig, log: logger('hub'), shutdownGrace: 3000, ...managerOptions }),
      );
      const slices = wireSlices(manager, { namespace: t.namespace, ...options });
      const transport = await createTransport(t.broker.config());
      const contact = wireFleet(manager, { namespace: t.namespace, slices, transport, pace: quickPace, ...options });
      await manager.start();
      return Object.assign(manager, { cache: slices.slices.cache, contact });
    },

    async startAgent(cluster = t.cluster, plane = t.spoke, given?): Promise<{ stop(): Promise<unknown> }> {
      if (agentKind === 'ocm') return t.startOcmAgent(cluster, plane);
      const manager = t.own(new Manager({ kubeconfig: plane.kubeconfig, log: logger(cluster), shutdownGrace: 3000 }));
      const transport = given ?? (await createTransport(t.broker.config()));
      wireAgent(manager, { transport, cluster, namespace: `agent-${cluster}`, feedbackInterval: 200 });
      await manager.start();
      return manager;
    },

    async startOcmAgent(cluster: string, plane: ControlPlane, driver = 'mqtt', config: object = t.broker.config()) {
      await plane.installCrds([appliedWorks]);
      const folder = await tetheredFolder(join(tmpdir(), 'weir-ocm-'));
      const flags = {
        kubeconfig: plane.kubeconfig,
        // It listens on every interface unless it is told otherwise.
        listen: `127.0.0.1:${await freePort()}`,
        namespace: 'default',
        'disable-leader-election': true,
        'spoke-cluster-name': cluster,
        'agent-id': cluster,
        'workload-source-driver': driver,
        'workload-source-config': await t.broker.writeConfig(config),
        'cloudevents-client-id': `${cluster}-work-agent`,
        'cloudevents-client-codecs': 'manifestbundle',
        'status-sync-interval': '500ms',
        'kube-api-qps': 500,
      };
      const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
      const agent = start(ocmWorkProgram!, ['agent', ...args], { env: { TMPDIR: folder.path } });
      const stop = async () => {
        lines.push(agent.output.slice(-1500));
        await agent.stop('SIGKILL');
        await folder.remove();
      };
      await agent.waitFor(/subscribed to (mqtt|grpc)/i);
      return t.own({ stop });
    },

    slice: (name) =>
      object(ResourceSlice.apiVersion, ResourceSlice.kind, name, { metadata: { namespace: t.namespace } }),
    head: (name) => hub.client.get(ResourceSlice, t.slice(name).metadata),
    slices: () => hub.client.list(ResourceSlice, { namespace: t.namespace }),
    annotate: (name, annotations) =>
      hub.client.patch(ResourceSlice, t.slice(name).metadata, { metadata: { annotations } }),
    async put(name, objects, { split = false, ...more } = {}) {
      const options = { name, namespace: t.namespace, cluster: t.cluster, ...more };
      const set = split ? packInPairs(objects, options) : packSet(objects, options);
      for (const slice of [set.head, ...set.parts]) await hub.client.apply(slice);
      return set;
    },
    remove: (name) => hub.client.delete(ResourceSlice, t.slice(name).metadata),
    settled: (name, reason) =>
      eventually(async () => {
        const head = await t.head(name);
        const state = readState(head);
        expect(state.reason, state.message).to.equal(reason);
        return { head, ...state };
      }),
    /** Ready, and with every receipt written. */
    async ready(name) {
      await t.settled(name, 'Ready');
      await eventually(async () => {
        const { metadata } = await t.head(name);
        expect(JSON.parse(metadata.annotations['weir.dev/receipt']).revision).to.match(
          new RegExp(`^${metadata.generation}\\b`),
        );
      });
      return t.settled(name, 'Ready');
    },
    gone: (name) => eventually(async () => expect(await t.head(name)).to.equal(undefined)),

    /** As if the hub had lost its slices: they go with no word to any cluster. Stop the hub first. */
    async wipeHub() {
      for (const { metadata } of await t.slices()) {
        await hub.client.patch(ResourceSlice, metadata, { metadata: { finalizers: null } });
        await hub.client.delete(ResourceSlice, metadata);
      }
    },

    remote: (manifest, plane = t.spoke) => plane.client.get(kindOf(manifest), here(manifest).metadata),
    /** The ConfigMaps of the test's namespace, by name. */
    async configMaps(plane = t.spoke) {
      const all = await plane.client.list(kindOf({ apiVersion: 'v1', kind: 'ConfigMap' }), { namespace: t.namespace });
      return Object.fromEntries(all.map(({ metadata, data }) => [metadata.name, { uid: metadata.uid, data }]));
    },
    publish: (topic: string, { payload, properties }) => ear.publishAsync(topic, payload, { qos: 1, properties }),
    /** Speaks as the test's cluster. */
    sendStatus({ metadata: { uid, generation } }, status, sequence: bigint) {
      const about = {
        clustername: t.cluster,
        resourceid: uid,
        resourceversion: `${generation}`,
        sequenceid: `${sequence}`,
      };
      const extensions = { ...about, metadata: JSON.stringify({ labels: { 'weir.dev/revision': `${generation}` } }) };
      const type = `${manifestBundles.dataType}.status.update_request`;
      const message = toMessage({ id: '1', source: 'by-hand', type, extensions, data: JSON.stringify(status) });
      return t.publish(`sources/hub/clusters/${t.cluster}/agentevents`, message);
    },
    specs: () => t.wire.filter(({ kind }) => kind.startsWith('spec.') && kind !== 'spec.resync_request'),
    /** Waits until the hub has made a few more rounds. */
    async rounds(count = 2) {
      const asked = () => t.wire.filter(({ kind }) => kind === 'status.resync_request').length;
      const before = asked();
      await eventually(() => asked() >= before + count);
    },
  };

  before(async function startSpokeAndBroker() {
    this.timeout(20 * 60_000);
    t.spoke = await (sharedSpoke ??= ControlPlane.start({ crds: [ResourceSlice] }));
    t.broker = await Broker.start();
  });
  after(() => t.broker?.stop());

  beforeEach(async () => {
    [lines, running, t.wire] = [[], [], []];
    t.namespace = t.cluster = `fleet-${++tests}`;
    for (const { client } of [hub, t.spoke]) await client.create(object('v1', 'Namespace', t.namespace));
    ear = await mqtt.connectAsync(`mqtt://127.0.0.1:${t.broker.port}`, { protocolVersion: 5, reconnectPeriod: 100 });
    ear.on('error', () => {});
    ear.on('message', (_, payload, { properties }) => {
      const {
        'ce-type': type = '',
        'ce-clustername': cluster,
        'ce-resourceid': id,
        'ce-resourceversion': version,
      } = properties?.userProperties ?? {};
      const kind = String(type).split('.').slice(-2).join('.');
      t.wire.push({
        at: Date.now(),
        kind,
        cluster,
        id,
        version: Number(version),
        get data() {
          return JSON.parse(payload.toString());
        },
      });
    });
    await ear.subscribeAsync('#');
    t.own({ stop: () => ear.endAsync(true) });
  });

  afterEach(async function () {
    this.timeout(120_000);
    for (const thing of running.reverse()) await thing.stop();
    if (this.currentTest?.state !== 'failed' && !process.env.WEIR_TEST_VERBOSE) return;
    console.log(
      [
        ...lines.slice(-15),
        ...t.wire.slice(-60).map(({ at, kind, id, version }) => `${at % 100_000} ${kind} ${id}@${version}`),
      ].join('\n'),
    );
  });

  return t;
}

export type Fleet = ReturnType<typeof useFleet>;
