import {
  CacheLookup,
  Graph,
  observer,
  RetryQueue,
  Source,
  StatusFold,
  step,
  TerminalError,
} from '../../../src/graph/index.js';

class Changes extends Source<string> {
  push(key, event = 'updated') {
    return this.announce(key, { event, key });
  }

  protected async finish() {}
}

/** A small graph with no cluster. What an order's `spec.fault` says goes wrong in its runs. */
export function shop() {
  const objects = new Map();
  const get = (key) => objects.get(key);
  const store = { name: 'Order', synced: true, whenSynced: Promise.resolve(), get, peek: get };
  const graph = new Graph();
  const changes = graph.add(new Changes('Order'));
  const queue = changes.to(new RetryQueue('orders', { backoff: { first: 600_000, max: 600_000 } }));
  const lookup = queue.to(new CacheLookup(store));
  lookup.missing.to(observer('refund', () => {}));
  lookup.to(
    observer('charge', ({ spec }) => {
      if (spec.fault === 'error') throw new Error(spec.message);
      if (spec.fault === 'terminal') throw new TerminalError(spec.message);
      return spec.until;
    }),
  );
  lookup
    .to(
      step('check stock', ({ spec }, { run }) => {
        const pair = { key: run.key, revision: 1, stage: 'reserve', object: 'Item lamp' };
        return spec.fault === 'status' ? { ...pair, type: 'error', message: spec.message } : { ...pair, type: 'clear' };
      }),
    )
    .to(new StatusFold('order status'))
    .to(observer('write status', () => {}));

  const order = (key, spec = {}, status?) => {
    const event = objects.has(key) ? 'updated' : 'added';
    objects.set(key, { spec, status });
    return changes.push(key, event);
  };
  const cancel = (key) => (objects.delete(key), changes.push(key, 'deleted'));
  return { graph, changes, queue, lookup, order, cancel };
}
