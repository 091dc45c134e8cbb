import { tenant } from './weir.js';

const rule = (group, resources, verbs) => ({ apiGroups: [group], resources, verbs });
const write = ['get', 'create', 'update', 'patch'];
const manage = [...write, 'list', 'watch', 'delete'];

/** The two sets of rights that OLM documents for an OperatorGroup's account, each within its namespace. */
export const everything = [rule('*', ['*'], ['*'])];
export const fineGrained = [
  rule('operators.coreos.com', ['clusterserviceversions', 'subscriptions'], write),
  rule('rbac.authorization.k8s.io', ['rolebindings', 'roles'], write),
  rule('', ['serviceaccounts', 'services'], write),
  rule('', ['pods'], manage),
  rule('apps', ['deployments'], manage),
];

/** A tenant whose OperatorGroup targets its own namespace, and names the account `scoped`, which has these rules there. */
export async function scopedTenant(cluster, rules, items = []) {
  const user = await tenant(cluster, items);
  const metadata = { namespace: user.namespace, name: 'scoped' };
  const apiVersion = 'rbac.authorization.k8s.io/v1';
  const grant = (rules) => cluster.client.apply({ apiVersion, kind: 'Role', metadata, rules });
  await cluster.client.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata });
  await grant(rules);
  await cluster.client.apply({
    apiVersion,
    kind: 'RoleBinding',
    metadata,
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'scoped' },
    subjects: [{ kind: 'ServiceAccount', ...metadata }],
  });
  await user.group({ serviceAccountName: 'scoped', targetNamespaces: [user.namespace] });
  return { ...user, grant };
}

/** The fields that put the operator `team/app` of the tests with no cluster under such a group. */
export const scoped = {
  groups: [{ metadata: { name: 'group' }, spec: { serviceAccountName: 'scoped', targetNamespaces: ['team'] } }],
  scope: { operatorGroup: 'group', targets: ['team'], serviceAccount: 'scoped' },
};
