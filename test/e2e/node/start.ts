import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { cpSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { programImage } from '../../../scripts/image/base.js';
import { writeArchive } from '../../../scripts/image/build.js';
import { withLayer } from '../../../scripts/image/oci.js';
import { eventually } from '../../../src/testing/eventually.js';
import { listenOnLoopback } from '../../../src/testing/loopback.js';
import { tetheredFolder } from '../../../src/testing/tether.js';
import { succeed } from '../support/commands.js';
import { providePrograms } from './programs.js';
import { startInNamespaces } from './user-namespace.js';

/** Starts a one-node cluster, which ends with this process at the latest. It offers what a cluster of the user's has to. */
export async function startNode() {
  if (process.platform !== 'linux') throw new Error('The node needs Linux. Name a cluster in WEIR_E2E_KUBECONFIG.');
  const files = await tetheredFolder(join(tmpdir(), 'weir-node-'));
  const folder = files.path;
  const token = randomUUID();
  await providePrograms(folder);
  writeConfiguration(folder, token);
  await writePauseImage(folder);

  const node = await startInNamespaces('node.sh', folder);
  const relay = createServer((socket) => pipeline(socket, connect(join(folder, 'api.sock')), socket, () => {}));
  const kubeconfig = join(folder, 'outside.kubeconfig');
  writeKubeconfig(kubeconfig, await listenOnLoopback(relay), token);
  const stop = async () => (relay.close(), await node.stop(), files.remove());

  // ctr only sends the archive. containerd unpacks it, inside the namespaces.
  const importCommand = `'${folder}/debs/usr/bin/ctr' --address '${folder}/containerd.sock' -n k8s.io images import`;
  const kubectl = (...args) =>
    succeed(join(folder, 'bin/kubectl'), [`--kubeconfig=${kubeconfig}`, '--cache-dir=', ...args]);
  let failure;
  void node.ended.then((errors) => (failure = errors || 'it ended without a word'));
  try {
    await eventually(() => failure ?? kubectl('wait', '--for=condition=Ready', '--timeout=1s', 'node/node'), {
      timeout: 240_000,
    });
    if (failure) throw new Error(failure);
    await succeed('sh', ['-c', `${importCommand} pause.tar`], { cwd: folder });
  } catch (error) {
    const log = failure ? '' : await succeed('sh', ['-c', 'tail -n 5 logs/*'], { cwd: folder });
    await stop();
    throw new Error(`The node did not start: ${error.message}\n${log}`, { cause: error });
  }
  void node.ended.then((errors) => errors && console.error(`The node has ended. ${errors}`));
  return { kubeconfig, importCommand, stop };
}

function writeConfiguration(folder: string, token: string) {
  for (const name of ['node.sh', 'config'])
    cpSync(join(import.meta.dirname, name), join(folder, name), { recursive: true });
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(join(folder, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  writeFileSync(join(folder, 'tokens.csv'), `${token},admin,admin,system:masters\n`);
  writeKubeconfig(join(folder, 'kubeconfig'), 6443, token);
}

/** The certificate's path is relative to the kubeconfig, and the API server writes that file as it starts. */
function writeKubeconfig(path: string, port: number, token: string) {
  const name = 'weir-e2e';
  const cluster = {
    server: `https://127.0.0.1:${port}`,
    'certificate-authority': 'certificates/apiserver.crt',
    'tls-server-name': 'kubernetes',
  };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
  writeFileSync(path, JSON.stringify(config));
}

/** The process that holds a pod's namespaces open. */
async function writePauseImage(folder: string) {
  const catatonit = await programImage(join(folder, 'debs/usr/bin/catatonit'));
  const image = await withLayer(catatonit, new Map(), { Entrypoint: ['catatonit', '-P'], User: '65535:65535' });
  await writeArchive(image, 'pause:e2e', join(folder, 'pause.tar'));
}
