/** Work that has begun and not yet ended. */
export class InFlight<Work> {
  readonly #all = new Set<Work>();
  readonly #waiting: (() => void)[] = [];

  get all(): ReadonlySet<Work> {
    return this.#all;
  }

  begin(work: Work): void {
    this.#all.add(work);
  }

  end(work: Work): void {
    this.#all.delete(work);
    if (this.#all.size > 0 || this.#waiting.length === 0) return;
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  /** Resolves when none is left. */
  none(): Promise<void> {
    return new Promise((resolve) => (this.#all.size === 0 ? resolve() : void this.#waiting.push(resolve)));
  }
}
