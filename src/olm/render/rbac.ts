import type { Unstructured } from '../../types/object.js';
import { aggregationLabel, type AccessLevel } from '../operator-group.js';
import type { ParsedCsv, Permission } from './csv.js';
import { goHash, join } from './names.js';
import { watchesAll, type Placement } from './placement.js';
import { servingDeployments } from './webhooks.js';

const apiGroup = 'rbac.authorization.k8s.io';
const apiVersion = `${apiGroup}/v1`;
const readNamespaces = { verbs: ['get', 'list', 'watch'], apiGroups: [''], resources: ['namespaces'] };
const reviewCallers = [
  { verbs: ['create'], apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'] },
  { verbs: ['create'], apiGroups: ['authorization.k8s.io'], resources: ['subjectaccessreviews'] },
];

/** The operator's accounts, and a role and a binding for each of its permissions. */
export function renderRbac(csv: ParsedCsv, placement: Placement): Unstructured[] {
  const { permissions, clusterPermissions } = csv.spec.install.spec;
  const { namespace, uniqueNames, asV0, reviewsCallers } = placement;
  // An operator elects its leader and reads its settings in its own namespace, whichever it watches.
  const targets = [...new Set([...placement.targets, ...(asV0 ? [namespace] : [])])];

  const grant = (permission: Permission, target?: string): Unstructured[] => {
    const account = accountOf(permission);
    const rules = permission.rules.map(compact);
    const item = { ...permission, rules: rules.length > 0 ? rules : null };
    const hash = goHash(uniqueNames && target !== namespace ? { ...item, namespace } : item);
    const name = join(`${csv.metadata.name}-${account}`, hash);
    const metadata = { name, ...(target && { namespace: target }) };
    const kind = target ? 'Role' : 'ClusterRole';
    const subjects = [{ kind: 'ServiceAccount', name: account, namespace }];
    return [
      { apiVersion, kind, metadata, rules },
      { apiVersion, kind: `${kind}Binding`, metadata, subjects, roleRef: { apiGroup, kind, name } },
    ];
  };

  const accounts = [...new Set([...permissions, ...clusterPermissions].map(accountOf))].filter(
    (name) => name !== 'default',
  );
  return [
    ...accounts.map((name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } })),
    ...[...clusterPermissions, ...(reviewsCallers ? reviewPermissions(csv) : [])].flatMap((each) => grant(each)),
    ...permissions.flatMap((permission) =>
      watchesAll(placement)
        ? grant({ ...permission, rules: [...permission.rules, readNamespaces] })
        : targets.flatMap((target) => grant(permission, target)),
    ),
  ];
}

/** OLM v0 grants these unasked, so some bundles that guard their metrics with them do not list them. */
function reviewPermissions(csv: ParsedCsv): Permission[] {
  return csv.spec.install.spec.deployments
    .filter(({ name }) => servingDeployments(csv).includes(name))
    .map(({ spec }) => ({ serviceAccountName: spec.template.spec?.serviceAccountName ?? '', rules: reviewCallers }));
}

/** OLM v0's roles that let a namespace's admins, editors and viewers use the operator's kinds. */
export function renderUserRoles({ spec }: ParsedCsv): Unstructured[] {
  return spec.customresourcedefinitions.owned.flatMap(({ name: crd, version, kind }) => {
    const [plural, ...group] = crd.split('.');
    const labelsFor = (level: AccessLevel): Record<string, string> => ({
      [`${apiGroup}/aggregate-to-${level}`]: 'true',
      [aggregationLabel({ group: group.join('.'), version, kind }, level)]: 'true',
    });
    const role = (suffix: string, level: AccessLevel, rule: object): Unstructured => ({
      apiVersion,
      kind: 'ClusterRole',
      metadata: { name: `${crd}-${version}-${suffix}`, labels: labelsFor(level) },
      rules: [rule],
    });
    const use = (...verbs: string[]): object => ({ verbs, apiGroups: [group.join('.')], resources: [plural] });
    return [
      role('admin', 'admin', use('*')),
      role('edit', 'edit', use('create', 'update', 'patch', 'delete')),
      role('view', 'view', use('get', 'list', 'watch')),
      role('crdview', 'view', {
        verbs: ['get'],
        apiGroups: ['apiextensions.k8s.io'],
        resources: ['customresourcedefinitions'],
        resourceNames: [crd],
      }),
    ];
  });
}

function accountOf({ serviceAccountName }: Permission): string {
  return serviceAccountName || 'default';
}

function compact({ verbs, ...scope }: Permission['rules'][number]): object {
  return { verbs, ...Object.fromEntries(Object.entries(scope).filter(([, values]) => values?.length)) };
}
