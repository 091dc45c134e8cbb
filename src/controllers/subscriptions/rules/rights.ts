import { canonicalJson, digest } from '../../../formats/digest.js';
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding, type KubeObject } from '../../../index.js';
import { listOf } from '../../../olm/refusal.js';
import { readEntry } from '../../../slices/entry.js';
import { markOf } from '../../../slices/mark.js';
import { groupOf } from '../../../types/object.js';
import { compareShares } from '../../slices/rules/comparison.js';

export type PolicyRule = NonNullable<Role['rules']>[number];

/** One verb on one resource, or on one URL. With no `namespace` it is cluster-wide, and with no `name` it is on every object. */
export interface Right {
  readonly verb: string;
  readonly group?: string;
  readonly resource?: string;
  readonly name?: string | undefined;
  readonly url?: string;
  readonly namespace?: string | undefined;
}

/** What is asked of an account. It is met by `right`, or else by all of `orHold`. */
export interface Need {
  readonly right: Right;
  readonly orHold?: readonly Right[] | undefined;
}

export function rightOn({ apiVersion, metadata }: KubeObject, resource: string, verb: string): Right {
  return { verb, group: groupOf(apiVersion), resource, name: metadata.name, namespace: metadata.namespace };
}

/** What it takes to bring a live object to its manifest. One that is unchanged, or stays another set's, is not written. */
export function verbsToWrite(object: KubeObject, live: KubeObject | undefined, set: string): string[] {
  if (!live) return ['create', 'patch'];
  const mark = markOf(live);
  const { manifest, rules } = readEntry(object);
  const outranks = rules.shared?.name === mark?.shared?.name && compareShares(rules.shared, mark?.shared) > 0;
  const isChanged = mark?.set === set && mark.hash !== digest(canonicalJson(manifest));
  return !mark || outranks || isChanged ? ['patch'] : [];
}

/** The role that a binding refers to. */
export function boundRoleOf(object: KubeObject): KubeObject | undefined {
  if ((!RoleBinding.matches(object) && !ClusterRoleBinding.matches(object)) || !object.roleRef) return undefined;
  const { kind, name } = object.roleRef;
  const namespace = kind === Role.kind ? object.metadata.namespace : undefined;
  const role = { apiVersion: object.apiVersion, kind, metadata: { name, namespace } };
  return isRole(role) ? role : undefined;
}

/**
 * RBAC lets an account grant only what it holds itself, unless it may `escalate` the role, or `bind` it. For a binding,
 * `bound` is its role, if that can be found.
 */
export function needsToGrant(object: KubeObject, bound?: KubeObject): Need[] {
  const { namespace } = object.metadata;
  const role = isRole(object) ? object : boundRoleOf(object);
  if (!role) return [];
  const right = { ...rightOn(role, pluralOf(role.kind), role === object ? 'escalate' : 'bind'), namespace };
  const granting = role === object ? object : bound;
  return [{ right, orHold: granting && isRole(granting) ? grantedBy(granting, namespace) : undefined }];
}

function isRole(object: KubeObject): object is Role | ClusterRole {
  return Role.matches(object) || ClusterRole.matches(object);
}

const pluralOf = (kind: string): string => `${kind.toLowerCase()}s`;
const everything: PolicyRule = { verbs: ['*'], apiGroups: ['*'], resources: ['*'] };

/** An aggregated role may come to hold anything. */
function grantedBy(role: Role | ClusterRole, namespace: string | undefined): Right[] {
  const rules = 'aggregationRule' in role && role.aggregationRule ? [everything] : (role.rules ?? []);
  return rightsIn(rules, namespace);
}

/** Each single right that these rules give. A wildcard stays one. */
export function rightsIn(rules: readonly PolicyRule[], namespace: string | undefined): Right[] {
  return rules.flatMap(({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }) =>
    (verbs ?? []).flatMap((verb): Right[] => [
      ...(nonResourceURLs ?? []).map((url) => ({ verb, url, namespace })),
      ...(apiGroups ?? []).flatMap((group) =>
        (resources ?? []).flatMap((resource) =>
          (resourceNames?.length ? resourceNames : [undefined]).map((name) => ({
            verb,
            group,
            resource,
            name,
            namespace,
          })),
        ),
      ),
    ]),
  );
}

/** Whether these rules give a right, as RBAC matches them. */
export function allows(rules: readonly PolicyRule[], { verb, group = '', resource = '', name, url }: Right): boolean {
  const has = (list: string[] | undefined, ...values: string[]): boolean =>
    (list ?? []).some((each) => each === '*' || values.includes(each));
  const hasUrl = (pattern: string): boolean =>
    pattern === url || (pattern.endsWith('*') && url!.startsWith(pattern.replace(/\*+$/, '')));
  return rules.some(({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }) => {
    if (!has(verbs, verb)) return false;
    if (url !== undefined) return nonResourceURLs?.some(hasUrl);
    const isNamed = !resourceNames?.length || (name !== undefined && resourceNames.includes(name));
    return isNamed && has(apiGroups, group) && has(resources, resource, resource.replace(/^[^/]*\//, '*/'));
  });
}

/** Names what unmet needs lack, by place and resource. Each has only the missing rights left in its `orHold`. */
export function describeNeeds(unmet: readonly Need[]): string {
  const direct = unmet.flatMap(({ right, orHold }) => (orHold ? [] : right));
  const granted = unmet.flatMap(({ orHold = [] }) => orHold);
  const instead = unmet.flatMap(({ right, orHold }) => (orHold ? right : []));
  return [
    direct.length > 0 && describeRights(direct),
    granted.length > 0 &&
      `to grant the operator its roles, either ${describeRights(instead)}, or ${describeRights(granted)}`,
  ]
    .filter(Boolean)
    .join('; and, ');
}

function describeRights(rights: readonly Right[]): string {
  const verbs = new Map<string, Set<string>>();
  for (const { verb, group, resource, url, namespace } of rights) {
    const what = url ?? [resource, group].filter(Boolean).join('.');
    const key = `${what} ${namespace ? `in ${namespace}` : 'cluster-wide'}`;
    verbs.set(key, (verbs.get(key) ?? new Set<string>()).add(verb));
  }
  return listOf(
    [...verbs].map(([key, all]) => `${[...all].join('/')} on ${key}`),
    20,
  );
}
