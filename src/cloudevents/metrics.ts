import { Counter, Registry } from 'prom-client';
import { histogram } from '../types/histogram.js';
import type { BadEvent, CloudEvent, EventType } from './event.js';
import type { Endpoint } from './transport.js';

const actions = new Set(['create_request', 'update_request', 'delete_request', 'resync_request', 'resync_response']);
const buckets = [0.001, 0.01, 0.1, 0.2, 0.5, 1, 2, 10, 30];

/** The metrics of OCM's Go clients, under their names and labels, and a count of dropped events. */
export class ClientMetrics {
  readonly #sources = new Set<string>();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly registry = new Registry(),
  ) {}

  sent({ extensions }: CloudEvent, type: EventType): void {
    const peer =
      this.endpoint.role === 'source'
        ? { consumer: extensions.clustername }
        : { original_source: extensions.originalsource || 'none' };
    this.#count('cloudevents_sent_total', 'Events sent.', { source: this.endpoint.id, ...peer, ...typeLabels(type) });
  }

  received({ source, extensions }: CloudEvent, type: EventType): void {
    const peer = this.endpoint.role === 'source' && { consumer: extensions.clustername };
    const labels = { source: this.#bounded(source), ...peer, ...typeLabels(type) };
    this.#count('cloudevents_received_total', 'Events received.', labels);
  }

  dropped(reason: BadEvent['reason']): void {
    this.#count('cloudevents_dropped_total', 'Events that were refused.', { client_id: this.endpoint.id, reason });
  }

  reconnected(): void {
    this.#count('cloudevents_client_reconnected_total', 'Connections after the first.', {
      client_id: this.endpoint.id,
    });
  }

  resynced({ source, extensions }: CloudEvent, { subresource, dataType }: EventType, seconds: number): void {
    const name = `resources_${subresource}_resync_duration_seconds`;
    const labels = { source: this.#bounded(source), consumer: extensions.clustername, type: dataType };
    histogram(this.registry, { name, help: 'Time to answer a resync request.', buckets })(labels).observe(seconds);
  }

  /** A peer chooses its own `source`, and must not be able to make series without end. */
  #bounded(source: string): string {
    if (this.#sources.size < 10_000 && source.length <= 128) this.#sources.add(source);
    return this.#sources.has(source) ? source : 'other';
  }

  /** Clients may share a registry, even a source and an agent, whose labels differ. */
  #count(name: string, help: string, labels: Record<string, string | undefined>): void {
    const labelNames = [...new Set([...Object.keys(labels), 'consumer', 'original_source'])];
    const counter =
      this.registry.getSingleMetric(name) ?? new Counter({ name, help, labelNames, registers: [this.registry] });
    (counter as Counter).inc(labels);
  }
}

function typeLabels({ dataType, subresource, action }: EventType): Record<string, string> {
  return { type: dataType, subresource, action: actions.has(action) ? action : 'other' };
}
