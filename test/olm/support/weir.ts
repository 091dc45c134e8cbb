import { expect } from 'chai';
import { wireControllers, type WeirOptions } from '../../../src/controllers/index.js';
import { Manager, type Logger } from '../../../src/index.js';
import { packCatalog } from '../../../src/olm/catalog/pack.js';
import { readCatalog } from '../../../src/olm/catalog/paths.js';
import { ClusterServiceVersion, InstallPlan, Subscription } from '../../../src/types/olm/index.js';
import { eventually, type Cluster } from '../../support/index.js';
import { catalogFile, subscriptionTo } from './bundles.js';

/** Starts the whole controller in this process. Stop it with `manager.stop()`. */
export async function startController(kubeconfig: string, options: WeirOptions & { log?: Logger } = {}) {
  const manager = new Manager({
    kubeconfig,
    log: options.log ?? (process.env.WEIR_TEST_VERBOSE ? 'info' : 'silent'),
    shutdownGrace: 2000,
  });
  await wireControllers(manager, options);
  await manager.start();
  return manager;
}

/** Runs the controller and the Deployment stand-in around a suite. Deployments whose image is in `stuck` never roll out. */
export function useController(cluster: Cluster, options: WeirOptions = {}) {
  const running = {
    manager: undefined as unknown as Manager,
    stuck: new Set<string>(),
    async restart(whileDown = async () => {}) {
      await running.manager.stop();
      await whileDown();
      running.manager = await startController(cluster.kubeconfig, options);
    },
  };
  before(async function startWeir() {
    cluster.plane.rollOutDeployments({
      filter: ({ spec }) => !running.stuck.has(spec!.template.spec!.containers[0]!.image!),
    });
    running.manager = await startController(cluster.kubeconfig, options);
  });
  after(() => running.manager?.stop());
  return running;
}

/** Binds OLM's ClusterRole to an account, as an install of OLM in that namespace does. */
export const grantOlmRole = (cluster: Cluster, namespace: string, account = 'default') =>
  cluster.kubectl([
    'create',
    'clusterrolebinding',
    `olm-operator-binding-${namespace}`,
    '--clusterrole=system:controller:operator-lifecycle-manager',
    `--serviceaccount=${namespace}:${account}`,
  ]);

/** A new namespace with a catalog of its own, and what a user would do there. `items` are bundles, or else paths. */
export async function tenant(cluster: Cluster, items = [], given?: string) {
  const { client } = cluster;
  const namespace = given ?? (await cluster.namespace());
  const get = (kind, name) => client.get(kind, { namespace, name });
  const list = (kind) => client.list(kind, { namespace });
  const names = async (kind) => (await list(kind)).map(({ metadata }) => metadata.name);
  const subscription = (name) => get(Subscription, name);

  const user = {
    namespace,
    get,
    list,
    names,
    subscription,
    patch: (kind, name, patch, options?) => client.patch(kind, { namespace, name }, patch, options),
    delete: (kind, name) => client.delete(kind, { namespace, name }),
    annotate: (name, annotations) => user.patch(Subscription, name, { metadata: { annotations } }),
    gone: (kind, name) => eventually(async () => void expect(await get(kind, name), name).to.equal(undefined)),

    async publish(content, name = 'catalog') {
      const { archive } = await readCatalog(typeof content[0] === 'string' ? content : [catalogFile(content)]);
      for (const object of packCatalog(archive, { name, namespace })) await client.apply(object);
    },
    subscribe: (pkg, fields = {}) =>
      client.create(subscriptionTo(pkg, { namespace, sourceNamespace: namespace, ...fields })),
    group: (spec, name = 'group') =>
      client.apply({
        apiVersion: 'operators.coreos.com/v1',
        kind: 'OperatorGroup',
        metadata: { name, namespace },
        spec,
      }),

    /** Waits until the Subscription rests at this version, with no other left, and returns it. */
    installed: (name, csv, state = 'AtLatestKnown') =>
      eventually(async () => {
        const found = await subscription(name);
        expect(found?.status, JSON.stringify(found?.status?.conditions)).to.include({ installedCSV: csv, state });
        const { status, metadata } = await get(ClusterServiceVersion, csv);
        expect(status?.phase, status?.message).to.equal('Succeeded');
        const records = await client.list(ClusterServiceVersion, {
          namespace,
          labelSelector: Object.keys(metadata.labels).find((key) => key.startsWith('operators.coreos.com/')),
        });
        expect(records.map((each) => each.metadata.name)).to.deep.equal([csv]);
        return found;
      }),

    /** Waits until the Subscription has this condition, true and with a matching message, and returns it. */
    raised: (name, type, message = /^/) =>
      eventually(async () => {
        const conditions = (await subscription(name))?.status?.conditions ?? [];
        const condition = conditions.find((each) => each.type === type && each.status === 'True');
        expect(condition?.message, JSON.stringify(conditions)).to.be.a('string').and.match(message);
        return condition;
      }),

    /** Waits until the Subscription refers to a plan for this version in this phase, and returns that. */
    plan: (name, csv, phase) =>
      eventually(async () => {
        const plan = await get(InstallPlan, (await subscription(name)).status.installPlanRef.name);
        expect([plan.spec.clusterServiceVersionNames, plan.status?.phase]).to.deep.equal([[csv], phase]);
        return plan;
      }),
    async approve(name, csv) {
      const plan = await user.plan(name, csv, 'RequiresApproval');
      await user.patch(InstallPlan, plan.metadata.name, { spec: { approved: true } });
    },
  };
  if (items.length > 0) await user.publish(items);
  return user;
}
