import { z } from 'zod';
import { canonicalJson } from '../../formats/digest.js';
import { keyOf, type Unstructured } from '../../index.js';
import { groupKindOf, identityOf } from '../../slices/identity.js';
import { boundRoleOf } from '../subscriptions/rules/rights.js';
import { listOf, mapOf, Text, Texts } from './lenient.js';

const Rule = mapOf({ verbs: Texts, apiGroups: Texts, resources: Texts, resourceNames: Texts, nonResourceURLs: Texts });
export type Rule = z.output<typeof Rule>;

const Subjects = listOf(mapOf({ kind: Text, name: Text, namespace: Text }));
const Selector = z.looseObject({ matchLabels: z.record(z.string(), z.string()).catch({}) }).catch({ matchLabels: {} });
const Role = mapOf({ rules: listOf(Rule), aggregationRule: mapOf({ clusterRoleSelectors: listOf(Selector) }) });

/** What one role gives to one holder, in a namespace or else cluster-wide. */
export interface Grant {
  readonly holder: string;
  readonly namespace: string | undefined;
  readonly rules: readonly Rule[];
  /** The roles that the set does not hold, so that their rules are unknown. */
  readonly foreign: readonly string[];
}

type Content = Pick<Grant, 'rules' | 'foreign'> & { readonly members: readonly Unstructured[] };

const isRole = (object: Unstructured): boolean =>
  /^(Cluster)?Role\.rbac\.authorization\.k8s\.io$/.test(groupKindOf(object));
const aggregatesTo = /^rbac\.authorization\.k8s\.io\/aggregate-to-(.+)$/;

/**
 * Who gets which rules from a set. A role that the set binds to nobody is known by its name only if the `other` revision
 * has it too, so that a new name is no change.
 */
export function grantsIn(objects: readonly Unstructured[], other: readonly Unstructured[]): Grant[] {
  const roles = new Map(objects.filter(isRole).map((role) => [identityOf(role), role]));
  const contents = new Map([...roles].map(([identity, role]) => [identity, contentOf(role, [...roles.values()])]));
  // The members of an aggregated role count through it.
  const bound = new Set([...contents.values()].flatMap(({ members }) => members.map(identityOf)));
  const byBindings = objects.flatMap((binding) => {
    const role = boundRoleOf(binding);
    if (!role) return [];
    const content = contents.get(identityOf(role)) ?? { rules: [], foreign: [`${role.kind} ${role.metadata.name}`] };
    const namespace = binding.kind === 'RoleBinding' ? binding.metadata.namespace : undefined;
    return Subjects.parse(binding.subjects).map(({ kind, name, namespace: home }) => {
      bound.add(identityOf(role));
      const holder = `${kind} ${kind === 'ServiceAccount' ? keyOf({ namespace: home || namespace, name }) : name}`;
      return { holder, namespace, ...content };
    });
  });

  const lasting = new Set(other.map(identityOf));
  const boundElsewhere = new Set(other.flatMap((binding) => boundRoleOf(binding) ?? []).map(identityOf));
  const byRoles = [...roles].flatMap(([identity, { kind, metadata }]) => {
    const holders = Object.entries(kind === 'ClusterRole' ? (metadata.labels ?? {}) : {}).flatMap(([label, value]) =>
      aggregatesTo.test(label) && value === 'true' ? label.replace(aggregatesTo, 'Holders of ClusterRole $1') : [],
    );
    // Where a binding comes or goes, its subjects tell the change.
    const isLoose = holders.length === 0 && !bound.has(identity) && !boundElsewhere.has(identity);
    if (isLoose)
      holders.push(lasting.has(identity) ? `Holders of ${kind} ${metadata.name}` : `Holders of an unbound ${kind}`);
    const namespace = kind === 'Role' ? metadata.namespace : undefined;
    return holders.map((holder) => ({ holder, namespace, ...contents.get(identity)! }));
  });
  return [...byBindings, ...byRoles];
}

/** An aggregated role has the rules of the roles that it selects, of which the set may hold only some. */
function contentOf(role: Unstructured, roles: readonly Unstructured[]): Content {
  const { rules, aggregationRule } = Role.parse(role);
  const selectors = aggregationRule.clusterRoleSelectors;
  if (selectors.length === 0) return { rules, foreign: [], members: [] };
  // Expressions are not evaluated, which errs towards showing a rule.
  const members = roles.filter(
    ({ kind, metadata: { labels } }) =>
      kind === 'ClusterRole' &&
      selectors.some(({ matchLabels }) => Object.entries(matchLabels).every(([key, value]) => labels?.[key] === value)),
  );
  return {
    rules: members.flatMap((member) => Role.parse(member).rules),
    foreign: selectors.map((selector) => `any ClusterRole that matches ${canonicalJson(selector)}`),
    members,
  };
}
