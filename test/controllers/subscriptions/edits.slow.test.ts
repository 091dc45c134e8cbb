import { expect } from 'chai';
import { ConfigMap, Deployment, Role, RoleBinding, Secret } from '../../../src/index.js';
import { ClusterServiceVersion, Subscription } from '../../../src/types/olm/index.js';
import { chain, configMap, validatingWebhook } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

describe('What a hop replaces', () => {
  const cluster = useCluster('weir');
  const weir = useController(cluster);
  const annotations = { 'weir.dev/version': '1.0.0' };

  it('an edit to a shipped ConfigMap or Secret lasts until the next hop', async () => {
    const login = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { user: 'nobody' } };
    const options = {
      objects: [configMap('settings', { level: 'info' }), login],
      webhooks: [validatingWebhook('app')],
    };
    const user = await tenant(
      cluster,
      chain('app', ['1.0.0', '2.0.0'], () => options),
    );
    const values = async () => [
      (await user.get(ConfigMap, 'settings')).data.level,
      atob((await user.get(Secret, 'login')).data.user),
    ];
    const pod = async () => (await user.get(Deployment, 'app')).spec.template;
    await user.subscribe('app', { annotations });
    await user.installed('app', 'app.v1.0.0');
    await user.patch(ConfigMap, 'settings', { data: { level: 'debug' } });
    await cluster.client.update({
      ...login,
      metadata: { name: 'login', namespace: user.namespace },
      stringData: { user: 'admin' },
    });

    await weir.restart();
    await user.patch(Subscription, 'app', { spec: { config: { nodeSelector: { disk: 'ssd' } } } });
    await eventually(async () => 'nodeSelector' in (await pod()).spec);
    const before = (await pod()).metadata.annotations;
    await user.delete(Secret, 'app-service-cert');
    await eventually(async () => void expect((await pod()).metadata.annotations).not.to.eql(before));
    expect(await values()).to.eql(['debug', 'admin']);

    await user.annotate('app', { 'weir.dev/version': null });
    await user.installed('app', 'app.v2.0.0');
    expect(await values()).to.eql(['info', 'nobody']);
  });

  it("the old version's rights last until the new one has rolled out", async () => {
    const user = await tenant(cluster, chain('slow', ['1.0.0', '2.0.0']));
    const old = async () =>
      [...(await user.names(Role)), ...(await user.names(RoleBinding))].filter((name) =>
        name.startsWith('slow.v1.0.0-slow'),
      );
    await user.group({ targetNamespaces: [user.namespace] });
    await user.subscribe('slow', { annotations });
    await user.installed('slow', 'slow.v1.0.0');
    weir.stuck.add('example.com/slow:2.0.0');
    await user.annotate('slow', { 'weir.dev/version': null });
    await user.plan('slow', 'slow.v2.0.0', 'Complete');
    expect((await user.get(ClusterServiceVersion, 'slow.v2.0.0')).status?.phase).not.to.equal('Succeeded');
    expect(await old()).to.have.length(2);

    weir.stuck.clear();
    await user.patch(Deployment, 'slow', { metadata: { labels: { started: 'yes' } } });
    await user.installed('slow', 'slow.v2.0.0');
    expect(await old()).to.eql([]);
  });
});
