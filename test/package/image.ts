import { cpSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { ProgramSet } from '../../src/testing/programs.js';
import { freePort, start, temporaryFolder } from '../support/index.js';
import { shell } from './checkout.js';

export const bubblewrap: ProgramSet<'bwrap'> = {
  name: 'bubblewrap',
  programs: ['bwrap'],
  conda: ['bubblewrap'],
  otherwise: 'put it on PATH (apt install bubblewrap). It exists only for Linux',
};

/** Carries out a Dockerfile with no container engine: each stage is a folder, and this machine's Node is the base image. */
export async function buildImage(context: string) {
  const stages = new Map();
  let stage;
  const instructions = {
    FROM: (rest) => stages.set(rest.split(' AS ')[1], (stage = { root: temporaryFolder() })),
    WORKDIR: (rest) => mkdirSync(join(stage.root, (stage.workdir = rest))),
    COPY(rest) {
      const [, from, paths] = /^(?:--from=(\S+) )?(.*)/.exec(rest);
      const sources = paths.split(' ');
      const target = join(stage.root, stage.workdir, sources.pop());
      for (const source of sources.map((path) => join(from ? stages.get(from).root : context, path))) {
        const into = statSync(source).isDirectory() ? target : join(target, basename(source));
        cpSync(source, into, { recursive: true, verbatimSymlinks: true });
      }
    },
    RUN: (rest) => shell(rest, join(stage.root, stage.workdir)),
    USER: (rest) => (stage.user = rest),
    ENTRYPOINT: (rest) => (stage.entrypoint = JSON.parse(rest)),
    CMD: () => {},
  };
  for (const [, name, rest] of readFileSync(join(context, 'Dockerfile'), 'utf8').matchAll(/^([A-Z]+) (.*)$/gm)) {
    await instructions[name](rest);
  }
  return stage;
}

/**
 * Runs an image as a Deployment's pod would run: as the image's user, on a read-only file system, with the mounted
 * credentials of the ServiceAccount and no kubeconfig. Only the ports differ, which are free ones on loopback.
 */
export async function startPod(bwrap: string, image, deployment, plane) {
  const { namespace } = deployment.metadata;
  const { serviceAccountName, containers } = deployment.spec.template.spec;
  const secrets = temporaryFolder();
  writeFileSync(join(secrets, 'token'), await plane.tokenFor(namespace, serviceAccountName));
  writeFileSync(join(secrets, 'ca.crt'), plane.certificateAuthority);
  writeFileSync(join(secrets, 'namespace'), namespace);

  const addresses = { ':8080': `127.0.0.1:${await freePort()}`, ':8081': `127.0.0.1:${await freePort()}` };
  const args = containers[0].args.map((arg) => arg.replace(/:808\d$/, (port) => addresses[port]));
  const [uid, gid] = image.user.split(':');
  const sandbox = [
    ['--unshare-user', '--uid', uid, '--gid', gid, '--cap-drop', 'ALL', '--die-with-parent'],
    ...['/usr', '/lib', '/lib64', '/etc'].map((folder) => ['--ro-bind-try', folder, folder]),
    ['--ro-bind', process.execPath, '/base/node'],
    ['--ro-bind', join(image.root, image.workdir), image.workdir, '--chdir', image.workdir],
    ['--ro-bind', secrets, '/var/run/secrets/kubernetes.io/serviceaccount'],
    ['--ro-bind', '/proc', '/proc', '--dev', '/dev', '--remount-ro', '/'],
    ['--clearenv', '--setenv', 'PATH', '/base', '--setenv', 'HOME', '/'],
    ['--setenv', 'KUBERNETES_SERVICE_HOST', '127.0.0.1', '--setenv', 'KUBERNETES_SERVICE_PORT', String(plane.port)],
  ];
  const pod = start(bwrap, [...sandbox.flat(), ...image.entrypoint, ...args]);
  return Object.assign(pod, { metrics: `http://${addresses[':8080']}`, probes: `http://${addresses[':8081']}` });
}
