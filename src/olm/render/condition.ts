import type { Unstructured } from '../../types/object.js';
import { OperatorCondition } from '../../types/olm/index.js';
import type { ParsedCsv } from './csv.js';

const apiGroup = 'rbac.authorization.k8s.io';

export interface RenderedCondition {
  readonly condition: Unstructured;
  readonly role: Unstructured;
  readonly binding: Unstructured;
}

/**
 * A version's OperatorCondition, and its accounts' right to write that. The Role's name has a suffix that OLM's lacks:
 * a bundle chooses its CSV's name, and must not be able to have just any Role of the namespace overwritten.
 */
export function renderCondition(
  { spec }: ParsedCsv,
  { name, namespace }: { name: string; namespace: string },
): RenderedCondition {
  const { clusterPermissions, permissions, deployments } = spec.install.spec;
  const named = [...clusterPermissions, ...permissions].flatMap(({ serviceAccountName }) => serviceAccountName || []);
  const serviceAccounts = named.length > 0 ? [...new Set(named)] : ['default'];
  const { apiVersion, kind, group, plural } = OperatorCondition;
  const rbac = { apiVersion: `${apiGroup}/v1`, metadata: { name: `${name}-operator-condition`, namespace } };
  return {
    condition: {
      apiVersion,
      kind,
      metadata: { name, namespace },
      spec: { serviceAccounts, deployments: deployments.map(({ name }) => name) },
    },
    role: {
      ...rbac,
      kind: 'Role',
      rules: [{ verbs: ['get', 'update', 'patch'], apiGroups: [group], resources: [plural], resourceNames: [name] }],
    },
    binding: {
      ...rbac,
      kind: 'RoleBinding',
      subjects: serviceAccounts.map((name) => ({ kind: 'ServiceAccount', name, namespace })),
      roleRef: { apiGroup, kind: 'Role', name: rbac.metadata.name },
    },
  };
}

/** The name of the OperatorCondition that such a Role or binding is for. */
export function conditionNameOf({ metadata }: Pick<Unstructured, 'metadata'>): string {
  return metadata.name.replace(/-operator-condition$/, '');
}
