import type { Observer, TypedObserver } from '../graph/observer.js';
import type { Client } from '../kube/client.js';
import type { EventRecorder } from '../kube/events.js';
import { eventObserver, type KubeEvent } from './event.js';
import { statusObserver, type StatusUpdate } from './status.js';
import type { Write } from './write.js';
import { writeObservers } from './write-observers.js';

/** The observers through which a graph changes a cluster. Those for writes each take their own verb from a stream. */
export interface KubeObservers extends Readonly<Record<Write['verb'], TypedObserver<Write>>> {
  readonly status: Observer<readonly StatusUpdate[]>;
  readonly event: Observer<KubeEvent>;
}

export function kubeObservers(client: Client, events: EventRecorder): KubeObservers {
  return { ...writeObservers(client), status: statusObserver(client), event: eventObserver(events) };
}
