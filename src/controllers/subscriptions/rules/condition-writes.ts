import { isDeepStrictEqual } from 'node:util';
import type { KubeObject, Unstructured, Write } from '../../../index.js';
import { annotations, conditionLabel } from '../../../olm/names.js';
import { conditionNameOf, renderCondition } from '../../../olm/render/condition.js';
import { clusterOf } from '../../../slices/set.js';
import { OperatorCondition } from '../../../types/olm/index.js';
import { csvOf } from './health.js';
import { withLabels } from './olm-labels.js';
import { isDeleted, type Installed, type Operator } from './operator.js';
import { olmLabel } from './operator-keys.js';
import { annotate } from './records.js';
import type { OperatorRun } from './run.js';
import { deletions } from './writes.js';

/**
 * The version whose OperatorCondition is looked after. A fleet's operators have none, since the hub could not read it.
 * Two packages may give their CSVs one name, and the condition of that name goes with the CSV, or they would take turns.
 */
export function versionWithCondition({ operator, clusters }: OperatorRun): Installed | undefined {
  const { head, installed, paused } = clusters.find(({ name }) => name === undefined) ?? {};
  if (!operator.servesConditions || !head || isDeleted(head) || paused) return undefined;
  return installed && csvOf(operator, installed.release.name) ? installed : undefined;
}

/**
 * Makes what is missing of a version's OperatorCondition, Role and binding, and repairs the last two. The condition is
 * the operator's and the administrator's to write, so one that exists is never touched. `rights` are the operator's Roles
 * and bindings for conditions.
 */
export function provideCondition(
  { namespace, key }: Operator,
  { release, rendered }: Installed,
  exists: boolean,
  rights: readonly KubeObject[],
): Write[][] {
  const { condition, role, binding } = renderCondition(rendered.csv, { name: release.name, namespace });
  const labels = olmLabel(namespace, release.package);
  const repair = (wanted: Unstructured, field: string): Write[] => {
    const present = rights.find(({ kind, metadata }) => kind === wanted.kind && metadata.name === wanted.metadata.name);
    if (present && isDeepStrictEqual((present as Unstructured)[field], wanted[field])) return [];
    const object = annotate(withLabels(wanted, { ...labels, [conditionLabel]: 'true' }), {
      [annotations.operator]: key,
    });
    return [{ verb: 'apply', object }];
  };
  // The Role is the record by which the other two are removed, and no binding may name a Role with other rules.
  return [
    repair(role, 'rules'),
    [
      ...repair(binding, 'subjects'),
      ...(exists ? [] : [{ verb: 'apply', object: withLabels(condition, labels) } as const]),
    ],
  ];
}

/** Whether the last of an operator is being removed. A missing set is not enough, since a restore looks the same. */
export function isUninstalled({ operator, removalRequests }: OperatorRun): boolean {
  return removalRequests.length > 0 && operator.heads.length === 0;
}

function hasMovedToFleet({ operator, clusters }: OperatorRun): boolean {
  return clusters.length > 0 && clusters.every(({ name }) => name) && operator.heads.every(clusterOf);
}

/** An earlier version's pods may run until the installed one is ready, however many hops have failed in between. */
export function removeConditions(run: OperatorRun, rights: readonly KubeObject[]): Write[][] {
  const local = run.clusters.find(({ name, paused }) => name === undefined && !paused)?.installed;
  if (!isUninstalled(run) && !hasMovedToFleet(run) && !local?.state.ready) return [];
  const old = rights.filter((each) => conditionNameOf(each) !== local?.release.name);
  const [roles, bindings] = [old.filter(isRole), old.filter((each) => !isRole(each))];
  const { apiVersion, kind } = OperatorCondition;
  const conditions = (run.operator.servesConditions ? roles : []).map((role) => ({
    apiVersion,
    kind,
    metadata: { name: conditionNameOf(role), namespace: role.metadata.namespace },
  }));
  return [deletions([...conditions, ...bindings]), deletions(roles)];
}

const isRole = ({ kind }: KubeObject): boolean => kind === 'Role';
