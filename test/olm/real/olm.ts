import { expect } from 'chai';
import { Deployment } from '../../../src/index.js';
import { CatalogSource } from '../../../src/types/olm/index.js';
import { crdsOf, eventually, hasData, useCluster, type Cluster, type Started } from '../../support/index.js';
import { catalogFile } from '../support/bundles.js';
import { olmFolder, prepareForOlm, startOlm } from './programs.js';
import { serveCatalog } from './registry.js';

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
      programs = await startOlm(cluster.kubeconfig);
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
      const paths = typeof items[0] === 'string' ? items : [catalogFile(items)];
      const { address } = registries.set(name, await serveCatalog(paths)).get(name)!;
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

  before('install OLM', () => prepareForOlm(cluster.plane));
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
    if (!olmFolder || !hasData) return void it('runs when WEIR_TEST_OLM and WEIR_TEST_DATA are set');
    this.timeout(15 * 60_000);
    const cluster = useCluster(crdsOf('upstream'));
    body(cluster, useRealOlm(cluster));
  });
}
