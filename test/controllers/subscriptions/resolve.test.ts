import { expect } from 'chai';
import { resolveOperator } from '../../../src/controllers/subscriptions/index.js';
import { bundle, chain, needsPackage } from '../../olm/support/bundles.js';
import { installed, nobodyElse, operatorWith, through, withSubscription } from './support.js';

describe('resolve', () => {
  const resolve = async (operator) => (await through(resolveOperator(nobodyElse), operator)).emitted;
  const named = ({ candidates }) => candidates.map(({ purpose, offer }) => [purpose, offer?.record.version]);
  const three = chain('app', ['1.0.0', '2.0.0', '3.0.0']);
  const first = { startingCSV: 'app.v1.0.0' };

  it('offers each cluster its first install, and later hops when the hints ask for them', async () => {
    const fleet = await resolve(await operatorWith(three, { annotations: { 'weir.dev/clusters': 'east,west' } }));
    expect(fleet.candidates.map(({ cluster, offer }) => [cluster, offer.record.version])).to.deep.equal([
      ['east', '3.0.0'],
      ['west', '3.0.0'],
    ]);
    const looking = await operatorWith(three, first, { hints: { lookahead: 5, transformed: [] } });
    expect(named(await resolve(looking))).to.deep.equal([
      ['hop', '1.0.0'],
      ['hop', '2.0.0'],
      ['hop', '3.0.0'],
    ]);
  });

  it('starts at the running version in place of startingCSV, and still asks for approval', async () => {
    const running = { name: 'app.v2.0.0', version: '2.0.0' };
    const run = await resolve(await operatorWith(three, { ...first, installPlanApproval: 'Manual' }, { running }));
    expect([named(run), run.candidates[0].approved]).to.deep.equal([[['hop', '2.0.0']], false]);
  });

  it('queues the next hop until the installed version has succeeded', async () => {
    const operator = await installed(await operatorWith(three, first));
    expect(named(await resolve(operator))).to.deep.equal([['hop', '2.0.0']]);
    const waiting = await resolve({ ...operator, csvs: [] });
    expect([named(waiting), waiting.clusters[0].queued.record.version]).to.deep.equal([[], '2.0.0']);
  });

  it('renders the installed version again only for a new config or for transforms', async () => {
    const operator = await installed(await operatorWith(three));
    expect(named(await resolve(operator))).to.deep.equal([]);
    for (const changed of [withSubscription(operator, { config: { env: [] } }), { ...operator, hasTransforms: true }])
      expect(named(await resolve(changed))).to.deep.equal([['installed', undefined]]);
  });

  it('says why there is no upgrade, unless the installed version is what was asked for', async () => {
    const bundles = [
      ...chain('app', ['2.0.0', '2.1.0']),
      bundle('app', '1.0.0', { channels: ['old'] }),
      bundle('app', '3.0.0', { channels: ['new'] }),
    ];
    const pin = (range) => ({ annotations: { 'weir.dev/version': range } });
    const operator = await installed(await operatorWith(bundles));
    const reasonFor = async (fields, from = operator) =>
      (await resolve(withSubscription(from, fields))).clusters[0].noUpgrade?.reason;
    expect(await reasonFor({})).to.equal(undefined);
    expect(await reasonFor({ channel: 'new' })).to.equal('NoUpgradePath');
    expect(await reasonFor({ channel: 'old' })).to.equal('NotInChannel');
    expect(await reasonFor(pin('2.0.x'))).to.equal('VersionOutOfRange');
    expect(await reasonFor(pin('2.0.x'), await installed(await operatorWith(bundles, pin('2.0.x'))))).to.equal(
      undefined,
    );
  });

  it('finds no fault with an upgrade that a pause holds', async () => {
    const needy = (version) => (version === '2.0.0' ? { properties: [needsPackage('absent', '1.x')] } : {});
    const operator = await installed(await operatorWith(chain('app', ['1.0.0', '2.0.0'], needy), first));
    expect((await resolve(operator)).clusters[0].unresolved.message).to.include('needs package absent');
    const [paused] = (await resolve(withSubscription(operator, { annotations: { 'weir.dev/paused': 'true' } })))
      .clusters;
    expect([paused.unresolved, paused.queued?.record.version]).to.deep.equal([undefined, '2.0.0']);
  });
});
