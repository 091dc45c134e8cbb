/** Lets users act in the gaps that the storm makes between one leader and the next. */
export class Outages {
  #waiting: (() => Promise<unknown>)[] | undefined;

  /** Acts during the next outage, or at once if no more are to come. */
  during<T>(action: () => Promise<T>): Promise<T> {
    const waiting = this.#waiting;
    if (!waiting) return action();
    return new Promise((resolve, reject) => waiting.push(() => action().then(resolve, reject)));
  }

  /** Call it when the leader has gone, and before another can lead. */
  async use() {
    await Promise.all((this.#waiting?.splice(0) ?? []).map((act) => act()));
  }

  /** Makes actions wait while `faults` runs. Those that still wait then get `oneMore` outage. */
  async offer(faults: () => Promise<void>, oneMore: () => Promise<void>) {
    const waiting = (this.#waiting = []);
    try {
      await faults();
      if (waiting.length > 0) await oneMore();
    } finally {
      this.#waiting = undefined;
      for (const act of waiting) void act();
    }
  }
}
