import { expect } from 'chai';
import { wireControllers } from '../../src/controllers/index.js';
import { ConfigMap, CustomResourceDefinition, Deployment, Manager, Secret } from '../../src/index.js';
import { sweep } from '../../src/testing/sweep.js';
import { ClusterServiceVersion, InstallPlan, Subscription } from '../../src/types/olm/index.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { chain, configMap, conversionWebhook, crdNameOf, validatingWebhook } from '../olm/support/bundles.js';
import { tenant } from '../olm/support/weir.js';
import { eventually, useCluster } from '../support/index.js';
import { webhookConfigurations, writtenKinds } from './kinds.js';

describe('Weir, cut off after each of its writes', function () {
  this.timeout(15 * 60_000);
  const cluster = useCluster('weir');
  let user;

  const versions = chain('app', ['1.0.0', '2.0.0'], (version) => ({
    modes: ['OwnNamespace'],
    objects: [configMap('settings', { version }), configMap(`only-in-${version}`)],
  }));
  const withWebhooks = chain('app', ['1.0.0'], () => ({
    modes: ['AllNamespaces'],
    crd: ['v1'],
    webhooks: [validatingWebhook('app'), conversionWebhook('app')],
  }));
  const uninstallOnDelete = { 'weir.dev/uninstall-on-delete': 'true' };

  beforeEach(async () => {
    cluster.plane.rollOutDeployments();
    user = await tenant(cluster);
  });
  afterEach(async () => {
    await cluster.plane.stopHelpers();
    await cluster.reset();
  });

  async function controller({ kubeconfig }) {
    const manager = new Manager({
      kubeconfig,
      log: process.env.WEIR_TEST_VERBOSE ? 'info' : 'silent',
      shutdownGrace: 1000,
    });
    await wireControllers(manager);
    return manager;
  }

  /** A ClusterServiceVersion's conditions are the phases that happened to be seen, and only the last is a state. */
  function withoutHistory({ kind, status }) {
    if (kind === 'ClusterServiceVersion') status?.conditions?.splice(0, status.conditions.length - 1);
  }

  /** A Service's address and a certificate are drawn at random, and so are the digests and copies of that. */
  function withoutChance(object) {
    withoutHistory(object);
    const random =
      /("(?:ca\.crt|tls\.crt|tls\.key|olmCAKey|caBundle|clusterIPs?|hash|weir\.dev\/(?:certificate|inputs|recipe))\\?":\[?\\?")[^"\\]+/g;
    Object.assign(object, JSON.parse(JSON.stringify(object).replace(random, '$1')));
  }

  async function trustsItsCertificate() {
    const [secret] = await user.list(Secret);
    const [{ webhooks }] = await cluster.client.list(webhookConfigurations);
    const { spec } = await cluster.client.get(CustomResourceDefinition, { name: crdNameOf('app') });
    const trusted = [webhooks[0], spec.conversion.webhook].map(({ clientConfig }) => clientConfig.caBundle);
    expect(trusted).to.deep.equal([secret.data['ca.crt'], secret.data['ca.crt']]);
  }

  const sweepOf = (change, finished, options = {}) =>
    sweep({
      plane: cluster.plane,
      kinds: writtenKinds,
      controller,
      finished,
      change: async () => void (await change()),
      normalize: withoutHistory,
      ...options,
    });

  const installed = (version) => async () => {
    const name = `app.v${version}`;
    const { status } = await user.subscription('app');
    expect(status).to.include({ installedCSV: name, state: 'AtLatestKnown' });
    expect(await user.names(ClusterServiceVersion)).to.deep.equal([name]);
    expect((await user.get(ClusterServiceVersion, name)).status.phase).to.equal('Succeeded');
    for (const plan of await user.list(InstallPlan)) expect(plan.status.phase).to.equal('Complete');
  };

  const removed = async () => {
    for (const kind of [Subscription, ClusterServiceVersion, InstallPlan, ResourceSlice, Deployment]) {
      expect(await user.names(kind), kind.kind).to.deep.equal([]);
    }
  };

  async function install(bundles, fields = {}) {
    await user.publish(bundles);
    await user.subscribe('app', fields);
    const manager = await controller(cluster);
    await manager.start();
    await eventually(installed('1.0.0')).finally(() => manager.stop());
  }

  const including = (cuts, ...patterns) => {
    for (const pattern of patterns) expect(cuts.join('\n')).to.match(pattern);
  };

  it('finishes an install', async () => {
    await user.publish(withWebhooks);
    const cuts = await sweepOf(
      () => user.subscribe('app', { annotations: uninstallOnDelete }),
      () => installed('1.0.0')().then(trustsItsCertificate),
      { normalize: withoutChance },
    );
    including(
      cuts,
      /POST .*\/installplans/,
      /secrets/,
      /POST .*\/resourceslices/,
      /deployments\/app/,
      /POST .*\/clusterserviceversions/,
    );
  });

  it('finishes an upgrade, and makes nothing anew that both versions have', async () => {
    await install(versions.slice(0, 1));
    const cuts = await sweepOf(() => user.publish(versions), installed('2.0.0'));
    including(cuts, /PUT .*\/operator-app$/m, /DELETE .*\/only-in-1\.0\.0/, /DELETE .*\/app\.v1\.0\.0/);
    expect(await user.names(ConfigMap))
      .to.include('only-in-2.0.0')
      .and.not.include('only-in-1.0.0');
  });

  it('finishes a removal', async () => {
    await install(withWebhooks, { annotations: uninstallOnDelete });
    const cuts = await sweepOf(() => user.delete(Subscription, 'app'), removed);
    including(
      cuts,
      /DELETE .*\/operator-app/,
      /DELETE .*\/deployments\/app/,
      /DELETE .*\/secrets/,
      /PATCH .*\/subscriptions\/app/,
    );
  });
});
