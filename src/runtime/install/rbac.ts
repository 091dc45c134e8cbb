import type { ClusterRole } from '../../types/builtin.js';
import type { Kind } from '../../types/kind.js';
import type { KubeObject } from '../../types/object.js';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | (string & {});
export type Rule = NonNullable<ClusterRole['rules']>[number];

export const leaseRule: Rule = {
  apiGroups: ['coordination.k8s.io'],
  resources: ['leases'],
  verbs: ['create', 'get', 'update'],
};

/** What a controller has said that it does, as RBAC rules. */
export class Permissions {
  /** Whether a controller is `for` a cluster-scoped kind. What that owns may be in any namespace. */
  reconcilesClusterScoped = false;
  readonly #verbs = new Map<string, Set<Verb>>();
  readonly #clusterWide = new Set<string>();

  /** With `clusterWide`, the right is needed outside the namespaces that the program is told to watch. */
  add(
    { group, plural, scope }: Kind,
    verbs: readonly Verb[],
    { subresource, clusterWide }: { subresource?: string | undefined; clusterWide?: boolean } = {},
  ): void {
    const key = `${group} ${subresource ? `${plural}/${subresource}` : plural}`;
    if (clusterWide || scope === 'Cluster') this.#clusterWide.add(key);
    this.#verbs.set(key, new Set([...(this.#verbs.get(key) ?? []), ...verbs]));
  }

  rules(where?: 'cluster' | 'namespaces'): Rule[] {
    const keys = [...this.#verbs.keys()].filter(
      (key) => !where || this.#clusterWide.has(key) === (where === 'cluster'),
    );
    return keys.sort().map((key) => {
      const [group = '', resource = ''] = key.split(' ');
      return { apiGroups: [group], resources: [resource], verbs: [...this.#verbs.get(key)!].sort() };
    });
  }
}

/** A ServiceAccount with its rights where it watches, and the right to hold a Lease in its own namespace. */
export function rbacObjects(
  name: string,
  namespace: string,
  { permissions, watched }: { permissions: Permissions; watched: readonly string[] },
): KubeObject[] {
  const group = 'rbac.authorization.k8s.io';
  const subjects = [{ kind: 'ServiceAccount', name, namespace }];
  const grant = (kind: string, metadata: KubeObject['metadata'], granted: Rule[]): KubeObject[] => {
    const role = { apiVersion: `${group}/v1`, kind, metadata, rules: granted };
    const roleRef = { apiGroup: group, kind, name: metadata.name };
    const binding = { apiVersion: `${group}/v1`, kind: `${kind}Binding`, metadata: { ...metadata }, roleRef, subjects };
    return [role, binding];
  };
  const everywhere = permissions.rules(watched.length > 0 ? 'cluster' : undefined);
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } },
    ...(everywhere.length > 0 ? grant('ClusterRole', { name }, everywhere) : []),
    ...watched.flatMap((each) => grant('Role', { name, namespace: each }, permissions.rules('namespaces'))),
    ...grant('Role', { name: `${name}-leader-election`, namespace }, [leaseRule]),
  ];
}
