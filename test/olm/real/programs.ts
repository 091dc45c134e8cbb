import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { eventually, type ControlPlane } from '../../../src/testing/index.js';
import { start, type Started } from '../../support/process.js';

/** The folder with OLM's programs `olm` and `catalog`, if there is one. */
export const olmFolder = process.env.WEIR_TEST_OLM;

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
  const started = start(join(olmFolder!, program), args, {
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

/** Adds what OLM needs to a control plane that has the CRDs of the test data. */
export async function prepareForOlm(plane: ControlPlane) {
  await plane.installCrds([
    openCrd('OLMConfig', 'Cluster', ['v1']),
    openCrd('Operator', 'Cluster', ['v1']),
    openCrd('OperatorCondition', 'Namespaced', ['v1', 'v2']),
  ]);
  await plane.client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'olm' } });
  await plane.client.create({
    apiVersion: 'operators.coreos.com/v1',
    kind: 'OLMConfig',
    metadata: { name: 'cluster' },
  });
}

export async function startOlm(kubeconfig: string): Promise<Started[]> {
  const args = ['--namespace=olm', '--writeStatusName='];
  return [
    await startWithoutListening('olm', args, kubeconfig),
    await startWithoutListening('catalog', args, kubeconfig),
  ];
}
