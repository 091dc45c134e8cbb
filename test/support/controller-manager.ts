import type { ControllerManager, ControllerManagerOptions } from '../../src/testing/controller-manager.js';
import { controllerManagerProgram } from '../../src/testing/programs.js';
import type { Cluster } from './cluster.js';
import { usePrograms } from './programs.js';

/**
 * Runs kube-controller-manager for the enclosing suite. Call it after `useCluster`, and after any hook that installs
 * CRDs. `restart` makes the garbage collector see at once a CRD that came later.
 */
export function useControllerManager(cluster: Cluster, options?: ControllerManagerOptions) {
  let running: ControllerManager | undefined;
  const stop = async () => running?.stop();
  const restart = async () => {
    await stop();
    running = await cluster.plane.startControllerManager(options);
  };
  usePrograms(controllerManagerProgram);
  before('start kube-controller-manager', restart);
  after('stop kube-controller-manager', stop);
  return { stop, restart };
}
