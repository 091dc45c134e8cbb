import { expect } from 'chai';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Client, Pod } from '../../../src/index.js';
import { controlPlanePrograms, ensurePrograms } from '../../../src/testing/programs.js';
import { tetheredFolder } from '../../../src/testing/tether.js';
import { eventually as eventuallyWithin, root, start, temporaryFolder } from '../../support/index.js';
import { startNode } from '../node/start.js';
import { succeed } from './commands.js';

/** Pods take their time on a small machine. */
export const eventually = (check, timeout = 180_000) => eventuallyWithin(check, { timeout });

let kubectlPath, env, importCommand, node;

/** The cluster that `WEIR_E2E_KUBECONFIG` names, or else a node of the suite's own. Never the user's current one. */
export const cluster = {
  client: undefined as Client,

  async start() {
    const { WEIR_E2E_KUBECONFIG: named, WEIR_E2E_IMPORT: importer } = process.env;
    if (named && !importer)
      throw new Error('Set WEIR_E2E_IMPORT to a command that loads an image archive: `kind load image-archive`.');
    node = named ? undefined : await startNode();
    // Every later temporary file goes into a folder that is removed however this process ends.
    process.env.TMPDIR = (await tetheredFolder(join(tmpdir(), 'weir-e2e-'))).path;
    const kubeconfig = node?.kubeconfig ?? resolve(process.env.INIT_CWD ?? '', named);
    importCommand = node?.importCommand ?? importer;
    kubectlPath = (await ensurePrograms(controlPlanePrograms)).kubectl;
    env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: join(temporaryFolder(), 'kubectl'), KUBERC: 'off' };
    cluster.client = new Client({ kubeconfig, fieldManager: 'e2e' });
  },

  async stop() {
    await cluster.client?.close();
    await node?.stop();
  },

  /** Runs in the repository's folder, as the manual's commands do. `input` is a list of objects. */
  kubectl(line: string, input?: object[]) {
    const stdin = input && JSON.stringify({ apiVersion: 'v1', kind: 'List', items: input });
    return succeed(kubectlPath, line.split(' '), { env, cwd: root, stdin });
  },

  apply: (...objects) => cluster.kubectl('apply --server-side --force-conflicts -f -', objects),

  importImage: (archive: string) => succeed('sh', ['-c', `${importCommand} "$0"`, archive]),

  /** Those that are not being deleted. */
  async pods(namespace: string, labelSelector?: string) {
    const pods = await cluster.client.list(Pod, { namespace, labelSelector });
    return pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  },

  /** Waits until a Deployment's rollout is complete, and its old pods have gone. */
  async rolledOut(namespace: string, name: string) {
    await cluster.kubectl(`-n ${namespace} rollout status deployment/${name} --timeout=180s`);
    await eventually(async () => {
      const pods = await cluster.client.list(Pod, { namespace });
      expect(pods.filter(({ metadata }) => metadata.deletionTimestamp)).to.have.length(0);
    });
  },

  /** Brings a Deployment's port to loopback. */
  async forward(namespace: string, name: string, port: number) {
    const args = ['-n', namespace, 'port-forward', '--address=127.0.0.1', `deployment/${name}`, `:${port}`];
    const forwarder = start(kubectlPath, args, { env });
    const [, address] = await forwarder.waitFor(/Forwarding from (\S+)/);
    return { address, stop: () => forwarder.stop() };
  },
};

export const namespaceNamed = (name: string) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

/** A Deployment of one container, which is ready when its port answers. */
export function serverDeployment(namespace: string, name: string, port: number, container: object, pod = {}) {
  const labels = { app: name };
  const readinessProbe = { tcpSocket: { port }, periodSeconds: 1 };
  const spec = { containers: [{ name, readinessProbe, ...container }], terminationGracePeriodSeconds: 1, ...pod };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace, name },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

/** What shows that a pod has been replaced or restarted. */
export const livesOf = (pods) =>
  pods.map(({ metadata, status }) => `${metadata.name}, restarted ${status.containerStatuses?.[0].restartCount} times`);
