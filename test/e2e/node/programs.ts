import { cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { controlPlanePrograms, ensurePrograms } from '../../../src/testing/programs.js';
import { succeed } from '../support/commands.js';

const nodePrograms = {
  name: 'kubernetes-node-1.34',
  programs: ['kube-controller-manager', 'kube-scheduler', 'kube-proxy', 'kubelet'],
  conda: ['kubernetes-server=1.34'],
  comesWith: controlPlanePrograms,
  otherwise: 'put them on PATH',
};

const debianPackages = [
  'containerd',
  'runc',
  'containernetworking-plugins',
  'catatonit',
  'nftables',
  'iproute2',
  'socat',
];

/** Fills `bin` and `debs` of the node's folder. They are copies, because the node's root may not read the user's home. */
export async function providePrograms(folder: string) {
  const programs = { ...(await ensurePrograms(controlPlanePrograms)), ...(await ensurePrograms(nodePrograms)) };
  for (const [name, path] of Object.entries(programs)) cpSync(path, join(folder, 'bin', name), { dereference: true });
  await unpackDebianPackages(folder);
}

/** With lists and a cache of its own, apt needs no root and installs nothing. It adds the libraries that the machine lacks. */
async function unpackDebianPackages(folder: string) {
  const apt = join(folder, 'apt');
  for (const name of ['lists', 'archives']) mkdirSync(join(apt, name, 'partial'), { recursive: true });
  const hooks = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'].map((name) => `#clear APT::Update::${name};\n`);
  writeFileSync(join(apt, 'no-hooks.conf'), hooks.join(''));
  const settings = [`Dir::State::lists=${apt}/lists`, `Dir::Cache=${apt}`, 'Debug::NoLocking=true'];
  const aptGet = (...args) =>
    succeed('apt-get', [
      ...settings.flatMap((setting) => ['-o', setting]),
      '-c',
      `${apt}/no-hooks.conf`,
      '-qq',
      ...args,
    ]);
  await aptGet('update');
  await aptGet('install', '--download-only', '--reinstall', '--no-install-recommends', ...debianPackages);
  for (const name of readdirSync(join(apt, 'archives')).filter((name) => name.endsWith('.deb')))
    await succeed('dpkg', ['--extract', join(apt, 'archives', name), join(folder, 'debs')]);
  rmSync(apt, { recursive: true });
}
