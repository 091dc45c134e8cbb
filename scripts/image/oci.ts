import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import type { RunConfig } from './dockerfile.js';
import { tarOf, type Files } from './tar.js';

export interface Layer {
  readonly mediaType: string;
  readonly bytes: Buffer;
}

export interface Image {
  /** From the base up. */
  readonly layers: readonly Layer[];
  readonly config: {
    readonly os: string;
    readonly architecture: string;
    readonly config: RunConfig;
    /** The digests of the layers before compression. */
    readonly rootfs: { readonly type: 'layers'; readonly diff_ids: readonly string[] };
    readonly history?: readonly object[];
  };
}

export const thisArchitecture = process.arch === 'x64' ? 'amd64' : process.arch;

export const emptyImage: Image = {
  layers: [],
  config: { os: 'linux', architecture: thisArchitecture, config: {}, rootfs: { type: 'layers', diff_ids: [] } },
};

export const blobPath = (digest: string): string => `blobs/${digest.replace(':', '/')}`;
const digestOf = (bytes: Buffer): string => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
const json = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

/** The image with one more layer. As in a Dockerfile, a new entry point drops the base's command. */
export async function withLayer({ layers, config }: Image, files: Files, run: RunConfig): Promise<Image> {
  const tar = await tarOf(files);
  return {
    layers: [...layers, { mediaType: 'application/vnd.oci.image.layer.v1.tar+gzip', bytes: gzipSync(tar) }],
    config: {
      ...config,
      config: { ...config.config, ...(run.Entrypoint && { Cmd: undefined }), ...run },
      rootfs: { type: 'layers', diff_ids: [...config.rootfs.diff_ids, digestOf(tar)] },
      history: config.history && [...config.history, { created_by: 'npm run image' }],
    },
  };
}

/** An OCI image layout as a tar archive, and the digest of its manifest. `name` has a host and a tag. */
export async function archiveOf(image: Image, name: string): Promise<{ archive: Buffer; digest: string }> {
  const files = new Map<string, Buffer>();
  const store = ({ mediaType, bytes }: Layer): { mediaType: string; digest: string; size: number } => {
    const digest = digestOf(bytes);
    files.set(blobPath(digest), bytes);
    return { mediaType, digest, size: bytes.length };
  };

  const config = store({ mediaType: 'application/vnd.oci.image.config.v1+json', bytes: json(image.config) });
  const layers = image.layers.map(store);
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const manifest = store({ mediaType, bytes: json({ schemaVersion: 2, mediaType, config, layers }) });
  const annotations = {
    'io.containerd.image.name': name,
    'org.opencontainers.image.ref.name': name.split(':').at(-1),
  };
  files.set('oci-layout', json({ imageLayoutVersion: '1.0.0' }));
  files.set('index.json', json({ schemaVersion: 2, manifests: [{ ...manifest, annotations }] }));
  // `docker load` and `crane push` read this in place of the index. `docker save` writes both too.
  const Layers = layers.map(({ digest }) => blobPath(digest));
  files.set('manifest.json', json([{ Config: blobPath(config.digest), RepoTags: [name], Layers }]));
  return { archive: await tarOf(files), digest: manifest.digest };
}
