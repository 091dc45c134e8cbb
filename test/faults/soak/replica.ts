import type { ControlPlane } from '../../../src/testing/control-plane.js';
import type { Broker } from '../../../src/testing/broker.js';
import { eventually, fromSource, start, type Started } from '../../support/index.js';
import { TcpRelay } from '../../support/tcp-relay.js';

export interface Footprint {
  /** Bytes in use after a full collection. */
  heap: number;
  /** What keeps the event loop alive, counted by type. */
  handles: Record<string, number>;
  uptime: number;
}

/** Compiled code and V8's feedback grow as more paths are taken. */
const heapAllowance = 4 * 2 ** 20;

export function growth(began: Footprint, now: Footprint): string[] {
  const handles = Object.entries(now.handles).flatMap(([type, count]) => {
    const before = began.handles[type] ?? 0;
    return count > before ? [`${type} handles have grown from ${before} to ${count}`] : [];
  });
  return [
    ...(now.heap > began.heap + heapAllowance ? [`the heap has grown from ${began.heap} to ${now.heap} bytes`] : []),
    ...handles,
  ];
}

/** A `weir` process behind relays of its own. It is started again whenever it ends, as a pod's container is. */
export class Replica {
  process: Started;
  /** Ends that nothing accounts for. */
  readonly crashes: string[] = [];
  #earlier = '';
  #wanted = true;
  #signalled = false;

  private constructor(
    readonly name: string,
    private readonly args: string[],
    readonly toApi: TcpRelay,
    readonly toBroker: TcpRelay,
  ) {
    this.#start();
  }

  static async start(name: string, args: string[], plane: ControlPlane, broker: Broker) {
    const [toApi, toBroker] = await Promise.all([TcpRelay.start(plane.port), TcpRelay.start(broker.port)]);
    const config = await broker.writeConfig({
      ...broker.config(),
      brokerHost: `127.0.0.1:${toBroker.port}`,
      keepAlive: 10,
      dialTimeout: '10s',
    });
    const flags = [`--kubeconfig=${plane.writeKubeconfig({ port: toApi.port })}`, `--cloudevents-config=${config}`];
    return new Replica(name, [...args, ...flags], toApi, toBroker);
  }

  get leads() {
    return this.process.output.includes('Leading, with the Lease') && !this.process.output.includes('Lost the Lease');
  }

  get log() {
    return this.#earlier + this.process.stderr;
  }

  /** Resolves when this process has ended, and the next has been started. */
  async end(signal: 'SIGKILL' | 'SIGTERM') {
    this.#signalled = true;
    await this.process.stop(signal);
  }

  async footprint(): Promise<Footprint> {
    const { process } = this;
    await process.waitFor(/"Started"/);
    const from = process.stdout.length;
    process.signal('SIGUSR2');
    return JSON.parse(await eventually(() => /^footprint (.*)\n/m.exec(process.stdout.slice(from))?.[1] ?? false));
  }

  async stop() {
    this.#wanted = false;
    await this.end('SIGKILL');
    for (const relay of [this.toApi, this.toBroker]) relay.close();
  }

  #start() {
    const preload = ['--expose-gc', `--import=${new URL('footprint.js', import.meta.url)}`];
    this.#signalled = false;
    this.process = start(process.execPath, [...preload, ...fromSource('src/cli/main.ts'), ...this.args]);
    void this.process.exited.then(({ code, signal, stderr }) => {
      if (!this.#signalled && !stderr.includes('Lost the Lease'))
        this.crashes.push(`${this.name} ended with ${signal ?? code}: ${stderr.slice(-2000)}`);
      if (!this.#wanted) return;
      this.#earlier += stderr;
      this.#start();
    });
  }
}
