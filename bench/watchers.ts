import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { KubeObject } from '../src/index.js';
import { times } from './workloads.js';

/** ConfigMaps of about 1.1 KB as the server sends them, managed fields included. */
export function typicalMaps(namespace: string, count: number, revision = 0): KubeObject[] {
  return times(count, (n) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      namespace,
      name: `settings-${n}`,
      labels: { 'app.kubernetes.io/name': 'shop', 'app.kubernetes.io/instance': `shop-${n}`, tier: 'web' },
      annotations: { 'example.weir.dev/revision': `${revision}` },
    },
    data: Object.fromEntries(times(4, (key) => [`key-${key}`, `${n}-${key}-`.padEnd(100, 'x')])),
  }));
}

export type ClientName = 'weir' | 'makeInformer' | 'bare';

/** A client that has filled its cache, in a process of its own. */
export class Watcher {
  private constructor(
    private readonly child: ChildProcess,
    readonly synced: { size: number; seconds: number; heap: number },
  ) {}

  static async start(client: ClientName, kubeconfig: string, namespace: string): Promise<Watcher> {
    const execArgv = ['--expose-gc'];
    const child = fork(join(import.meta.dirname, 'clients/watcher.js'), [client, kubeconfig, namespace], { execArgv });
    return new Watcher(child, (await once(child, 'message'))[0]);
  }

  /** Starts counting. The result gives the microseconds of CPU for each of the next so many events. */
  async count(events: number): Promise<() => Promise<number>> {
    this.child.send(events);
    await once(this.child, 'message');
    const report = once(this.child, 'message', { signal: AbortSignal.timeout(300_000) });
    return async () => (await report)[0].microseconds;
  }

  async stop(): Promise<void> {
    this.child.disconnect();
    await once(this.child, 'exit');
  }
}
