import { expect } from 'chai';
import { ClusterRole, CustomResourceDefinition } from '../../../src/index.js';
import { ClusterServiceVersion, InstallPlan } from '../../../src/types/olm/index.js';
import { eventually } from '../../support/index.js';
import { bundle, configMap, crdNameOf, validatingWebhook } from '../support/bundles.js';
import { everything, fineGrained, scopedTenant } from '../support/scoped.js';
import { startController } from '../support/weir.js';
import { describeWithOlm } from './olm.js';

describeWithOlm("Under an OperatorGroup's service account, beside the real OLM", (cluster, olm) => {
  const readsSettings = { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] };
  const reader = [{ serviceAccountName: 'reader', rules: [readsSettings] }];
  const cases = {
    whole: { rules: everything, options: () => ({ objects: [configMap('settings')] }), installs: true },
    fine: { rules: [...fineGrained, readsSettings], installs: true },
    escalating: { rules: fineGrained, installs: false },
    wide: { rules: everything, options: () => ({ clusterPermissions: reader }), installs: false },
    hooked: { rules: everything, options: (pkg) => ({ webhooks: [validatingWebhook(pkg)] }), installs: false },
  };
  const bundles = ['olm', 'weir'].flatMap((by) =>
    Object.entries(cases).map(([name, { options }]) =>
      bundle(`${name}-${by}`, '1.0.0', { crd: ['v1'], ...options?.(`${name}-${by}`) }),
    ),
  );

  /** For each case: whether it was installed, and whether its CRD was written. */
  const outcomes = (by) =>
    Promise.all(
      Object.entries(cases).map(async ([name, { rules }]) => {
        const [user, pkg] = [await scopedTenant(cluster, rules), `${name}-${by}`];
        // OLM acts with the account's token, which no controller makes here.
        const token = await cluster.plane.tokenFor(user.namespace, 'scoped');
        await cluster.client.create({
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: {
            namespace: user.namespace,
            name: 'token',
            annotations: { 'kubernetes.io/service-account.name': 'scoped' },
          },
          type: 'kubernetes.io/service-account-token',
          stringData: { token },
        });
        await user.subscribe(pkg, { sourceNamespace: 'olm' });
        const isInstalled = await eventually(
          async () => {
            const statuses = [...(await user.list(ClusterServiceVersion)), ...(await user.list(InstallPlan))].map(
              ({ status }) => status,
            );
            const succeeded = statuses.some((status) => status?.phase === 'Succeeded');
            expect(
              succeeded || JSON.stringify(statuses).includes('forbidden'),
              `${pkg}: ${JSON.stringify(statuses)}`,
            ).to.equal(true);
            return [succeeded];
          },
          { timeout: 120_000 },
        );
        return [
          ...isInstalled,
          (await cluster.client.get(CustomResourceDefinition, { name: crdNameOf(pkg) })) !== undefined,
        ];
      }),
    );

  it('installs what OLM installs, and refuses the rest without the CRD that OLM leaves', async () => {
    cluster.plane.rollOutDeployments();
    await olm.start();
    await olm.publish(bundles);
    expect(await outcomes('olm')).to.eql(Object.values(cases).map(({ installs }) => [installs, true]));
    await olm.stop();

    const weir = await startController(cluster.kubeconfig);
    try {
      expect(await outcomes('weir')).to.eql(Object.values(cases).map(({ installs }) => [installs, installs]));
      for (const by of ['olm', 'weir'])
        expect(
          (await cluster.client.get(ClusterRole, { name: `${crdNameOf(`whole-${by}`)}-v1-view` })).rules[0].verbs,
        ).to.eql(['get', 'list', 'watch']);

      // What OLM installed is taken over, and its CRD with it.
      await eventually(async () => {
        const { metadata } = await cluster.client.get(CustomResourceDefinition, { name: crdNameOf('whole-olm') });
        expect(metadata.annotations).to.include({ 'weir.dev/provided': 'whole-olm@1.0.0' });
      });
    } finally {
      await weir.stop();
    }
  });
});
