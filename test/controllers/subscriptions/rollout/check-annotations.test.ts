import { expect } from 'chai';
import { chain } from '../../../olm/support/bundles.js';
import { hour, Scenario } from './scenario.js';

const two = chain('app', ['1.0.0', '2.0.0']);
const one = two.slice(0, 1);

describe('check annotations', () => {
  const faults = {
    'weir.dev/allow-downgrade': ['yes', ''],
    'weir.dev/on-failure': ['rollbak'],
    'weir.dev/soak': ['10', '1d', '-1h', '', '999999999999h'],
    'weir.dev/waves': ['', '1;;2', '0', '0%', '101%', '2.5', '10,20', '-1', '25 %', 'tier in (a', '1;'.repeat(101)],
    'weir.dev/skip-clusters': ['east west'],
    'weir.dev/window': ['nightly'],
  };
  for (const [name, values] of Object.entries(faults)) {
    it(`names a bad ${name} at once, and holds upgrades but no first install`, async () => {
      for (const value of values) {
        const app = await Scenario.of(one, { annotations: { [name]: value } });
        expect(app.condition('InvalidAnnotation')?.message, value).to.contain(`${name} is "${value.slice(0, 200)}`);
        await app.publish(two);
        await app.wait(hour);
        expect([app.path(), app.condition('InstallPlanPending').reason]).to.deep.equal([
          ['1.0.0'],
          'InvalidAnnotation',
        ]);
        await app.annotate({ [name]: null });
        expect([app.path(), app.condition('InvalidAnnotation')]).to.deep.equal([['1.0.0', '2.0.0'], undefined]);
      }
    });
  }

  it('names an annotation that Weir does not know', async () => {
    const annotations = { 'weir.dev/windows': '0 2 * * *', 'weir.dev/paused': 'false', 'example.com/a': '' };
    const app = await Scenario.of(one, { annotations });
    expect(app.condition('UnknownAnnotation').message).to.match(/^Weir ignores weir.dev\/windows; correct/);
    await app.annotate({ 'weir.dev/windows': null });
    expect(app.condition('UnknownAnnotation')).to.equal(undefined);
  });

  it('holds a change of config while it cannot be told how that is to be tried', async () => {
    for (const [name, value] of Object.entries({ 'weir.dev/on-failure': 'rollbak', 'weir.dev/soak': '1d' })) {
      const app = await Scenario.of(one, { annotations: { [name]: value } });
      await app.configure('debug');
      expect(app.path()).to.deep.equal(['1.0.0']);
      await app.annotate({ [name]: null });
      expect(app.path()).to.deep.equal(['1.0.0', '1.0.0+debug']);
    }
  });

  it("holds a fleet's change of config while its waves or its soak cannot be read", async () => {
    for (const fault of [{ 'weir.dev/waves': 'one, then the rest' }, { 'weir.dev/soak': 'a while' }]) {
      const app = await Scenario.of(one, {
        annotations: { 'weir.dev/clusters': 'a,b', 'weir.dev/waves': '1', ...fault },
      });
      await app.configure('debug');
      expect([app.fleet, app.condition('RolloutHeld').reason]).to.deep.equal([
        { a: '1.0.0', b: '1.0.0' },
        'InvalidAnnotation',
      ]);
    }
  });
});
