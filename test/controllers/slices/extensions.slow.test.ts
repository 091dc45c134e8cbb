import { expect } from 'chai';
import { hold, step, Subject } from '../../../src/index.js';
import { configMap, deployment } from '../../slices/objects.js';
import { eventually, useCluster } from '../../support/index.js';
import { useSlices } from './harness.js';

describe('A set with gates and transforms', () => {
  const cluster = useCluster('weir');
  let transform, gate;
  class Gate extends Subject {
    handle(change, context) {
      return gate?.(change) ?? this.emit(change, context);
    }
  }
  beforeEach(() => (transform = gate = undefined));
  const t = useSlices(cluster, {
    wire(_, slices) {
      slices.transform(step('my transform', (set) => ({ ...set, objects: transform?.(set.objects) ?? set.objects })));
      slices.gate(new Gate('my gate'));
    },
  });
  const put = async (name, ...objects) => (await t.put(name, objects), t.ready(name));

  it('hands an object that a transform added to another set that has it too', async () => {
    transform = (objects) => [...objects, configMap('added')];
    await put('a', configMap('a'));
    await put('b', configMap('b'));
    const { uid } = (await t.get(configMap('added'))).metadata;
    await t.deleteSet('a');
    await t.quiet();
    expect((await t.get(configMap('added'))).metadata.uid).to.equal(uid);
  });

  it('prunes an object that a transform takes out of two sets, and does not pass it back and forth', async () => {
    await put('a', configMap('a'), configMap('shared'));
    await put('b', configMap('b'), configMap('shared'));
    await t.restart(() => (transform = (objects) => objects.filter(({ metadata }) => metadata.name !== 'shared')));
    await eventually(async () => expect(await t.names('ConfigMap')).to.eql(['a', 'b']));
    expect(t.objectWrites()).to.have.length.below(3);
  });

  it('can be deleted while a transform throws', async () => {
    await put('app', configMap('a'));
    transform = () => expect.fail('cannot rewrite this');
    await t.put('app', [configMap('a'), configMap('b')]);
    await t.settled('app', 'Failed');
    await t.deleteSet('app');
    expect(await t.names('ConfigMap')).to.eql([]);
  });

  for (const field of ['labels', 'annotations']) {
    it(`asks a gate again when the head's ${field} change`, async () => {
      gate = ({ head }) => (head.metadata[field]?.open ? undefined : hold('Closed', 'Open it'));
      await t.put('app', [configMap('a')]);
      await t.settled('app', 'Closed');
      await t.quiet();
      await t.patch(t.slice('app'), { metadata: { [field]: { open: 'yes' } } });
      await t.ready('app');
    });
  }

  it('drops a delete that a gate has held, once weir.dev/recreate is taken off', async () => {
    const recreate = { 'weir.dev/recreate': 'true' };
    await t.put('app', [deployment('web', {}, recreate)]);
    await t.settled('app', 'NotReady');
    const { uid } = (await t.get(deployment('web'))).metadata;
    gate = ({ head, writes }) =>
      writes.some(({ verb }) => verb === 'delete') && !head.metadata.annotations['example.com/approved']
        ? hold('NoDeletes', 'Ask first')
        : undefined;
    await t.put('app', [deployment('web', {}, recreate, 'other')]);
    await t.settled('app', 'NoDeletes');

    await t.put('app', [deployment('web', {}, undefined, 'other')]);
    await t.annotate('app', { 'example.com/approved': 'true' });
    await t.settled('app', 'Failed');
    await t.quiet();
    expect((await t.get(deployment('web'))).metadata.uid).to.equal(uid);
  });
});
