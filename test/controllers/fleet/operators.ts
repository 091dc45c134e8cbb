import { expect } from 'chai';
import { createTransport } from '../../../src/cloudevents/index.js';
import { CustomResourceDefinition, Deployment, kindOf, Secret } from '../../../src/index.js';
import { Subscription } from '../../../src/types/olm/index.js';
import { chain, crdNameOf, validatingWebhook } from '../../olm/support/bundles.js';
import { startController, tenant } from '../../olm/support/weir.js';
import { dataPath, eventually, hasData, type Cluster } from '../../support/index.js';
import { quickPace, type Fleet } from './harness.js';

const Webhooks = kindOf({ apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' });

/** From a Subscription on the hub to a running operator on the cluster, alike with either agent. */
export function itInstallsOperators(hub: Cluster, t: Fleet) {
  const there = (kind) => t.spoke.client.list(kind, { namespace: t.namespace });

  async function installAndRemove(catalog, pkg: string, [first, last]: string[], crd: string, fields = {}) {
    t.own(t.spoke.rollOutDeployments());
    const transport = await createTransport(t.broker.config());
    t.own(await startController(hub.kubeconfig, { namespace: t.namespace, transport, pace: quickPace }));
    await t.startAgent();
    const user = await tenant(hub, catalog, t.namespace);
    const annotations = { 'weir.dev/clusters': t.cluster, 'weir.dev/uninstall-on-delete': 'true' };
    await user.subscribe(pkg, { startingCSV: `${pkg}.v${first}`, annotations, ...fields });
    await user.installed(pkg, `${pkg}.v${last}`);

    const [[deployment], [certificate]] = [await there(Deployment), await there(Secret)];
    expect(JSON.stringify(deployment.spec.template.spec.containers)).to.contain(last);
    const hooks = (await t.spoke.client.list(Webhooks)).flatMap(({ webhooks }) => webhooks);
    const ours = hooks.filter(({ clientConfig }) => clientConfig.service.namespace === t.namespace);
    expect(ours.map(({ clientConfig }) => clientConfig.caBundle)).to.eql([certificate.data['ca.crt']]);
    expect(await user.names(Deployment)).to.eql([]);

    await user.delete(Subscription, pkg);
    await user.gone(Subscription, pkg);
    await eventually(async () => expect([await there(Deployment), await there(Secret)]).to.eql([[], []]));
    expect((await t.spoke.client.get(CustomResourceDefinition, { name: crd })).metadata).not.to.have.property(
      'deletionTimestamp',
    );
  }

  it('installs, upgrades and removes an operator with a webhook', () => {
    const [pkg, versions] = [t.namespace, ['1.0.0', '2.0.0']];
    return installAndRemove(
      chain(pkg, versions, () => ({ crd: ['v1'], webhooks: [validatingWebhook(pkg)] })),
      pkg,
      versions,
      crdNameOf(pkg),
    );
  });

  if (hasData) {
    it('does so with kube-green, from its real bundles', () =>
      installAndRemove(
        [dataPath('olm/bundles/kube-green')],
        'kube-green',
        ['0.6.0', '0.7.1'],
        'sleepinfos.kube-green.com',
        { channel: 'alpha' },
      ));
  }
}
