import { expect } from 'chai';
import { packCatalog } from '../../../../src/olm/catalog/pack.js';
import { readCatalog } from '../../../../src/olm/catalog/paths.js';
import { catalogFile, subscriptionTo } from '../../../olm/support/bundles.js';
import { object } from '../../../slices/objects.js';
import type { Scene } from '../scene.js';

/** An admission policy, with its binding, that denies each write of a resource for which `expression` is false. */
export function policy(name: string, group: string, resource: string, expression: string, message: string) {
  const admission = 'admissionregistration.k8s.io/v1';
  const rule = { apiGroups: [group], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: [resource] };
  const spec = { matchConstraints: { resourceRules: [rule] }, validations: [{ expression, message }] };
  const binding = { policyName: name, validationActions: ['Deny'] };
  return [
    object(admission, 'ValidatingAdmissionPolicy', name, { spec }),
    object(admission, 'ValidatingAdmissionPolicyBinding', name, { spec: binding }),
  ];
}

/** Publishes one package's bundles in the scene's namespace, and subscribes to it. */
export async function subscribe(scene: Scene, bundles, fields = {}) {
  const { hub, namespace } = scene;
  const { archive } = await readCatalog([catalogFile(bundles)]);
  const catalog = packCatalog(archive, { name: 'catalog', namespace });
  const annotations = { 'weir.dev/uninstall-on-delete': 'true' };
  const subscription = subscriptionTo(bundles[0].package, {
    namespace,
    sourceNamespace: namespace,
    annotations,
    ...fields,
  });
  for (const each of [...catalog, subscription]) await hub.apply(each);

  const installed = (version: string) =>
    scene.until(async () => {
      const { status = {} } = await hub.get(subscription);
      const wanted = { installedCSV: `${subscription.spec.name}.v${version}`, state: 'AtLatestKnown' };
      expect(status, JSON.stringify(status)).to.include(wanted);
    });
  async function uninstall() {
    scene.protect();
    await hub.delete(subscription);
    await scene.gone(subscription);
    await scene.gone({ ...subscription, kind: 'Deployment' });
  }
  async function withdrawCatalog() {
    for (const each of catalog) await hub.delete(each);
  }
  return { subscription, installed, uninstall, withdrawCatalog };
}
