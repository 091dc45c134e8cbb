import type { ApiRelay, RequestFilter } from '../../../../../src/testing/api-relay.js';
import { startWeir, type Started } from '../../../../support/index.js';

/** `weir run`, which is killed with SIGKILL at planned requests to the API server, and started again. */
export class DoomedHub {
  /** The kills that are still to come. */
  readonly planned = new Set<{ where: string; left: number; counts: RequestFilter }>();
  readonly kills: string[] = [];
  /** The output of each process that ended by itself. */
  readonly crashes: string[] = [];
  process: Started;
  #cut = false;
  #restarts: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly relay: ApiRelay,
    private readonly args: string[],
  ) {
    // A dying hub has more requests on their way, and a kill is exact only if those are lost.
    relay.intercept((request) => this.#cut || this.#killsAt(request), 'reset');
    this.#start();
  }

  /** Lets `count` matching requests through, and kills the hub at the next. */
  killAfter(count: number, what: string, counts: RequestFilter) {
    this.planned.add({ where: `after ${count} ${what}`, left: count, counts });
  }

  /** Resolves when the next process has been started. */
  kill(where: string, whileDown = async () => {}) {
    this.kills.push(where);
    return (this.#restarts = this.#restarts.then(async () => {
      await this.process.stop('SIGKILL');
      await whileDown();
      this.relay.reset();
      this.#start();
    }));
  }

  async stop() {
    this.planned.clear();
    await this.#restarts.catch(() => {});
    await this.process.stop('SIGKILL');
  }

  #killsAt(request) {
    const due = [...this.planned].filter((kill) => kill.counts(request) && kill.left-- === 0);
    if (due.length === 0) return false;
    this.#cut = true;
    for (const kill of due) this.planned.delete(kill);
    void this.kill(due.map(({ where }) => where).join(' and '));
    return true;
  }

  #start() {
    this.#cut = false;
    this.relay.requests.length = 0;
    this.process = startWeir(['run', '--kubeconfig', this.relay.kubeconfig, ...this.args]);
    void this.process.exited.then(({ signal, output }) => signal === 'SIGKILL' || this.crashes.push(output));
  }
}
