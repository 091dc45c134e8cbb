import { expect } from 'chai';
import { FindRunningVersion } from '../../../src/controllers/subscriptions/index.js';
import { identityOf } from '../../../src/slices/identity.js';
import { withMark } from '../../../src/slices/mark.js';
import { chain, crdOf } from '../../olm/support/bundles.js';
import { installed, operatorWith, through } from './support.js';

describe('find running version', () => {
  const bundles = chain('app', ['1.0.0', '2.0.0']);
  const applied = (object, mark = {}) =>
    withMark(object, { set: 'team/operator-app', id: identityOf(object), ...mark });
  const deployment = (annotations = {}, pod = {}) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'app', namespace: 'team', annotations },
    spec: { template: { metadata: { annotations: pod } } },
  });
  async function find(objects, operator?) {
    const asked = [];
    const list = async ({ kind }) => (asked.push(kind), objects.filter((object) => object.kind === kind));
    const { emitted } = await through(new FindRunningVersion({ list }), operator ?? (await operatorWith(bundles)));
    return { running: emitted.running, asked };
  }

  it('costs a first install one request, and an installed operator none', async () => {
    expect(await find([])).to.deep.equal({ running: undefined, asked: ['Deployment'] });
    expect((await find([], await installed(await operatorWith(bundles)))).asked).to.deep.equal([]);
  });

  it('reads the version from a Deployment, or from the mark of a shared object', async () => {
    const second = { name: 'app.v2.0.0', version: '2.0.0' };
    const crd = applied(crdOf('app'), { shared: { name: 'app', version: '2.0.0' } });
    expect((await find([applied(deployment({ 'weir.dev/installed-version': '2.0.0' }))])).running).to.deep.equal(
      second,
    );
    expect((await find([applied(deployment()), crd])).running).to.deep.equal(second);
    expect((await find([crd], await operatorWith(bundles, {}, { hasAppliedCrds: true }))).running).to.deep.equal(
      second,
    );
  });

  it('ignores a Deployment that the set did not apply', async () => {
    expect((await find([deployment({ 'weir.dev/installed-version': '2.0.0' })])).running).to.equal(undefined);
  });

  it('refuses to guess a version, or to do without the OperatorGroup that limited the operator', async () => {
    expect((await find([applied(deployment())])).running.message).to.include('nothing tells its version');
    const limited = applied(deployment({ 'weir.dev/installed-version': '2.0.0' }, { 'olm.operatorGroup': 'fence' }));
    expect((await find([limited])).running.message).to.include('so is its OperatorGroup fence');
  });
});
