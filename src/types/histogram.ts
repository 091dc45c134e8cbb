import type { Metric, Registry } from 'prom-client';

type Labels = Record<string, string | undefined>;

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

type SeriesOf = (labels: Labels) => Series;

/**
 * Registers a histogram, unless the registry has it already, and returns the way to find its series. Keep a series that
 * is observed often. prom-client's own histogram checks and hashes the labels at each observation, which adds a tenth
 * to the CPU that an event costs, and so misses the goal in docs/performance.md.
 */
export function histogram(
  registry: Registry,
  { name, help, buckets }: { name: string; help: string; buckets: readonly number[] },
): SeriesOf {
  const registered = registry.getSingleMetric(name) as { seriesOf?: SeriesOf } | undefined;
  if (registered?.seriesOf) return registered.seriesOf;

  const all = new Map<string, Series>();
  const seriesOf: SeriesOf = (labels) => {
    const key = JSON.stringify(labels);
    if (!all.has(key)) all.set(key, new Series(labels, buckets));
    return all.get(key)!;
  };
  const metric = { name, help, type: 'histogram', aggregator: 'sum' };
  const get = (): object => ({ ...metric, values: [...all.values()].flatMap((series) => [...series.samples(name)]) });
  const reset = (): void => all.forEach((series) => series.reset());
  registry.registerMetric({ ...metric, get, reset, seriesOf } as unknown as Metric);
  return seriesOf;
}
