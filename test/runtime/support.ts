import { Manager } from '../../src/index.js';
import { recordingLog } from '../graph/support.js';

/** Makes managers that log to `manager.log.lines`, retry watches quickly, and stop after each test. */
export function useManagers(cluster) {
  const managers = [];
  afterEach(() => Promise.all(managers.splice(0).map((manager) => manager.stop())));
  return (options = {}) => {
    const defaults = { kubeconfig: cluster.kubeconfig, log: recordingLog(), watchBackoff: { first: 20, max: 200 } };
    const manager = new Manager({ ...defaults, ...options });
    managers.push(manager);
    return manager;
  };
}

export const configMap = (namespace, name, data = {}, labels = undefined) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace, name, labels },
  data,
});
