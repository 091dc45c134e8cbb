import { execFile } from 'node:child_process';
import { readFile, realpath } from 'node:fs/promises';
import { basename, dirname, join, normalize } from 'node:path';
import { promisify } from 'node:util';
import { ensurePrograms, type ProgramSet } from '../../src/testing/programs.js';
import { blobPath, emptyImage, withLayer, type Image } from './oci.js';

export const crane: ProgramSet<'crane'> = {
  name: 'crane',
  programs: ['crane'],
  conda: ['crane'],
  otherwise: 'put it on PATH (brew install crane; go install github.com/google/go-containerregistry/cmd/crane@latest)',
};

const run = promisify(execFile);

/** Pulls an image with crane, which knows Docker's logins and credential helpers. */
export async function pullImage(reference: string, platform: string, scratch: string): Promise<Image> {
  if (!/^linux\/\w+/.test(platform)) throw new Error(`${platform} is not a platform such as linux/arm64.`);
  const layout = join(scratch, 'base');
  const programs = await ensurePrograms(crane);
  await run(programs.crane, ['pull', '--format=oci', `--platform=${platform}`, '--', reference, layout]);

  type Descriptor = { mediaType: string; digest: string };
  const read = async <T>(path: string): Promise<T> => JSON.parse(await readFile(join(layout, path), 'utf8')) as T;
  const { manifests } = await read<{ manifests: [Descriptor] }>('index.json');
  const manifest = await read<{ config: Descriptor; layers: Descriptor[] }>(blobPath(manifests[0].digest));
  const layers = manifest.layers.map(async ({ mediaType, digest }) => ({
    // Docker's layers are OCI's under another name.
    mediaType: mediaType.replace('docker.image.rootfs.diff.tar.gzip', 'oci.image.layer.v1.tar+gzip'),
    bytes: await readFile(join(layout, blobPath(digest))),
  }));
  const config = await read<Image['config']>(blobPath(manifest.config.digest));
  // crane chooses among an index's images, and takes any other image as it is.
  const found = `${config.os}/${config.architecture}`;
  if (!`${platform}/`.startsWith(`${found}/`))
    throw new Error(`${reference} is for ${found}, and not for ${platform}.`);
  return { layers: await Promise.all(layers), config };
}

/** An image of one Linux program, on its PATH, with the shared libraries that the program loads on this machine. */
export async function programImage(program: string): Promise<Image> {
  const binary = await realpath(program);
  if (!(await readFile(binary)).subarray(0, 4).equals(Buffer.from('\x7fELF')))
    throw new Error(`${program} is a script, or a program for another system than Linux.`);
  const folder = dirname(dirname(binary));
  const files = new Map([[`/usr/local/bin/${basename(program)}`, binary]]);
  for (const library of await librariesOf(binary)) {
    // A program finds the libraries of its own folder relative to itself, so they move with it.
    const moves = library.startsWith(`${dirname(binary)}/../`);
    files.set(moves ? normalize(library).replace(folder, '/usr/local') : library, await realpath(library));
  }
  return withLayer(emptyImage, files, { Env: ['PATH=/usr/local/bin'] });
}

async function librariesOf(binary: string): Promise<string[]> {
  const { stdout } = await run('ldd', [binary]).catch((error: Error & { stderr?: string }) => {
    if (error.stderr?.includes('not a dynamic executable')) return { stdout: '' };
    throw error;
  });
  // Such a program has no libraries, but may still be started by the loader, which ldd then leaves out.
  if (stdout.includes('statically linked')) return (await librariesOf('/bin/sh')).filter((path) => /\/ld-/.test(path));
  const [missing] = /\S+(?= => not found)/.exec(stdout) ?? [];
  if (missing) throw new Error(`${binary} needs ${missing}, which this machine does not have.`);
  return stdout.match(/\/.*(?= \(0x)/g) ?? [];
}
