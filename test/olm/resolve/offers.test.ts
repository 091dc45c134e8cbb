import { expect } from 'chai';
import fc from 'fast-check';
import compare from 'semver/functions/compare.js';
import { readCatalog } from '../../../src/olm/catalog/paths.js';
import { orRefusal, Refusal } from '../../../src/olm/refusal.js';
import { subscribedPackage, firstInstalls, upgrades } from '../../../src/olm/resolve/offers.js';
import { dataPath, describeWithData } from '../../support/data.js';
import { bundle, chain, subscriptionTo, viewOf } from '../support/bundles.js';

const subscribedTo = async (bundles, fields = {}) =>
  subscribedPackage(subscriptionTo('op', fields), [await viewOf(bundles)]);
const versions = (offers) => offers.map(({ record }) => record.version);
const at = (version) => ({ name: `op.v${version}`, version });

/** Every version that an operator passes through, taking the best hop each time. */
function pathFrom(subscribed, installed, limit = 200) {
  const [next] = upgrades(subscribed, installed);
  if (limit === 0) throw new Error('The upgrades never end.');
  return next ? [next.record.version, ...pathFrom(subscribed, next.record, limit - 1)] : [];
}

describe('Resolution', () => {
  it('finds the head by its edges, whatever the order of entries and versions', async () => {
    const subscribed = await subscribedTo([
      bundle('op', '1.0.0', { replaces: '3.0.0' }),
      bundle('op', '3.0.0', { replaces: '2.0.0' }),
      bundle('op', '2.0.0'),
    ]);
    expect(versions(firstInstalls(subscribed))).to.deep.equal(['1.0.0', '3.0.0', '2.0.0']);
  });

  it('installs a skipped entry only as a startingCSV, and upgrades from it', async () => {
    const subscribed = await subscribedTo([
      ...chain('op', ['1.0.0', '1.1.0']),
      bundle('op', '1.2.0', { replaces: '1.0.0', skips: ['1.1.0'] }),
    ]);
    expect(versions(firstInstalls(subscribed))).to.deep.equal(['1.2.0', '1.0.0']);
    expect(versions(firstInstalls(subscribed, 'op.v1.1.0'))).to.deep.equal(['1.1.0']);
    expect([pathFrom(subscribed, at('1.0.0')), pathFrom(subscribed, at('1.1.0'))]).to.deep.equal([
      ['1.2.0'],
      ['1.2.0'],
    ]);
  });

  it('takes the hop nearest the head, also from a version that has left the catalog', async () => {
    const subscribed = await subscribedTo(
      chain('op', ['2.0.0', '3.0.0', '4.0.0'], (version) => (version < '4' ? { skipRange: `<${version}` } : {})),
    );
    expect(pathFrom(subscribed, at('1.5.0'))).to.deep.equal(['3.0.0', '4.0.0']);
  });

  it('neither loops nor downgrades on an open skipRange, and ignores one that it cannot read', async () => {
    const open = await subscribedTo(chain('op', ['1.0.0', '2.0.0'], () => ({ skipRange: '>=0.0.1' })));
    expect([at('1.0.0'), at('2.0.0'), at('9.0.0')].map((from) => pathFrom(open, from))).to.deep.equal([
      ['2.0.0'],
      [],
      [],
    ]);
    expect(pathFrom(await subscribedTo([bundle('op', '2.0.0', { skipRange: '^1.0.0' })]), at('1.0.0'))).to.deep.equal(
      [],
    );
  });

  it('follows a named edge to a rebuild, and to no lower version', async () => {
    expect(pathFrom(await subscribedTo(chain('op', ['1.2.3', '1.2.3-1', '1.0.0'])), at('1.2.3'))).to.deep.equal([
      '1.2.3-1',
    ]);
  });

  it('tries the default channel first, then the rest by name, when none is given', async () => {
    const bundles = ['stable', 'zeta', 'alpha'].map((channel, index) =>
      bundle('op', `${index + 1}.0.0`, { channels: [channel] }),
    );
    expect(firstInstalls(await subscribedTo(bundles)).map(({ channel }) => channel)).to.deep.equal([
      'stable',
      'alpha',
      'zeta',
    ]);
  });

  it('never offers a withdrawn bundle', async () => {
    const subscribed = await subscribedTo(
      chain('op', ['1.0.0', '2.0.0'], (version) => ({
        properties: version === '2.0.0' ? [{ type: 'olm.deprecated', value: {} }] : [],
      })),
    );
    expect([versions(firstInstalls(subscribed)), pathFrom(subscribed, at('1.0.0'))]).to.deep.equal([['1.0.0'], []]);
  });

  it('passes through lower versions to reach a range, and stops at its end', async () => {
    const ranged = (range) =>
      subscribedTo(chain('op', ['1.0.0', '1.1.0', '2.0.0', '3.0.0']), { annotations: { 'weir.dev/version': range } });
    expect(pathFrom(await ranged('2.x'), at('1.0.0'))).to.deep.equal(['1.1.0', '2.0.0']);
    expect(pathFrom(await ranged('!=1.1.0'), at('1.0.0'))).to.deep.equal([]);
    const [above, below] = [await ranged('9.x'), await ranged('1.x')];
    expect(() => firstInstalls(above)).to.throw(Refusal, /"9.x".*offers only op.v3.0.0, /);
    expect(() => firstInstalls(below, 'op.v2.0.0')).to.throw(Refusal, /offers only op.v2.0.0;/);
  });

  it('refuses a channel with several heads or a cycle', async () => {
    const heads = await subscribedTo([bundle('op', '1.0.0'), bundle('op', '2.0.0')]);
    const cycle = await subscribedTo([
      bundle('op', '1.0.0', { replaces: '2.0.0' }),
      bundle('op', '2.0.0', { replaces: '1.0.0' }),
    ]);
    expect(() => firstInstalls(heads))
      .to.throw(Refusal, /several heads \(op.v1.0.0, op.v2.0.0\)/)
      .with.property('reason', 'ErrorPreventedResolution');
    expect(() => firstInstalls(cycle)).to.throw(Refusal, /cycle/);
  });

  it('suggests the likeliest packages of a large catalog first', async () => {
    const view = await viewOf([...'abcdefghijkl', 'postgres'].map((name) => bundle(name, '1.0.0')));
    expect(() => subscribedPackage(subscriptionTo('postgress'), [view])).to.throw(
      Refusal,
      /it has: postgres, a, .* and 3 more\.$/,
    );
  });

  it('always ends, and never goes down, whatever the edges', () => {
    const version = fc.integer({ min: 1, max: 7 }).map((major) => `${major}.0.0`);
    const name = version.map((each) => at(each).name);
    const skipRange = fc.tuple(fc.constantFrom('<', '>=', '!='), version).map((parts) => parts.join(''));
    const entry = fc.record(
      { name, replaces: name, skips: fc.array(name, { maxLength: 2 }), skipRange },
      { requiredKeys: ['name'] },
    );
    let upgraded = 0;
    fc.assert(
      fc.property(
        fc.uniqueArray(entry, { minLength: 1, maxLength: 4, selector: (each) => each.name }),
        version,
        (entries, start) => {
          const bundles = new Map(entries.map(({ name }) => [name, { name, version: name.slice(4) }]));
          const path = orRefusal(() =>
            pathFrom({ package: { name: 'op', bundles }, channels: [{ name: 'c', entries }] }, at(start)),
          );
          if (path instanceof Refusal) return;
          upgraded += path.length;
          expect([start, ...path]).to.deep.equal([...new Set([start, ...path])].sort(compare));
        },
      ),
      { seed: 1, numRuns: 3000 },
    );
    expect(upgraded).to.be.above(100);
  });

  describeWithData('in a published catalog', () => {
    it("reaches each channel's head from every entry of it", async () => {
      const { catalog } = await readCatalog([dataPath('olm/catalogs/fbc-graph')]);
      const view = { name: 'catalog', namespace: 'olm', uid: '1', priority: 0, settled: true, catalog };
      const pkg = catalog.packages.get('infinispan')!;
      expect(pkg.channels.size).to.equal(4);
      for (const [channel, { entries }] of pkg.channels) {
        const subscribed = subscribedPackage(subscriptionTo('infinispan', { channel }), [view]);
        const head = firstInstalls(subscribed)[0]!.record;
        for (const record of entries.map(({ name }) => pkg.bundles.get(name)!)) {
          expect([record.version, ...pathFrom(subscribed, record)].at(-1), `${channel} ${record.name}`).to.equal(
            head.version,
          );
        }
      }
    });
  });
});
