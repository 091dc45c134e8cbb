import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { nameOf, parseReference } from '../../src/olm/catalog/oci/reference.js';
import { tetheredFolder } from '../../src/testing/tether.js';
import { programImage, pullImage } from './base.js';
import { carryOut, readDockerfile } from './dockerfile.js';
import { archiveOf, thisArchitecture, withLayer, type Image } from './oci.js';

export interface BuildOptions {
  /** The folder with the Dockerfile. */
  context: string;
  /** A folder with `bin/node`, in place of a base image. */
  node?: string | undefined;
  /** In place of the one that the Dockerfile names. */
  base?: string | undefined;
  platform?: string | undefined;
  /** Told of each step. */
  say?: (line: string) => void;
}

/** The image that a Dockerfile defines, with all that its last stage adds in one layer. */
export async function buildImage({ context, node, base, platform, say }: BuildOptions): Promise<Image> {
  const dockerfile = await readDockerfile(context);
  const scratch = await tetheredFolder(join(tmpdir(), 'weir-image-'));
  try {
    const below = node
      ? await programImage(join(node, 'bin/node'))
      : await pullImage(base ?? dockerfile.base, platform ?? `linux/${thisArchitecture}`, scratch.path);
    const stage = await carryOut(dockerfile, context, scratch.path, say);
    return await withLayer(below, new Map([['/', stage.root]]), stage.config);
  } finally {
    await scratch.remove();
  }
}

/** The name under which a container runtime keeps an image, as `docker.io/library/weir:0.1.0` for `weir:0.1.0`. */
export function fullName(tag: string): string {
  if (tag.includes('@')) throw new Error(`${tag} has a digest. Name the image by a tag.`);
  const reference = parseReference(tag);
  return `${nameOf(reference)}:${reference.version}`;
}

/** Returns the image's digest. */
export async function writeArchive(image: Image, tag: string, file: string): Promise<string> {
  const { archive, digest } = await archiveOf(image, fullName(tag));
  await writeFile(file, archive);
  return digest;
}
