import { expect } from 'chai';
import { ConfigMap, done, Finalizer, hold, requeueAfter } from '../../src/index.js';
import { Recorder } from '../../src/testing/index.js';
import { boom } from '../graph/support.js';
import { useCluster } from '../support/index.js';
import { configMap } from './support.js';

const [ours, theirs] = ['test.example/ours', 'test.example/theirs'];

describe('Finalizer', () => {
  const cluster = useCluster();
  let name;
  beforeEach(async () => {
    name = { namespace: await cluster.namespace(), name: 'a' };
    await create();
  });
  const create = () => cluster.client.create(configMap(name.namespace, 'a'));
  const stored = () => cluster.client.get(ConfigMap, name);
  const edit = (metadata) => cluster.client.patch(ConfigMap, name, { metadata });
  const deleted = async (finalizers) => (await edit({ finalizers }), cluster.client.delete(ConfigMap, name));

  function wired(options, script = []) {
    const finalizer = new Finalizer(cluster.client, ours, options);
    return { finalizer, sink: finalizer.to(new Recorder()), cleanUp: finalizer.deleting.to(new Recorder({ script })) };
  }

  it("emits the object once it carries the finalizer beside others', and writes only once", async () => {
    const { finalizer, sink } = wired();
    await finalizer.notify(await edit({ finalizers: [theirs] }));
    const object = await stored();
    expect(object.metadata.finalizers).to.deep.equal([theirs, ours]);
    await finalizer.notify(object);
    expect(sink.events[0]).to.deep.equal(object);
    expect(sink.events[1]).to.equal(object);
  });

  it('stores annotations with it, and puts the new object into a larger event', async () => {
    const { finalizer, sink } = wired({
      objectOf: ({ map }) => map,
      withObject: (event, map) => ({ ...event, map }),
      annotationsOf: ({ kinds }) => ({ kinds, old: null }),
    });
    await finalizer.notify({ kinds: 'Pod', map: await edit({ annotations: { old: 'x' } }) });
    expect(sink.events).to.deep.equal([{ kinds: 'Pod', map: await stored() }]);
    expect(sink.events[0].map.metadata).to.deep.include({ annotations: { kinds: 'Pod' }, finalizers: [ours] });
  });

  it('emits nothing for an object that has changed or gone since it was read, and asks for another run', async () => {
    const [{ finalizer, sink }, object] = [wired(), await stored()];
    await edit({ finalizers: [theirs] });
    expect(await finalizer.notify(object)).to.deep.equal(requeueAfter(250));
    expect((await stored()).metadata.finalizers).to.deep.equal([theirs]);
    await deleted(null);
    expect(await finalizer.notify(object)).to.deep.equal(requeueAfter(250));
    expect(sink.events).to.deep.equal([]);
  });

  it('stays through an error, a requeue and a hold, and goes when the clean-up is done', async () => {
    const script = [
      boom,
      requeueAfter(5),
      hold('InUse', 'Wait.'),
      async () => void (await edit({ labels: { a: 'b' } })),
    ];
    const { finalizer, sink, cleanUp } = wired(undefined, script);
    const object = await deleted([ours, theirs]);
    const seen = [];
    while (seen.length < 4)
      seen.push([(await finalizer.notify(object)).type, (await stored()).metadata.finalizers.length]);
    expect(seen.join(' ')).to.equal('error,2 requeue,2 done,2 done,1');
    expect(await finalizer.notify(await stored())).to.deep.equal(done);
    expect([sink.events.length, cleanUp.events.length]).to.deep.equal([0, 4]);
  });

  it('leaves the finalizer of a new object of the same name', async () => {
    const object = await deleted([ours]);
    await edit({ finalizers: null });
    await create();
    await deleted([ours]);
    expect(await wired().finalizer.notify(object)).to.deep.equal(done);
    expect((await stored()).metadata.finalizers).to.deep.equal([ours]);
  });

  it('cleans up when isEnding says so, and stays if that was taken back meanwhile', async () => {
    const isEnding = ({ metadata }) => metadata.labels?.retired === 'true';
    const { finalizer } = wired({ isEnding }, [async () => void (await edit({ labels: null }))]);
    await finalizer.notify(await edit({ finalizers: [ours], labels: { retired: 'true' } }));
    expect((await stored()).metadata.finalizers).to.deep.equal([ours]);
    await finalizer.notify(await edit({ labels: { retired: 'true' } }));
    expect((await stored()).metadata.finalizers).to.equal(undefined);
  });
});
