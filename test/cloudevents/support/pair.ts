import { Registry } from 'prom-client';
import {
  AgentClient,
  createTransport,
  SourceClient,
  type ReceivedSpec,
  type Transport,
} from '../../../src/cloudevents/index.js';
import { observer } from '../../../src/graph/index.js';
import { ClusterNotes, HubNotes, notes, type Note } from './notes.js';

const transportOf = async (config: object) => ('connect' in config ? (config as Transport) : createTransport(config));

/** Starts clients on real transports or their configurations, and stops them after each test. */
export function useClients() {
  let running: { stop(): Promise<void> }[] = [];
  afterEach(async () => {
    await Promise.all(running.map((client) => client.stop()));
    running = [];
  });

  const start = <Client extends { start(log): void; stop(): Promise<void> }>(client: Client) => {
    const warnings: string[] = [];
    const log = {
      debug() {},
      info() {},
      warn: (_, line) => warnings.push(line),
      error: (_, line) => warnings.push(line),
      child: () => log,
    };
    client.start(log);
    running.push(client);
    return warnings;
  };

  return {
    async source(config: object) {
      const [store, registry] = [new HubNotes(), new Registry()];
      const transport = await transportOf(config);
      const client = new SourceClient({ id: 'hub', codec: notes, store, transport, registry, pace: { retry: 400 } });
      client.statuses.subscribe((status) => store.process(status));
      return { client, store, registry, warnings: start(client) };
    },
    async agent(config: object, cluster = 'east') {
      const store = new ClusterNotes();
      const client = new AgentClient({ cluster, codec: notes, store, transport: await transportOf(config) });
      client.specs.to(observer('store', (spec: ReceivedSpec<Note>) => store.carryOut(spec)));
      return { client, store, warnings: start(client) };
    },
  };
}
