import type { Registry } from 'prom-client';
import type { SchedulerLike } from 'rxjs';
import type { Graph } from '../graph/graph.js';
import type { Logger } from '../graph/logger.js';
import { isOn, listen, routes, type Listening } from './http.js';
import { probeReply } from './probes.js';
import type { PageHost } from './ui/state.js';
import type { Webhooks } from './webhooks/registry.js';

/** Where Kubebuilder's manifests, and OLM, mount a certificate. */
export const defaultCertDir = '/tmp/k8s-webhook-server/serving-certs';
export const webhookPort = 9443;

/** Each is `HOST:PORT`, `:PORT` for every interface, or a bare port for loopback. All are off by default, and with `0`. */
export interface Addresses {
  /** Serves `/metrics`. */
  metricsBindAddress?: string | undefined;
  /** Serves `/healthz` and `/readyz`. */
  healthProbeBindAddress?: string | undefined;
  /** Serves the live page. */
  uiBindAddress?: string | undefined;
  /** Serves the webhooks, if there are any. */
  webhookBindAddress?: string | undefined;
  /** Holds their `tls.crt` and `tls.key`, which are read again when they change. Default: where OLM mounts them. */
  webhookCertDir?: string | undefined;
}

/** What the servers show of a manager. */
interface Served extends PageHost {
  readonly registry: Registry;
  readonly graph: Graph;
  readonly log: Logger;
  readonly scheduler: SchedulerLike;
  readonly webhooks: Webhooks;
  stuck(): string[];
  waitingFor(): string[];
}

/** A manager's HTTP servers. */
export class Endpoints {
  readonly urls: Partial<Record<'metrics' | 'probes' | 'ui' | 'webhooks', string>> = {};
  readonly #servers: Listening[] = [];

  constructor(
    private readonly manager: Served,
    private readonly addresses: Addresses,
  ) {}

  async open(): Promise<void> {
    const { manager } = this;
    const { registry } = manager;
    const { metricsBindAddress, healthProbeBindAddress, uiBindAddress } = this.addresses;
    const metrics = routes({
      '/metrics': async () => ({ type: registry.contentType, body: await registry.metrics() }),
    });
    const probes = routes({
      '/healthz': () => probeReply(manager.stuck()),
      '/readyz': () => probeReply(manager.waitingFor()),
    });
    // First, since a process that serves them is ready from when its probes answer.
    await this.#openWebhooks();
    if (isOn(metricsBindAddress)) this.#keep('metrics', await listen(metricsBindAddress, metrics));
    if (isOn(healthProbeBindAddress)) this.#keep('probes', await listen(healthProbeBindAddress, probes));
    if (!isOn(uiBindAddress)) return;
    const { serveUi } = await import('./ui/server.js');
    this.#keep('ui', await serveUi(manager.graph, uiBindAddress, manager));
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  async #openWebhooks(): Promise<void> {
    const { manager } = this;
    const { webhookBindAddress, webhookCertDir = defaultCertDir } = this.addresses;
    if (manager.webhooks.isEmpty) return;
    if (!isOn(webhookBindAddress)) return manager.log.warn('The webhooks are not served, since they have no address');
    const { serveWebhooks } = await import('./webhooks/server.js');
    this.#keep('webhooks', await serveWebhooks(manager, webhookBindAddress, webhookCertDir));
  }

  #keep(name: keyof Endpoints['urls'], server: Listening): void {
    this.#servers.push(server);
    this.urls[name] = server.url;
    this.manager.log.info({ url: server.url }, `Serving ${name}`);
  }
}
