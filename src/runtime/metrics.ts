import { Counter, Gauge, type Registry } from 'prom-client';
import type { Subscription } from 'rxjs';
import type { Graph } from '../graph/graph.js';
import type { Vertex } from '../graph/vertex.js';
import type { Client } from '../kube/client.js';
import type { LeaderElection } from '../kube/lease.js';
import { histogram } from '../types/histogram.js';

export type Sample = readonly [labels: Record<string, string>, value: number];

/** Registers a metric that is read off the graph at each scrape, and so costs nothing per event. */
export function scraped(
  registry: Registry,
  metric: { name: string; help: string; labelNames: readonly string[] },
  samples: () => Iterable<Sample>,
): void {
  const Metric = metric.name.endsWith('_total') ? Counter : Gauge;
  new Metric({
    ...metric,
    registers: [registry],
    collect(this: Counter | Gauge) {
      this.reset();
      for (const [labels, value] of samples()) this.inc(labels, value);
    },
  });
}

/** Events, errors and time for each vertex. */
export function measureVertices(registry: Registry, graph: Graph): void {
  const each = (name: string, help: string, read: (vertex: Vertex) => number): void =>
    scraped(registry, { name, help, labelNames: ['vertex', 'role'] }, () =>
      graph.vertices().map((vertex) => [{ vertex: vertex.id, role: vertex.role }, read(vertex)]),
    );
  each('weir_vertex_events_received_total', 'Events that entered a vertex.', (v) => v.counters.received);
  each('weir_vertex_events_emitted_total', 'Events that left a vertex.', (v) => v.counters.emitted);
  each('weir_vertex_errors_total', 'Failures that began at a vertex.', (v) => v.counters.errors);
  each('weir_vertex_seconds_total', 'Time from receiving events to acknowledging them.', (v) => v.counters.seconds);

  const help = 'What a vertex holds now: cached objects, waiting keys, errors in a status fold.';
  scraped(registry, { name: 'weir_vertex_state', help, labelNames: ['vertex', 'role', 'state'] }, () =>
    graph
      .vertices()
      .flatMap((vertex) =>
        Object.entries(vertex.gauges()).map(([state, value]): Sample => [
          { vertex: vertex.id, role: vertex.role, state },
          value,
        ]),
      ),
  );
}

export function measureClient(registry: Registry, client: Client): Subscription {
  const registers = [registry];
  const total = new Counter({
    name: 'rest_client_requests_total',
    help: 'Requests to the API server.',
    labelNames: ['code', 'method', 'host'],
    registers,
  });
  const duration = histogram(registry, {
    name: 'rest_client_request_duration_seconds',
    help: 'How long requests to the API server took.',
    buckets: [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60],
  });
  return client.requests.subscribe(({ code, method, host, seconds }) => {
    total.inc({ code: code ?? '<error>', method, host });
    duration({ verb: method, host }).observe(seconds);
  });
}

export function measureElection(registry: Registry, election: LeaderElection): void {
  const metric = { name: 'leader_election_master_status', help: '1 while this process leads.', labelNames: ['name'] };
  scraped(registry, metric, () => [[{ name: election.name }, Number(election.leading)]]);
}
