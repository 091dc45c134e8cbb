import { Observable, type Subscriber } from 'rxjs';
import type { CloudEvent } from '../../../src/cloudevents/event.js';
import type { Endpoint, Transport, TransportSignal } from '../../../src/cloudevents/transport.js';
import type { VirtualTime } from '../../../src/testing/virtual-time.js';

export interface Sent {
  from: Endpoint['role'];
  /** The end of its type, such as `spec.update_request`. */
  kind: string;
  id: string | undefined;
  version: number;
  data: Record<string, unknown[]>;
  event: CloudEvent;
}

/** A broker on virtual time. As with a clean MQTT session, what is on its way to a connection ends with it. */
export class Network implements Transport {
  readonly log: Sent[] = [];
  /** The delay of each copy of an event that is to arrive. */
  fate: (sent: Sent) => number[] = () => [1];
  down = false;
  readonly #peers = new Map<Subscriber<TransportSignal>, Endpoint>();

  constructor(private readonly time: VirtualTime) {}

  connect(endpoint: Endpoint) {
    return new Observable<TransportSignal>((peer) => {
      if (this.down) return peer.error(new Error('The broker is down'));
      this.#peers.set(peer, endpoint);
      peer.next({ type: 'connected', send: async (event) => this.send(endpoint.role, event) });
      return () => this.#peers.delete(peer);
    });
  }

  send(from: Endpoint['role'], event: CloudEvent) {
    const { resourceid: id, resourceversion, clustername } = event.extensions;
    const kind = event.type.split('.').slice(-2).join('.');
    const sent = {
      from,
      kind,
      id,
      version: Number(resourceversion),
      event,
      get data() {
        return JSON.parse(event.data!);
      },
    };
    this.log.push(sent);
    for (const [peer, endpoint] of this.#peers) {
      if (endpoint.role === from || (endpoint.role === 'agent' && clustername && endpoint.cluster !== clustername))
        continue;
      for (const delay of this.fate(sent)) this.time.schedule(() => peer.next({ type: 'received', event }), delay);
    }
  }

  cut(role?: Endpoint['role']) {
    for (const [peer, endpoint] of this.#peers) if (!role || endpoint.role === role) peer.error(new Error('Cut off'));
  }

  /** Empties the log, and returns what one side had sent, as `kind id@version`. */
  take(from: Endpoint['role'] = 'source') {
    const sent = this.log.splice(0).filter((sent) => sent.from === from);
    return sent.map(({ kind, id, version }) => (id ? `${kind} ${id}@${version}` : kind));
  }
}
