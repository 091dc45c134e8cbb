import { bundle } from '../../../olm/support/bundles.js';
import { digest } from '../../../../src/formats/digest.js';
import { identityOf } from '../../../../src/slices/identity.js';
import { withMark } from '../../../../src/slices/mark.js';

// What OLM leaves of the package `app` in the namespace `team`, for the tests with no cluster.

const rbac = 'rbac.authorization.k8s.io/v1';
const apiVersions = {
  Deployment: 'apps/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  ValidatingWebhookConfiguration: 'admissionregistration.k8s.io/v1',
  ClusterServiceVersion: 'operators.coreos.com/v1alpha1',
};

/** `id` is as `idOf` prints it. */
export function object(id, metadata = {}, body = {}) {
  const [, kind, namespace, name] = /^(\w+) (.*)\/(.*)$/.exec(id);
  const apiVersion = apiVersions[kind] ?? (kind.includes('Role') ? rbac : 'v1');
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }), ...metadata }, ...body };
}

export const managed = { labels: { 'olm.managed': 'true' } };
export const labelled = (csv = 'app.v1.0.0', namespace = 'team') => ({
  labels: { ...managed.labels, 'olm.owner': csv, 'olm.owner.namespace': namespace },
});
export const owned = (name = 'app.v1.0.0') => ({ ownerReferences: [{ kind: 'ClusterServiceVersion', name }] });
export const manager = (name, fieldsV1, operation = 'Update') => ({ manager: name, operation, fieldsV1 });
export const inSet = (live) => withMark(live, { set: 'team/operator-app', id: identityOf(live), hash: digest('') });

export function csvOf(version, options = {}) {
  const { csv, properties } = bundle('app', version, options);
  const annotations = {
    'olm.operatorGroup': 'group',
    'operatorframework.io/properties': JSON.stringify({ properties }),
  };
  return { ...csv, metadata: { ...csv.metadata, namespace: 'team', ...managed, annotations } };
}

/** The Deployment, Role and binding of a version that watches its own namespace. */
export function runningAt(version) {
  const csv = `app.v${version}`;
  const name = `${csv}-app-hash`;
  return [
    object('Deployment team/app', { ...labelled(csv), ...owned(csv) }),
    object(`Role team/${name}`, labelled(csv), { rules: csvOf(version).spec.install.spec.permissions[0].rules }),
    object(`RoleBinding team/${name}`, labelled(csv), {
      roleRef: { kind: 'Role', name },
      subjects: [{ name: 'app', namespace: 'team' }],
    }),
  ];
}

export const installOf = (objects, fields = {}) => ({
  namespace: 'team',
  package: 'app',
  csvs: [csvOf('1.0.0')],
  plans: [],
  objects,
  ...fields,
});

export const scope = { operatorGroup: 'group', targets: ['team'] };
