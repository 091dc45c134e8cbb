import { expect } from 'chai';
import { ConfigMap, Gather, kind, Manager, observer, RetryQueue, Secret, toKey } from '../../../src/index.js';
import { PageState } from '../../../src/runtime/ui/state.js';
import { RecordingClient, VirtualTime } from '../../../src/testing/index.js';
import { configMap } from '../support.js';

describe("the page's state for a graph that is wired by hand", () => {
  const [map, secret] = [
    configMap('ns', 'a'),
    { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'ns', name: 'other' } },
  ];
  let time, client, manager, state;
  beforeEach(() => {
    time = new VirtualTime();
    client = new RecordingClient([map, secret]);
    manager = new Manager({ client, scheduler: time, log: 'silent' });
    state = new PageState(manager.graph, {});
  });
  afterEach(() => manager.stop().then(() => state.close()));
  const rows = () => state.read({}).objects.rows.map(({ id, health }) => `${id} ${health}`);

  it("has a row for each key, and none for a gathered cache's objects or for a key whose object was deleted", async () => {
    const [maps, secrets] = [manager.informer(ConfigMap), manager.informer(Secret)];
    class Both extends Gather<string, string> {
      read = (key) => key;
    }
    maps
      .to(new RetryQueue('maps', { scheduler: time }), toKey())
      .to(new Both('gather', [secrets.cache, maps.cache]))
      .to(observer('check', (key) => void (maps.cache.get(key) && JSON.parse(''))));
    await manager.start();
    await time.advance();
    expect(rows()).to.eql(['maps/ns/a Failed']);
    client.remove(map);
    await time.advance();
    expect([rows(), state.read({ object: 'maps/ns/a' }).picked.type]).to.eql([[], 'gone']);
  });

  it('does not say that an object is not found while a cache has yet to sync', () => {
    manager.informer(kind({ group: 'example.com', version: 'v1', kind: 'Widget' }));
    expect(state.read({ object: 'Widget/ns/a' }).picked.type).to.equal('not known yet');
  });
});
