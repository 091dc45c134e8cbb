import { join } from 'node:path';
import { loadTransport } from '../../cloudevents/index.js';
import { defaultClusterNamespace } from '../../controllers/subscriptions/cluster-profiles.js';
import { wireAgent, wireControllers, type ExtensionOptions } from '../../controllers/wire.js';
import { Manager, type Logger } from '../../index.js';
import { createLogger } from '../../runtime/log.js';
import { Broker } from '../../testing/broker.js';
import { ControlPlane } from '../../testing/control-plane.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { servedKinds } from '../../types/served.js';

export interface DemoOptions extends ExtensionOptions {
  /** The clusters of a fleet. With none, operators are installed where the controller runs. */
  readonly clusters: readonly string[];
  readonly uiBindAddress: string;
  readonly metricsBindAddress?: string | undefined;
  readonly registriesConfig?: string | undefined;
  say(this: void, line: string): void;
}

/** The servers and controllers of one demo. */
export class DemoEnvironment {
  /** By the name of their kubectl context. The controller's comes first. */
  readonly planes = new Map<string, ControlPlane>();
  readonly #stops: (() => Promise<void>)[] = [];

  async start(options: DemoOptions): Promise<{ plane: ControlPlane; page: string; log: string }> {
    const { clusters, uiBindAddress, metricsBindAddress, registriesConfig, extensions, say } = options;
    const fleet = clusters.length > 0;
    say(`Starting etcd and kube-apiserver on loopback${fleet ? ' for the hub' : ''}. Your own kubeconfig is not used.`);
    const plane = await this.#plane(fleet ? 'hub' : 'demo', { crds: servedKinds, onProgress: say });
    const path = join(plane.folder, 'weir.log');
    const log = createLogger('info', path);
    const cloudeventsConfig = fleet ? await this.#fleet(options, log) : undefined;
    if (fleet)
      await plane.client.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: defaultClusterNamespace } });

    say('There is no kubelet, so no pod runs: a stand-in marks Deployments as rolled out.');
    for (const each of this.planes.values()) each.rollOutDeployments();
    say('Starting the controller.');
    const manager = new Manager({
      kubeconfig: plane.kubeconfig,
      log,
      uiBindAddress,
      metricsBindAddress,
      shutdownGrace: 2000,
    });
    await wireControllers(manager, { registriesConfig, cloudeventsConfig, extensions });
    await this.#run(manager);
    return { plane, page: manager.urls.ui!, log: path };
  }

  async stop(): Promise<void> {
    for (const stop of this.#stops.splice(0).reverse()) await stop();
  }

  async #fleet({ clusters, extensions, say }: DemoOptions, log: Logger): Promise<string> {
    say('Starting an MQTT broker.');
    const broker = await Broker.start({ onProgress: say });
    this.#stops.push(() => broker.stop());
    const config = await broker.writeConfig();
    for (const cluster of clusters) {
      say(`Starting cluster ${cluster}, with an agent that reaches the hub through the broker alone.`);
      const { kubeconfig } = await this.#plane(cluster, { crds: [ResourceSlice] });
      const manager = new Manager({ kubeconfig, log: log.child({ cluster }), shutdownGrace: 2000 });
      await wireAgent(manager, { transport: await loadTransport(config), cluster, extensions });
      await this.#run(manager);
    }
    return config;
  }

  async #plane(name: string, options: Parameters<typeof ControlPlane.start>[0]): Promise<ControlPlane> {
    const plane = await ControlPlane.start(options);
    this.#stops.push(() => plane.stop());
    this.planes.set(name, plane);
    return plane;
  }

  async #run(manager: Manager): Promise<void> {
    this.#stops.push(() => manager.stop());
    await manager.start();
  }
}
