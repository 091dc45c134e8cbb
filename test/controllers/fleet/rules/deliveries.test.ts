import { expect } from 'chai';
import fc from 'fast-check';
import { deliveryWrites } from '../../../../src/controllers/fleet/compare-deliveries.js';
import { sendable } from '../../../../src/controllers/fleet/rules/deliveries.js';
import { deliveryOf, receiptOf } from '../../../../src/controllers/fleet/rules/records.js';
import { gathered, statusOf } from '../slices.js';

const objects = ['a', 'b', 'c', 'd'];

/** Where each object is: in the head, in one of two parts, or not in the set. */
const revision = fc.tuple(...objects.map(() => fc.constantFrom('head', 'first', 'second', undefined)));

/** One set on a hub, and agents that, like OCM's, delete an object as soon as no bundle holds it. */
class World {
  readonly slices = new Map<string, { holds: string[]; metadata }>();
  readonly bundles = { east: new Map<string, string[]>(), west: new Map<string, string[]>() };
  readonly confirmed = new Set<string>();
  cluster = 'east';

  commit(places: (string | undefined)[]) {
    const at = (place) => objects.filter((_, index) => places[index] === place);
    const parts = [at('first'), at('second')].filter((holds) => holds.length > 0);
    for (const holds of parts) if (!this.slices.has(holds.join(''))) this.add(holds.join(''), holds);
    const head = this.slices.get('head') ?? this.add('head', []);
    head.holds = at('head');
    head.metadata.generation++;
    Object.assign(head.metadata.annotations, {
      'weir.dev/parts': parts.map((holds) => holds.join('')).join(),
      'weir.dev/cluster': this.cluster,
    });
  }

  add(name: string, holds: string[]) {
    return this.slices.set(name, { holds, metadata: { name, uid: name, generation: 1, annotations: {} } }).get(name)!;
  }

  /** Every single step that the hub or an agent could take now. */
  steps(): (() => void)[] {
    const set = {
      head: this.slices.get('head'),
      parts: [...this.slices.values()].filter(({ metadata }) => metadata.name !== 'head'),
    };
    const confirmed = (slice, cluster) => this.confirmed.has(`${cluster}/${slice.metadata.name}`);
    const statuses = [...this.confirmed]
      .map((address) => address.split('/'))
      .map(([cluster, id]) => statusOf(id, { cluster, deleted: true, afterWithdrawal: true }));
    const [write] = deliveryWrites(gathered(set.head, { ...set, statuses }));
    const record = () => {
      const { metadata } = write.object;
      const { annotations, finalizers = metadata.finalizers } = write.patch.metadata;
      const merged = Object.entries({ ...metadata.annotations, ...annotations }).filter(([, value]) => value !== null);
      Object.assign(metadata, { annotations: Object.fromEntries(merged), finalizers });
      this.confirmed.delete(`${deliveryOf(write.object).to}/${metadata.name}`);
    };
    const send =
      ({ metadata, holds }) =>
      () => {
        const cluster = deliveryOf({ metadata }).to!;
        this.bundles[cluster].set(metadata.name, holds);
        const receipt = { cluster, id: metadata.uid, revision: `${metadata.generation}`, hash: 'h', settled: true };
        metadata.annotations['weir.dev/receipt'] = JSON.stringify(receipt);
      };
    const withdrawals = [...this.slices.values()].flatMap((slice) =>
      (deliveryOf(slice).from ?? [])
        .filter((cluster) => !confirmed(slice, cluster))
        .map((cluster) => () => {
          this.bundles[cluster].delete(slice.metadata.name);
          this.confirmed.add(`${cluster}/${slice.metadata.name}`);
        }),
    );
    return [
      ...(write ? [record] : []),
      ...sendable(set)
        .filter((slice) => !receiptOf(slice))
        .map(send),
      ...withdrawals,
    ];
  }

  on(cluster: string) {
    return new Set([...this.bundles[cluster].values()].flat());
  }
}

describe('The delivery records of a remote set', () => {
  const history = fc.array(fc.record({ revision, picks: fc.array(fc.nat(), { maxLength: 12 }), move: fc.nat(5) }), {
    minLength: 1,
    maxLength: 6,
  });

  function run(world: World, picks: number[], afterEach: () => void) {
    for (const pick of picks) {
      const steps = world.steps();
      steps[pick % steps.length]?.();
      afterEach();
    }
  }

  it('never leave an object without a bundle while every revision wants it, however the steps interleave', () => {
    const property = fc.property(history, (edits) => {
      const world = new World();
      let always = new Set(objects);
      let seen = new Set<string>();
      const check = () => {
        const now = world.on('east');
        expect([...seen].filter((name) => always.has(name) && !now.has(name))).to.eql([]);
        seen = now;
      };
      for (const { revision, picks } of edits) {
        always = new Set([...always].filter((name) => revision[objects.indexOf(name)]));
        world.commit(revision);
        run(world, picks, check);
      }
      run(world, Array(80).fill(0), check);
    });
    fc.assert(property, { seed: 6, numRuns: 1500 });
  });

  it("end with the last revision's slices on the last cluster, and nothing anywhere else", () => {
    const property = fc.property(history, (edits) => {
      const world = new World();
      for (const { revision, picks, move } of edits) {
        if (move === 0) world.cluster = world.cluster === 'east' ? 'west' : 'east';
        world.commit(revision);
        run(world, picks, () => {});
      }
      run(world, Array(120).fill(0), () => {});
      expect(world.steps()).to.eql([]);
      const { revision } = edits.at(-1)!;
      expect([...world.bundles[world.cluster].values()].flat()).to.have.members(
        objects.filter((_, index) => revision[index]),
      );
      expect(world.bundles[world.cluster === 'east' ? 'west' : 'east'].size).to.equal(0);
    });
    fc.assert(property, { seed: 6, numRuns: 500 });
  });

  it('find no receipt on a copy from a backup, and read a damaged record as none', () => {
    const receipt = JSON.stringify({ cluster: 'east', id: 'old', revision: '1', hash: 'h', settled: true });
    const slice = (uid, delivery = '{"to":"east"}') => ({
      metadata: { uid, generation: 1, annotations: { 'weir.dev/delivery': delivery, 'weir.dev/receipt': receipt } },
    });
    expect([receiptOf(slice('old'))?.hash, receiptOf(slice('new')), receiptOf(slice('old', '{'))]).to.eql([
      'h',
      undefined,
      undefined,
    ]);
  });
});
