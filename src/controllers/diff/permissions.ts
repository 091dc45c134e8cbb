import { allows, rightsIn, type Right } from '../subscriptions/rules/rights.js';
import type { Grant, Rule } from './grants.js';

/**
 * The budget for comparing rights with rules. A rule that exceeds it is shown whole, unless the other side has the same
 * rule.
 */
const mostComparisons = 2_000_000;

/** A line for each rule of `grants`, cut down to what the same holder does not have from `others`. */
export function permissionsBeyond(grants: readonly Grant[], others: readonly Grant[]): string[] {
  const lines = new Set<string>();
  const byHolder = new Map<string, Grant[]>();
  for (const grant of others) {
    if (!byHolder.has(grant.holder)) byHolder.set(grant.holder, []);
    byHolder.get(grant.holder)!.push(grant);
  }
  let room = mostComparisons;
  for (const { holder, namespace, rules, foreign } of grants) {
    const held = (byHolder.get(holder) ?? []).filter((other) => !other.namespace || other.namespace === namespace);
    const heldRules = held.flatMap(({ rules }) => rules);
    const identical = new Set(heldRules.map((rule) => JSON.stringify(rule)));
    const scope = namespace ? `in ${namespace}` : isIndirect(holder) ? 'where bound' : 'cluster-wide';
    const say = (what: string): unknown => lines.add(`${holder}, ${scope}: ${what}`);

    for (const role of foreign) if (!held.some((other) => other.foreign.includes(role))) say(`all that ${role} allows`);
    for (const given of rules.filter((rule) => !identical.has(JSON.stringify(rule)))) {
      // RBAC ignores URLs in a namespace.
      const rule = namespace ? { ...given, nonResourceURLs: [] } : given;
      const cost = sizeOf(rule) * Math.max(100, heldRules.length);
      if (cost > room) say(describeWhole(rule));
      else {
        room -= cost;
        describe(rightsIn([rule], undefined).filter((right) => !allows(heldRules, right))).forEach(say);
      }
    }
  }
  // The set's own accounts matter most, and a long section loses its end.
  return [...lines].sort((a, b) => Number(isIndirect(a)) - Number(isIndirect(b)) || (a < b ? -1 : 1));
}

const isIndirect = (holder: string): boolean => holder.startsWith('Holders of');

function sizeOf({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: Rule): number {
  return verbs.length * (apiGroups.length * resources.length * (resourceNames.length || 1) + nonResourceURLs.length);
}

/** Resources that get the same verbs share a line. */
function describe(rights: readonly Right[]): string[] {
  const verbsOn = grouped(
    rights.map(({ verb, group, resource = '', name, url }) => [
      url ??
        resource.replace(/^[^/]*/, (kind) => (group ? `${kind}.${group}` : kind)) +
          (name === undefined ? '' : ` named ${name}`),
      verb,
    ]),
  );
  const targetsOf = grouped([...verbsOn].map(([target, verbs]) => [verbs, target]));
  return [...targetsOf].map(([verbs, targets]) => `${verbs} on ${targets}`);
}

function grouped(pairs: readonly (readonly [string, string])[]): Map<string, string> {
  const groups = new Map<string, Set<string>>();
  for (const [key, value] of pairs) groups.set(key, (groups.get(key) ?? new Set<string>()).add(value));
  return new Map([...groups].map(([key, values]) => [key, [...values].sort().join(', ')]));
}

function describeWhole({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: Rule): string {
  const names = resourceNames.length > 0 ? ` named ${resourceNames.join(', ')}` : '';
  return `${verbs.join(', ')} on ${[...resources, ...nonResourceURLs].join(', ')} of the groups ${JSON.stringify(apiGroups)}${names}`;
}
