import type { Metric, Registry } from 'prom-client';
import type { Labels } from './metrics.js';

/** One series of a histogram. */
class Series {
  /** One for each bound, and one for what is past them all. */
  readonly #counts: number[];
  #sum = 0;

  constructor(
    private readonly labels: Labels,
    private readonly bounds: readonly number[],
  ) {
    this.#counts = [...bounds, Infinity].map(() => 0);
  }

  observe(value: number): void {
    let bucket = 0;
    while (bucket < this.bounds.length && value > this.bounds[bucket]!) bucket++;
    this.#counts[bucket]!++;
    this.#sum += value;
  }

  reset(): void {
    this.#counts.fill(0);
    this.#sum = 0;
  }

  *samples(name: string): Iterable<{ metricName: string; labels: Labels; value: number }> {
    const { labels, bounds } = this;
    let value = 0;
    for (const [bucket, count] of this.#counts.entries()) {
      value += count;
      yield { metricName: `${name}_bucket`, labels: { le: String(bounds[bucket] ?? '+Inf'), ...labels }, value };
    }
    yield { metricName: `${name}_sum`, labels, value: this.#sum };
    yield { metricName: `${name}_count`, labels, value };
  }
}

/**
 * Registers a histogram for what is observed at every run, and returns the way to add a series to it. prom-client's own
 * checks and hashes the labels at each observation, which is a tenth of all that an event costs.
 */
export function histogram(
  registry: Registry,
  { name, help, buckets }: { name: string; help: string; buckets: readonly number[] },
): (labels: Labels) => Series {
  const all = new Map<string, Series>();
  const metric = { name, help, type: 'histogram', aggregator: 'sum' };
  const get = (): object => ({ ...metric, values: [...all.values()].flatMap((series) => [...series.samples(name)]) });
  registry.registerMetric({
    ...metric,
    get,
    reset: () => all.forEach((series) => series.reset()),
  } as unknown as Metric);
  return (labels) => {
    const series = new Series(labels, buckets);
    all.set(JSON.stringify(labels), series);
    return series;
  };
}
