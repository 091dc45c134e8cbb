import { expect } from 'chai';
import { Subject } from 'rxjs';
import { AppliedObjects } from '../../../src/controllers/slices/applied-objects.js';
import { recordAnnotations } from '../../../src/slices/names.js';
import { VirtualTime } from '../../../src/testing/index.js';

describe('AppliedObjects on a standby', () => {
  const head = { metadata: { namespace: 'shop', name: 'a', annotations: { [recordAnnotations.kinds]: 'v1/Secret' } } };
  let time, heads, slices, watched, discover;

  beforeEach(() => {
    [time, heads, watched] = [new VirtualTime(), new Map([['shop/a', head]]), new Set()];
    slices = Object.assign(new Subject(), { cache: heads });
    const manager = {
      leading: false,
      scheduler: time,
      client: { discover: () => new Promise((resolve) => (discover = () => resolve({ namespaced: true }))) },
      informer({ kind }) {
        watched.add(kind);
        return { kind, cache: { synced: true, index() {} } };
      },
      release: ({ kind }) => watched.delete(kind),
    };
    new AppliedObjects(manager, slices, () => {});
    slices.next({ type: 'added', object: head });
  });

  function deleteHead() {
    heads.clear();
    slices.next({ type: 'deleted', object: head });
  }

  it('watches the kinds that a head records, until it is deleted', async () => {
    discover();
    await time.advance(0);
    expect([...watched]).to.deep.equal(['Secret']);
    deleteHead();
    expect([...watched]).to.deep.equal([]);
  });

  it('keeps no watch for a head that was deleted while its kinds were being discovered', async () => {
    deleteHead();
    discover();
    await time.advance(0);
    expect([...watched]).to.deep.equal([]);
  });
});
