import { expect } from 'chai';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Deployment } from '../../../src/index.js';
import { CatalogSource } from '../../../src/types/olm/index.js';
import { crdsOf, eventually, hasData, start, useCluster, type Cluster, type Started } from '../../support/index.js';
import { serveCatalog } from './registry.js';

const folder = process.env.WEIR_TEST_OLM;

/** A CRD of OLM's that the test data lacks. It accepts any content, and stores the last of its versions. */
function openCrd(kind, scope, versions) {
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.operators.coreos.com` },
    spec: {
      group: 'operators.coreos.com',
      scope,
      names: { kind, plural },
      versions: versions.map((name) => ({
        name,
        served: true,
        storage: name === versions.at(-1),
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      })),
    },
  };
}

/** Each program tries once to listen on port 8080 of every interface. While loopback's is held, it carries on without. */
async function startWithoutListening(program: string, args: string[], kubeconfig: string) {
  const holder = await eventually(
    async () => {
      const server = createServer((socket) => socket.destroy()).listen(8080, '127.0.0.1');
      await once(server, 'listening');
      return server;
    },
    { timeout: 120_000 },
  );
  const started = start(join(folder!, program), args, {
    env: { KUBECONFIG: kubeconfig, GRPC_PROXY: '', grpc_proxy: '' },
  });
  try {
    await started.waitFor(/:8080: bind: address already in use/);
    return started;
  } catch (error) {
    await started.stop('SIGKILL');
    throw error;
  } finally {
    holder.close();
  }
}

function useRealOlm(cluster: Cluster) {
  const deployment = { namespace: 'olm', name: 'olm-operator' };
  const registries = new Map<string, Awaited<ReturnType<typeof serveCatalog>>>();
  let programs: Started[] = [];

  /** The Deployment is how Weir tells that OLM runs. No pod of it ever does. */
  async function scale(replicas: number) {
    const labels = { app: deployment.name };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'olm', image: 'example.com/olm' }] } };
    const spec = { replicas, selector: { matchLabels: labels }, template };
    await cluster.client.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: deployment, spec });
    await cluster.client.patch(Deployment, deployment, { status: null }, { subresource: 'status' });
  }

  const olm = {
    async start() {
      await scale(1);
      const common = ['--namespace=olm', '--writeStatusName='];
      for (const program of ['olm', 'catalog'])
        programs.push(await startWithoutListening(program, common, cluster.kubeconfig));
    },

    async stop() {
      await Promise.all(programs.splice(0).map((program) => program.stop('SIGKILL')));
      await scale(0);
    },

    /** What both programs have logged since `start`. */
    log: () => programs.map(({ output }) => output).join('\n'),

    /** Serves bundles, or else paths, as the global CatalogSource of this name. Called again, it replaces the content. */
    async publish(items, name = 'catalog') {
      const metadata = { namespace: 'olm', name };
      const before = registries.get(name);
      const { address } = registries.set(name, await serveCatalog(items)).get(name)!;
      const { apiVersion, kind } = CatalogSource;
      await cluster.client.apply({ apiVersion, kind, metadata, spec: { sourceType: 'grpc', address } });
      before?.stop();
      if (programs.length === 0) return;
      await eventually(
        async () => {
          const { status } = await cluster.client.get(CatalogSource, metadata);
          expect(status?.connectionState).to.include({ address, lastObservedState: 'READY' });
        },
        { timeout: 120_000 },
      );
    },
  };

  before(async function installOlm() {
    await cluster.plane.installCrds([
      openCrd('OLMConfig', 'Cluster', ['v1']),
      openCrd('Operator', 'Cluster', ['v1']),
      openCrd('OperatorCondition', 'Namespaced', ['v1', 'v2']),
    ]);
    await cluster.client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'olm' } });
    await cluster.client.create({
      apiVersion: 'operators.coreos.com/v1',
      kind: 'OLMConfig',
      metadata: { name: 'cluster' },
    });
  });
  after(async function stopOlm() {
    await Promise.all(programs.map((program) => program.stop('SIGKILL')));
    programs = [];
    for (const registry of registries.values()) registry.stop();
  });
  return olm;
}

export type RealOlm = ReturnType<typeof useRealOlm>;

/**
 * A suite with OLM's CRDs and its programs `olm` and `catalog`, from the folder that `WEIR_TEST_OLM` names. They run from
 * `olm.start()`. OLM needs an OperatorGroup in each namespace, and something has to roll its Deployments out.
 */
export function describeWithOlm(title: string, body: (cluster: Cluster, olm: RealOlm) => void) {
  describe(title, function () {
    if (!folder || !hasData) return void it('runs when WEIR_TEST_OLM and WEIR_TEST_DATA are set');
    this.timeout(15 * 60_000);
    const cluster = useCluster(crdsOf('upstream'));
    body(cluster, useRealOlm(cluster));
  });
}
