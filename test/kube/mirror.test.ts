import { expect } from 'chai';
import fc from 'fast-check';
import { WritableCache } from '../../src/kube/cache.js';
import { Mirror } from '../../src/kube/mirror.js';
import { seeded } from '../graph/support.js';

const versionOf = (object) => Number(object.metadata.resourceVersion);

describe('Mirror', () => {
  it('drops a write of its own that the watch has passed without reporting it', () => {
    const cache = new WritableCache('test', () => {});
    const mirror = new Mirror(cache);
    const object = { metadata: { name: 'a', uid: 'u', resourceVersion: '5' } };
    mirror.replace([], '1');
    mirror.wrote(object.metadata, object);
    mirror.bookmark('4');
    expect(cache.size).to.equal(1);
    mirror.bookmark('5');
    expect(cache.size).to.equal(0);
  });

  it('reports an object of its own making that was deleted while it had no watch', () => {
    const mirror = new Mirror(new WritableCache('test', () => {}));
    const object = { metadata: { name: 'a', uid: 'u', resourceVersion: '5' } };
    mirror.replace([], '1');
    mirror.wrote(object.metadata, object);
    expect(mirror.replace([], '4'), 'a list from before the write').to.eql([]);
    mirror.listing();
    expect(mirror.replace([], '6')).to.eql([
      { type: 'added', object },
      { type: 'deleted', object, stale: true },
    ]);
  });

  it('under any order of writes, replies, events and lists: never reads behind its own write, and ends equal to the server', () => {
    const action = fc.record({
      type: fc.constantFrom('write', 'write', 'delete', 'reply', 'reply', 'event', 'event', 'list', 'listed'),
      name: fc.constantFrom('a', 'b'),
      own: fc.boolean(),
    });
    const property = fc.property(fc.array(action, { maxLength: 60, size: 'max' }), (actions) => {
      const cache = new WritableCache('test', () => {});
      const mirror = new Mirror(cache);
      const [server, history, replies, confirmed, told] = [new Map(), [], [], new Map(), new Map()];
      let [watched, list] = [0, undefined];
      const tell = (changes) => {
        for (const { type, object, old } of changes) {
          const before = told.get(object.metadata.name);
          expect(type === 'added' ? undefined : (old ?? before), 'each change follows from the last').to.equal(before);
          if (type === 'deleted') told.delete(object.metadata.name);
          else told.set(object.metadata.name, object);
        }
      };
      const change = ({ name, own }, deleted) => {
        if (deleted && !server.has(name)) return;
        const resourceVersion = String(history.length + 1);
        const object = { metadata: { name, resourceVersion, uid: server.get(name)?.metadata.uid ?? resourceVersion } };
        history.push({ object, deleted });
        if (deleted) server.delete(name);
        else server.set(name, object);
        if (own) replies.push({ object, deleted });
      };
      const steps = {
        write: (each) => change(each, false),
        delete: (each) => change(each, true),
        reply() {
          const { object, deleted } = replies.shift() ?? {};
          if (!object) return;
          const wasShown = cache.objects.get(object.metadata.name)?.metadata.uid === object.metadata.uid;
          if (deleted) mirror.deleted({ ...object.metadata, resourceVersion: undefined });
          else mirror.wrote(object.metadata, object);
          if (!deleted || wasShown) confirmed.set(object.metadata.name, versionOf(object));
        },
        event() {
          const { object, deleted } = list ? {} : (history[watched] ?? {});
          if (object) tell(mirror.observe((watched++, object.metadata.name), object, deleted));
        },
        list() {
          if (!list) list = (mirror.listing(), { objects: [...server.values()], at: history.length });
        },
        listed() {
          if (list) tell(mirror.replace(list.objects, String((watched = list.at))));
          list = undefined;
        },
      };
      for (const each of [{ type: 'list' }, { type: 'listed' }, ...actions, { type: 'listed' }]) {
        steps[each.type](each);
        for (const [name, object] of cache.objects) expect(versionOf(object)).to.be.at.least(confirmed.get(name) ?? 0);
      }
      while (watched < history.length) steps.event();
      while (replies.length > 0) steps.reply();
      expect([cache.objects, told, new Map(mirror.reported())]).to.deep.equal([server, server, server]);
    });
    fc.assert(property, { ...seeded, numRuns: 2000 });
  });
});
