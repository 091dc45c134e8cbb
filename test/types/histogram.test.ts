import { expect } from 'chai';
import fc from 'fast-check';
import { Histogram, Registry } from 'prom-client';
import { histogram } from '../../src/types/histogram.js';

describe('histogram', () => {
  it("reads exactly as prom-client's own does", async () => {
    const metric = { name: 'wait_seconds', help: 'Waits.', buckets: [1e-8, 0.25, 1, 10] };
    const queues = ['plain', 'with "quotes"\n'];
    const values = fc.oneof(fc.constantFrom(0, ...metric.buckets), fc.double({ min: 0, max: 20, noNaN: true }));
    await fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(fc.constantFrom(0, 1), values)), async (observations) => {
        const [ours, theirs] = [new Registry(), new Registry()];
        const add = histogram(ours, metric);
        const series = queues.map((queue) => add({ queue }));
        const reference = new Histogram({ ...metric, labelNames: ['queue'], registers: [theirs] });
        for (const queue of queues) reference.zero({ queue });
        for (const [index, value] of observations) {
          series[index].observe(value);
          reference.observe({ queue: queues[index] }, value);
        }
        expect(await ours.metrics()).to.equal(await theirs.metrics());
      }),
      { seed: 1 },
    );
  });

  it('finds the same series again, also for a second user of the registry', async () => {
    const registry = new Registry();
    for (const value of [1, 2])
      histogram(registry, { name: 'wait_seconds', help: 'Waits.', buckets: [1] })({ queue: 'a' }).observe(value);
    expect(await registry.metrics()).to.contain('wait_seconds_sum{queue="a"} 3\n');
  });

  it('starts again from zero when its registry is reset', async () => {
    const registry = new Registry();
    const series = histogram(registry, { name: 'wait_seconds', help: 'Waits.', buckets: [1] })({});
    series.observe(5);
    registry.resetMetrics();
    series.observe(0.5);
    expect(await registry.metrics()).to.contain('wait_seconds_sum 0.5\nwait_seconds_count 1\n');
  });
});
