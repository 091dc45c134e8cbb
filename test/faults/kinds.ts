import { kindOf } from '../../src/index.js';
import { servedKinds } from '../../src/types/served.js';

export const webhookConfigurations = kindOf({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
});

/** Every kind that a set or an operator of these suites can leave behind. */
export const writtenKinds = [
  ...servedKinds,
  ...['ConfigMap', 'Secret', 'Service', 'ServiceAccount'].map((name) => kindOf({ apiVersion: 'v1', kind: name })),
  ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map((name) =>
    kindOf({ apiVersion: 'rbac.authorization.k8s.io/v1', kind: name }),
  ),
  kindOf({ apiVersion: 'apps/v1', kind: 'Deployment' }),
  kindOf({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' }),
  webhookConfigurations,
];
