import { Gather, Role, RoleBinding, toKeys } from '../../index.js';
import type { Client, Context, KubeObject, Manager, ObjectName, Sink } from '../../index.js';
import { conditionLabel } from '../../olm/names.js';
import { OperatorCondition } from '../../types/olm/index.js';
import { isUninstalled, provideCondition, removeConditions, versionWithCondition } from './rules/condition-writes.js';
import { operatorOf } from './rules/operator-keys.js';
import type { PlannedRun } from './rules/run.js';
import { inSequence } from './rules/writes.js';

export interface ConditionLookups {
  /** An operator's Roles and bindings for its conditions. */
  rightsOf(operator: string): KubeObject[];
  /** Undefined also while the cache cannot be filled. */
  cached(name: ObjectName): Promise<KubeObject | undefined>;
}

/**
 * Adds the writes for an operator's OperatorConditions. They are not in its set: they have to outlast a hop until the old
 * pods have gone, and an OperatorGroup's account has no right to write them.
 */
export class PlanConditions extends Gather<PlannedRun> {
  constructor(
    private readonly lookups: ConditionLookups,
    private readonly client: Pick<Client, 'get'>,
  ) {
    super('plan conditions');
  }

  protected async read(run: PlannedRun, { signal }: Context): Promise<PlannedRun> {
    const { operator } = run;
    const rights = this.lookups.rightsOf(operator.key);
    const installed = versionWithCondition(run);
    const name = installed && { namespace: operator.namespace, name: installed.release.name };
    const found = name && ((await this.lookups.cached(name)) ?? (await this.#fromServer(name, signal)));
    if (found instanceof Error) return { ...run, error: found };
    const provided = installed ? provideCondition(operator, installed, found !== undefined, rights) : [];
    const removed = removeConditions(run, rights).filter(({ length }) => length > 0);
    // The evidence of an uninstall goes with the run's other writes, so those wait until this has succeeded.
    const isLast = removed.length > 0 && isUninstalled(run);
    const stages = isLast ? removed : inSequence('conditions', [...provided, ...removed]);
    return {
      ...run,
      stages: [...stages.filter(({ length }) => length > 0), ...run.stages],
      uninstalls: run.uninstalls || isLast,
    };
  }

  #fromServer(name: ObjectName, signal: AbortSignal): Promise<KubeObject | Error | undefined> {
    return this.client.get(OperatorCondition, name, { signal }).catch((error: Error) => error);
  }
}

/** Watches the Roles and bindings of OperatorConditions, and queues an operator when one of its own changes. */
export function watchConditionRights(
  manager: Manager,
  queue: Sink<string>,
  namespace: string | undefined,
): ConditionLookups['rightsOf'] {
  const indexes = [Role, RoleBinding].map((kind) => {
    const informer = manager.informer<KubeObject>(kind, { namespace, labelSelector: conditionLabel });
    informer.to(queue, toKeys(operatorOf));
    return informer.cache.index(operatorOf);
  });
  return (key) => indexes.flatMap((index) => index.get(key));
}
