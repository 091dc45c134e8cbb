import { once } from 'node:events';
import { Context } from '../graph/context.js';
import { failed } from '../graph/outcome.js';
import { Vertex, type Shutdown } from '../graph/vertex.js';
import { messageOf } from '../types/errors.js';

export interface TaskOptions {
  /** Runs on a standby too. By default a task runs only while this process leads. */
  everyReplica?: boolean;
}

/** What a task needs of its manager. */
interface TaskHost {
  /** Resolves when the caches that the program was wired with have synced. */
  synced(): Promise<unknown>;
  fail(error: Error): void;
}

/** Work that no event causes, such as a server or a periodic sweep. Its signal aborts as soon as the graph stops. */
export class Task extends Vertex<never> {
  readonly role = 'task';
  readonly #stop = new AbortController();
  #running: Promise<void> | undefined;

  constructor(
    name: string,
    private readonly work: (context: Context) => unknown,
    private readonly options: TaskOptions,
    private readonly manager: TaskHost,
  ) {
    super(name);
  }

  looseEnd(): undefined {}

  override start(cleared: Promise<void>): void {
    const allowed = Promise.all([this.manager.synced(), this.options.everyReplica || cleared]);
    this.#running = Promise.race([allowed, once(this.#stop.signal, 'abort')]).then(() => this.#run());
  }

  override windDown(shutdown: Shutdown): void {
    super.windDown(shutdown);
    this.#stop.abort();
  }

  protected async finish(): Promise<void> {
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stop;
    if (signal.aborted) return;
    const context = new Context({ log: this.log.child({ task: this.id }) });
    signal.addEventListener('abort', () => context.abort(signal.reason));
    try {
      await this.work(context);
    } catch (cause) {
      // To throw when told to stop is how most calls obey a signal.
      if (signal.aborted) return;
      this.blame(failed(cause), context);
      this.manager.fail(new Error(`The task ${this.id} has failed: ${messageOf(cause)}`, { cause }));
    }
  }
}
