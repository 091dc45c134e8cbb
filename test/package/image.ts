import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildImage, writeArchive } from '../../scripts/image/build.js';
import type { ProgramSet } from '../../src/testing/programs.js';
import { freePort, start, temporaryFolder } from '../support/index.js';
import { shell } from './checkout.js';

export const bubblewrap: ProgramSet<'bwrap'> = {
  name: 'bubblewrap',
  programs: ['bwrap'],
  conda: ['bubblewrap'],
  otherwise: 'put it on PATH (apt install bubblewrap). It exists only for Linux',
};

/** The folder of the Node that runs the tests. */
export const thisNode = dirname(dirname(process.execPath));

/** Builds a project's image on this machine's Node, and has crane unpack the archive. */
export async function unpackedImage(crane: string, context: string) {
  const [archive, root] = [join(temporaryFolder(), 'image.tar'), temporaryFolder()];
  const image = await buildImage({ context, node: thisNode });
  await writeArchive(image, 'test', archive);
  await shell(`'${crane}' export - - < '${archive}' | tar -x`, root);
  return { root, config: image.config.config };
}

/**
 * Runs an image as a Deployment's pod would run: as the image's user, on a read-only file system, with the mounted
 * credentials of the ServiceAccount and no kubeconfig. Only the ports differ, which are free ones on loopback.
 */
export async function startPod(bwrap: string, { root, config }, deployment, plane) {
  const { namespace } = deployment.metadata;
  const { serviceAccountName, containers } = deployment.spec.template.spec;
  const secrets = join(root, 'var/run/secrets/kubernetes.io/serviceaccount');
  for (const folder of [secrets, join(root, 'proc'), join(root, 'dev')]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(secrets, 'token'), await plane.tokenFor(namespace, serviceAccountName));
  writeFileSync(join(secrets, 'ca.crt'), plane.certificateAuthority);
  writeFileSync(join(secrets, 'namespace'), namespace);

  const addresses = { ':8080': `127.0.0.1:${await freePort()}`, ':8081': `127.0.0.1:${await freePort()}` };
  const args = containers[0].args.map((arg) => arg.replace(/:808\d$/, (port) => addresses[port]));
  const [uid, gid] = config.User.split(':');
  const env = [
    ...config.Env.map((variable) => variable.split('=')),
    ...(containers[0].env ?? []).map(({ name, value }) => [name, value]),
    ['HOME', '/'],
    ['KUBERNETES_SERVICE_HOST', '127.0.0.1'],
    ['KUBERNETES_SERVICE_PORT', String(plane.port)],
  ];
  const sandbox = [
    ['--unshare-user', '--uid', uid, '--gid', gid, '--cap-drop', 'ALL', '--die-with-parent'],
    ['--ro-bind', root, '/', '--ro-bind', '/proc', '/proc', '--dev', '/dev', '--chdir', config.WorkingDir],
    ['--clearenv', ...env.flatMap((variable) => ['--setenv', ...variable])],
  ];
  const pod = start(bwrap, [...sandbox.flat(), ...config.Entrypoint, ...args]);
  return Object.assign(pod, { metrics: `http://${addresses[':8080']}`, probes: `http://${addresses[':8081']}` });
}
