import { packCatalog } from '../../../src/olm/catalog/pack.js';
import { readCatalog } from '../../../src/olm/catalog/paths.js';
import { catalogFile, chain, configMap, crdNameOf, subscriptionTo } from '../../olm/support/bundles.js';
import type { Dice } from './dice.js';
import type { ClusterName, Want } from './ledger.js';
import type { Users } from './users.js';

export const operatorNamespaces = ['team-a', 'team-b', 'team-c'];
const packages = ['alpha', 'beta', 'gamma'];
const lastMajor = 12;

export interface WantedOperator {
  namespace: string;
  package: string;
  cluster: ClusterName;
  /** The highest major version that its Subscription allows. */
  limit: number;
  setting: string;
  uninstallsOnDelete: boolean;
}

export function subscriptionFor({
  namespace,
  package: pkg,
  cluster,
  limit,
  setting,
  uninstallsOnDelete,
}: WantedOperator) {
  const annotations = {
    ...(limit < Infinity && { 'weir.dev/version': `<=${limit}.0.0` }),
    ...(cluster !== 'hub' && { 'weir.dev/clusters': cluster }),
    ...(uninstallsOnDelete && { 'weir.dev/uninstall-on-delete': 'true' }),
  };
  return subscriptionTo(pkg, { namespace, annotations, config: { env: [{ name: 'SETTING', value: setting }] } });
}

/** What people do with Subscriptions and their catalog. */
export class Operators {
  readonly all: WantedOperator[] = [];
  #newest = 1;
  #serial = 0;

  constructor(
    private readonly users: Users,
    private readonly dice: Dice,
  ) {}

  versionOf({ limit }: WantedOperator) {
    return `${Math.min(limit, this.#newest)}.0.0`;
  }

  wants(): Want[] {
    return this.all.flatMap((operator) => {
      const { namespace, package: pkg, cluster, setting } = operator;
      const version = this.versionOf(operator);
      const named = (kind, name, fields = {}) => ({ kind, metadata: { namespace, name }, ...fields });
      const csv = `${pkg}.v${version}`;
      const condition = cluster === 'hub' ? [{ name: 'OPERATOR_CONDITION_NAME', value: csv }] : [];
      const env = [{ name: 'SETTING', value: setting }, ...condition];
      const container = { image: `example.com/${pkg}:${version}`, env };
      const installed = [
        { kind: 'CustomResourceDefinition', metadata: { name: crdNameOf(pkg) } },
        named('ServiceAccount', pkg),
        named('ConfigMap', `${pkg}-settings`, { data: { version } }),
        named('ConfigMap', `${pkg}-only-in-${version}`),
        named('Deployment', pkg, { spec: { template: { spec: { containers: [container] } } } }),
      ];
      const records = [
        named('Subscription', pkg, { status: { installedCSV: csv, currentCSV: csv, state: 'AtLatestKnown' } }),
        named('ClusterServiceVersion', csv, { status: { phase: 'Succeeded' } }),
      ];
      return [
        ...installed.map((object) => ({ cluster, object })),
        ...records.map((object): Want => ({ cluster: 'hub', object })),
      ];
    });
  }

  async release() {
    if (this.#newest === lastMajor) return;
    const versions = Array.from({ length: ++this.#newest }, (_, index) => `${index + 1}.0.0`);
    const bundlesOf = (pkg) =>
      chain(pkg, versions, (version) => ({
        modes: ['OwnNamespace'],
        crd: ['v1'],
        objects: [configMap(`${pkg}-settings`, { version }), configMap(`${pkg}-only-in-${version}`)],
      }));
    const { archive } = await readCatalog([catalogFile(packages.flatMap(bundlesOf))]);
    this.users.record();
    for (const object of packCatalog(archive, { name: 'catalog', namespace: 'olm' }))
      await this.users.hub.apply(object);
    return `release ${versions.at(-1)}`;
  }

  async subscribe(cluster: ClusterName = this.dice.chance(0.35) ? 'east' : 'hub') {
    const { dice, users } = this;
    const operator = {
      namespace: dice.pick(operatorNamespaces),
      package: dice.pick(packages),
      cluster,
      limit: dice.chance(0.3) ? Infinity : dice.between(1, this.#newest),
      setting: `${++this.#serial}`,
      uninstallsOnDelete: dice.chance(0.7),
    };
    if (await users.hub.get(subscriptionFor(operator))) return;
    // The last Subscription of this name has gone, which says that every delete for its operator is over.
    for (const id of users.ledger.doubted) if (id.includes(` ${nameOf(operator)}`)) users.ledger.doubted.delete(id);
    this.all.push(operator);
    await this.#put(operator);
    return `subscribe to ${nameOf(operator)} on ${cluster}, up to version ${operator.limit}`;
  }

  async edit() {
    const { dice } = this;
    const operator = dice.pick(this.all);
    if (!operator) return;
    if (dice.chance(0.6)) operator.setting = `${++this.#serial}`;
    if (dice.chance(0.5) && operator.limit < this.#newest) operator.limit += dice.between(1, 2);
    if (dice.chance(0.15)) operator.cluster = operator.cluster === 'hub' ? 'east' : 'hub';
    await this.#put(operator);
    return `edit ${nameOf(operator)}: on ${operator.cluster}, up to version ${operator.limit}, setting ${operator.setting}`;
  }

  /** An operator that does not go with its Subscription gets a new one, which has to adopt it. */
  async unsubscribe() {
    const operator = this.dice.pick(this.all);
    if (!operator) return;
    if (operator.uninstallsOnDelete) return this.remove(operator);
    await this.users.hub.delete(subscriptionFor(operator));
    await this.#put(operator);
    return `delete the Subscription ${nameOf(operator)}, and make it again`;
  }

  /** Unless it uninstalls on delete, the operator must be at rest, so that its ClusterServiceVersion is known. */
  async remove(operator: WantedOperator) {
    const { hub } = this.users;
    const name = `${operator.package}.v${this.versionOf(operator)}`;
    this.all.splice(this.all.indexOf(operator), 1);
    this.users.record();
    await hub.delete(subscriptionFor(operator));
    if (!operator.uninstallsOnDelete)
      await hub.delete({ kind: 'ClusterServiceVersion', metadata: { namespace: operator.namespace, name } });
    return `remove ${nameOf(operator)}`;
  }

  async #put(operator: WantedOperator) {
    this.users.record();
    await this.users.hub.apply(subscriptionFor(operator));
  }
}

export const nameOf = (operator: WantedOperator) => `${operator.namespace}/${operator.package}`;
