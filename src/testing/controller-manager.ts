import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startServer } from './server.js';
import { terminate } from './tether.js';

export interface ControllerManagerOptions {
  /** Controllers to run besides the default ones, such as `job` or `deployment`. A leading `-` turns a default one off. */
  controllers?: readonly string[];
  /** Further flags for kube-controller-manager, which override the defaults. */
  args?: readonly string[];
}

export interface ControllerManager {
  stop(): Promise<void>;
}

/** Those that clean up after other objects. They need no node, and write no workload's status. */
const defaultControllers = [
  'garbage-collector',
  'namespace',
  'ttl-after-finished',
  'persistentvolume-binder',
  'persistentvolume-protection',
  'persistentvolumeclaim-protection',
  'clusterrole-aggregation',
];

/** The value of `--controllers`. */
function controllersFlag(named: readonly string[]): string {
  const fullName = (name: string): string => (name.endsWith('-controller') ? name : `${name}-controller`);
  const chosen = new Set([...defaultControllers, ...named].map(fullName));
  return [...chosen].filter((name) => !chosen.has(`-${name}`)).join(',');
}

/** Starts one kube-controller-manager, which listens on no port. */
export async function startControllerManager(
  program: string,
  plane: { kubeconfig: string; folder: string },
  { controllers = [], args = [] }: ControllerManagerOptions,
): Promise<ControllerManager> {
  const flags = [
    `--kubeconfig=${plane.kubeconfig}`,
    `--controllers=${controllersFlag(controllers)}`,
    '--secure-port=0',
    '--leader-elect=false',
    // At the default of 20 requests a second, emptying one namespace takes several seconds.
    '--kube-api-qps=500',
    '--kube-api-burst=500',
    ...args,
  ];
  const log = join(plane.folder, `kube-controller-manager-${randomUUID()}.log`);
  // With no port there is no probe. It says this once it has accepted its flags and reached the API server.
  const ready = async (): Promise<boolean> => (await readFile(log, 'utf8')).includes('Started controller');
  const child = await startServer(program, flags, { log, ready });
  return { stop: () => terminate(child) };
}
