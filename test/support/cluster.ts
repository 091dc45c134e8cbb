import { ControlPlane, type CrdSource } from '../../src/testing/control-plane.js';
import { servedKinds } from '../../src/types/served.js';
import { dataPath, describeWithData } from './data.js';

/** Weir's own CRDs, or OLM's and Eno's. */
export type CrdSet = 'weir' | 'upstream';

let shared: Promise<{ plane: ControlPlane; reset: () => Promise<void> }> | undefined;
let namespaces = 0;

// A hook made while a module loads belongs to the root suite.
after(async function stopControlPlane() {
  await shared?.then(({ plane }) => plane.stop()).catch(() => {});
});

async function emptyPlane() {
  shared ??= ControlPlane.start().then(async (plane) => ({ plane, reset: await plane.checkpoint() }));
  const { plane, reset } = await shared;
  await plane.stopHelpers();
  await reset();
  return plane;
}

export function crdsOf(set: CrdSet): readonly CrdSource[] {
  return set === 'weir' ? servedKinds : [dataPath('olm/crds'), dataPath('eno/eno.azure.io_resourceslices.yaml')];
}

/**
 * Gives the enclosing suite the process's one control plane, emptied of whatever earlier suites left, with these CRDs.
 * Call it first in the suite, and not again in a suite inside that one.
 */
export function useCluster(crds: CrdSet | readonly CrdSource[] = []) {
  let plane: ControlPlane | undefined;
  let reset: () => Promise<void>;

  before(async function emptyControlPlane() {
    this.timeout(20 * 60_000); // The first suite may have to install the programs.
    plane = await emptyPlane();
    await plane.installCrds(typeof crds === 'string' ? crdsOf(crds) : crds);
    reset = await plane.checkpoint();
  });

  const cluster = {
    get plane() {
      if (!plane) throw new Error('The control plane is there only inside hooks and tests.');
      return plane;
    },
    get kubeconfig() {
      return cluster.plane.kubeconfig;
    },
    get client() {
      return cluster.plane.client;
    },
    kubectl: (args: string[], stdin?: string | object) => cluster.plane.kubectl(args, stdin),

    /** Creates a namespace that no other test has used, and returns its name. */
    async namespace(prefix = 'test') {
      const name = `${prefix}-${++namespaces}`;
      await cluster.client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
      return name;
    },

    /** Goes back to how the suite began, CRDs included. Stop any controller first. */
    reset: () => reset(),
  };
  return cluster;
}

export type Cluster = ReturnType<typeof useCluster>;

/** Runs a suite under Weir's CRDs and, given real data, again under the upstream ones. */
export function describeUnderBothCrds(title: string, body: (cluster: Cluster, crds: CrdSet) => void) {
  describe(`${title}, under Weir's CRDs`, () => body(useCluster('weir'), 'weir'));
  describeWithData(`${title}, under the upstream CRDs`, () => body(useCluster('upstream'), 'upstream'));
}
