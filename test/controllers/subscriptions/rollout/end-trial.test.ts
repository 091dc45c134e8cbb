import { expect } from 'chai';
import { chain } from '../../../olm/support/bundles.js';
import { hour, minute, only, Scenario } from './scenario.js';

const [v1, v2] = chain('app', ['1.0.0', '2.0.0']);
const annotations = {
  'weir.dev/cluster-selector': 'app',
  'weir.dev/waves': '1; 1',
  'weir.dev/soak': '10m',
  'weir.dev/on-failure': 'rollback',
  'weir.dev/skip-clusters': '',
};
const profiles = { a: { app: 'on' }, b: { app: 'on' }, c: { app: 'on' } };

// A hub that has just started, and has yet to read the ClusterProfiles, has no cluster to judge either.
describe('a trial with no cluster to judge it by', () => {
  for (const [when, slip] of Object.entries({
    'the selector cannot be read': { 'weir.dev/cluster-selector': 'app in (' },
    'the selector picks nothing': { 'weir.dev/cluster-selector': 'ap' },
    'every cluster is skipped': { 'weir.dev/skip-clusters': 'a,b,c' },
  })) {
    it(`goes on while ${when}, so that a later failure is undone everywhere`, async () => {
      const app = await Scenario.of([v1], { annotations }, profiles);
      await app.publish([v2]);
      await app.wait(15 * minute);
      await app.annotate(slip);
      await app.annotate(annotations);
      await app.behave(only({ cluster: 'b', version: '2.0.0' }, 'Failed'));
      await app.wait(hour);
      expect([app.path('a'), app.fleet]).to.eql([['1.0.0', '2.0.0', '1.0.0'], { a: '1.0.0', b: '1.0.0', c: '1.0.0' }]);
    });
  }
});
