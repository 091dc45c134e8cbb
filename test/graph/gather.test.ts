import { expect } from 'chai';
import { done, Gather, Graph, requeueAfter, RetryQueue, stale } from '../../src/index.js';
import { Recorder, TestSource, VirtualTime } from '../../src/testing/index.js';
import { boom, slowStore } from './support.js';

function gathering(read, { caches, consistent } = {}) {
  const gather = Object.assign(new (class extends Gather {})('gather', caches), { read, consistent });
  return { gather, sink: gather.to(new Recorder()) };
}

describe('Gather', () => {
  it('emits what it reads, and ends as done when that is undefined', async () => {
    const { gather, sink } = gathering(async (key) => ({ a: 0, b: { key } })[key]);
    for (const key of ['a', 'b', 'c']) expect(await gather.notify(key)).to.deep.equal(done);
    expect(sink.events).to.deep.equal([0, { key: 'b' }]);
  });

  it('emits nothing, and asks for another run, when a read finds a cache behind', async () => {
    const { gather, sink } = gathering(() => stale);
    expect(await gather.notify('a')).to.deep.equal(requeueAfter(250));
    expect(sink.events).to.deep.equal([]);
  });

  it("does not read while an informer is behind this process's writes", async () => {
    const [answers, reads] = [[true, false, true, true], []];
    const informer = { caughtUp: async () => answers.shift() };
    const { gather } = gathering((key) => reads.push(key), { consistent: () => [informer, informer] });
    expect([await gather.notify('first'), await gather.notify('second')]).to.deep.equal([requeueAfter(250), done]);
    expect(reads).to.deep.equal(['second']);
  });

  it('fails the event when a read throws', async () => {
    const { gather } = gathering(() => Promise.reject(boom));
    expect(await gather.notify('a')).to.deep.equal({ type: 'error', error: boom, vertex: 'gather' });
  });

  it('keeps its queue from running until its caches have synced', async () => {
    const [time, graph, store] = [new VirtualTime(), new Graph(), slowStore({ a: 1 })];
    const { gather, sink } = gathering((key) => store.get(key), { caches: [store] });
    const keys = graph.add(new TestSource());
    keys.to(new RetryQueue('keys', { scheduler: time })).to(gather);
    graph.start();
    await Promise.all([keys.push('a'), time.advance(1000)]);
    expect(sink.events).to.deep.equal([]);
    store.sync();
    await time.advance();
    expect(sink.events).to.deep.equal([1]);
  });
});
