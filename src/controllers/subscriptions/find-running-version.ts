import valid from 'semver/functions/valid.js';
import {
  ClusterRole,
  CustomResourceDefinition,
  Deployment,
  Gather,
  type Client,
  type Context,
  type KubeObject,
} from '../../index.js';
import { annotations } from '../../olm/names.js';
import { findSource, unsatisfiable } from '../../olm/resolve/offers.js';
import { setIdOf } from '../../slices/identity.js';
import { markOf } from '../../slices/mark.js';
import { setLabel } from '../../slices/names.js';
import { clusterOf } from '../../slices/set.js';
import { headName, isDeleted, newest, type Operator } from './rules/operator.js';
import { isForFleet } from './rules/placement.js';

/**
 * Before a first install, looks for objects that the operator's set has applied already. A restore may bring those and
 * the Subscription back before the set, and to start at `startingCSV` would then be a downgrade.
 */
export class FindRunningVersion extends Gather<Operator> {
  constructor(private readonly client: Pick<Client, 'list'>) {
    super('find running version');
  }

  protected read(operator: Operator, { signal }: Context): Promise<Operator> {
    return this.#find(operator, signal).catch((error: Error) => ({ ...operator, running: error }));
  }

  async #find(operator: Operator, signal: AbortSignal): Promise<Operator> {
    const { subscription, namespace, heads, catalogs, groups, csvs } = operator;
    const local = subscription && !isForFleet(subscription);
    const pkg = local && findSource(subscription, catalogs)?.catalog?.packages.get(operator.package);
    if (!pkg || heads.some((head) => !clusterOf(head))) return operator;

    const set = headName(operator.package, undefined);
    const selection = { namespace, labelSelector: `${setLabel}=${setIdOf({ namespace, name: set })}`, signal };
    const isApplied = (object: KubeObject): boolean => markOf(object) !== undefined && !isDeleted(object);
    const deployments = (await this.client.list(Deployment, selection)).filter(isApplied);
    if (deployments.length === 0 && !operator.hasAppliedCrds) return operator;

    const refuse = (fault: string, remedy: string): Operator => {
      const message = `Deployment ${deployments[0]?.metadata.name} was installed by ResourceSlice ${set}, which is missing, and ${fault}; ${remedy}.`;
      return { ...operator, running: unsatisfiable(message) };
    };
    const group = deployments[0]?.spec?.template.metadata?.annotations?.['olm.operatorGroup'];
    if (group && groups.length === 0)
      return refuse(`so is its OperatorGroup ${group}`, 'restore or create one of them');

    const shared = await Promise.all(
      [CustomResourceDefinition, ClusterRole].map((kind) =>
        this.client.list<KubeObject>(kind, { ...selection, metadataOnly: true }),
      ),
    );
    const versions = [
      ...deployments.map(({ metadata }) => metadata.annotations?.[annotations.installedVersion]),
      ...shared.flat().map((object) => markOf(object)?.shared?.version),
    ].filter((version): version is string => valid(version) !== null);
    if (versions.length === 0 && deployments.length > 0 && csvs.length === 0)
      return refuse('nothing tells its version', 'restore that, or delete the Deployment to install afresh');
    const nameOf = (version: string): string =>
      [...pkg.bundles.values()].find((bundle) => bundle.version === version)?.name ?? `${pkg.name}.v${version}`;
    return { ...operator, running: newest(versions.map((version) => ({ name: nameOf(version), version }))) };
  }
}
