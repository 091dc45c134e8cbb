import { Registry } from 'prom-client';
import {
  AgentClient,
  SourceClient,
  type Contact,
  type ReceivedSpec,
  type ReceivedStatus,
} from '../../../src/cloudevents/index.js';
import type { SourceOptions } from '../../../src/cloudevents/source/client.js';
import { observer } from '../../../src/graph/index.js';
import { VirtualTime } from '../../../src/testing/virtual-time.js';
import { Network } from './network.js';
import { ClusterNotes, HubNotes, notes, type Note, type Seen } from './notes.js';

/** A source, agents and a broker on virtual time. */
export class Rig {
  readonly time = new VirtualTime();
  readonly network = new Network(this.time);
  readonly registry = new Registry();
  readonly hub = new HubNotes();
  readonly statuses: ReceivedStatus<Seen>[] = [];
  readonly contacts: Contact[] = [];
  source!: SourceClient<Note, Seen>;
  #sequence = 1000;

  async startSource(options: Partial<SourceOptions<Note, Seen>> = {}) {
    const { time: scheduler, network: transport, registry, hub: store } = this;
    this.source = new SourceClient({ id: 'hub', codec: notes, store, transport, scheduler, registry, ...options });
    this.source.statuses.to(
      observer('process', (status: ReceivedStatus<Seen>) => {
        this.statuses.push(status);
        store.process(status);
      }),
    );
    this.source.contact.subscribe((contact) => this.contacts.push(contact));
    this.source.start();
    await this.time.advance(5);
  }

  /** `clockOffset` is how far the agent's clock is from everyone else's. */
  async startAgent(store = new ClusterNotes(), cluster = 'east', clockOffset = 2e12) {
    const scheduler = { now: () => this.time.now() + clockOffset, schedule: this.time.schedule };
    const agent = new AgentClient({
      cluster,
      codec: notes,
      store,
      transport: this.network,
      scheduler,
      registry: this.registry,
    });
    agent.specs.to(observer('store', (spec: ReceivedSpec<Note>) => store.carryOut(spec)));
    agent.start();
    await this.time.advance(5);
    return { agent, store };
  }

  /** Plays the other side by hand. */
  async say(
    from: 'source' | 'agent',
    kind: string,
    extensions: Record<string, string | undefined>,
    data?: unknown,
    time?: number,
  ) {
    const all = { clustername: 'east', ...extensions };
    this.network.send(from, {
      id: 'by-hand',
      source: from === 'source' ? 'hub' : 'east-agent',
      type: `${notes.dataType}.${kind}`,
      time: time === undefined ? undefined : new Date(time).toISOString(),
      extensions: JSON.parse(JSON.stringify(all)),
      data: typeof data === 'string' ? data : JSON.stringify(data),
    });
    await this.time.advance(5);
  }

  status(
    id: string,
    version: number,
    status: Seen,
    extensions: Record<string, string | undefined> = {},
    action = 'update_request',
  ) {
    const about = {
      resourceid: id,
      resourceversion: String(version),
      sequenceid: String(++this.#sequence),
      originalsource: 'hub',
    };
    return this.say('agent', `status.${action}`, { ...about, ...extensions }, status);
  }

  holds(versions: Record<string, number>) {
    const resourceVersions = Object.entries(versions).map(([resourceID, resourceVersion]) => ({
      resourceID,
      resourceVersion,
    }));
    return this.say('agent', 'spec.resync_request', {}, { resourceVersions });
  }

  async dropped() {
    const values = (await this.registry.getSingleMetric('cloudevents_dropped_total')?.get())?.values ?? [];
    return Object.fromEntries(values.map(({ labels, value }) => [labels.reason, value]));
  }
}

/** For tests of a source, whose rig is new each time. */
export function shorthands(rig: () => Rig) {
  const specs = () =>
    rig()
      .network.take()
      .filter((line) => line.startsWith('spec'));
  const lastResync = () =>
    rig().network.log.findLast(({ kind }) => kind === 'status.resync_request')!.data.statusHashes;
  const processed = (id: string, text = id) => {
    rig().hub.put('east', id, text);
    rig().hub.on('east').get(id)!.statusHash = notes.hash({ seen: text });
  };
  const publish = async (change: { cluster: string; id: string; again?: boolean }) => {
    rig().source.publish(change);
    await rig().time.advance(5);
  };

  return { specs, lastResync, processed, publish };
}
