import { ContentError } from './errors.js';

const MiB = 2 ** 20;

/** Sizes are in bytes, after decompression. */
export const limits = {
  /** An image's manifest, index or configuration, or a registry's token. */
  descriptor: 4 * MiB,
  /** One YAML or JSON document of a catalog, or one gRPC message. */
  document: 32 * MiB,
  /** The manifests and metadata of one bundle. */
  bundle: 32 * MiB,
  bundleImage: 512 * MiB,
  /** All the layers of a catalog image, which also hold a server and its cache. */
  catalogImage: 4096 * MiB,
  /** The layers of a catalog image that stay in memory, compressed, once a bundle was read from them. */
  keptLayers: 48 * MiB,
  /** What one ConfigMap catalog unpacks to, or one gRPC catalog sends. */
  catalog: 1024 * MiB,
  /** A packed catalog stays in memory as it is stored. */
  configMaps: 64,
  archiveEntries: 200_000,
  /** Packages, bundles and channel entries: what is kept of a catalog. */
  graphNodes: 500_000,
} as const;

export const inMiB = (bytes: number): string => `${bytes / MiB} MiB`;

export type Bytes = AsyncIterable<Buffer> | Iterable<Buffer>;

/** One allowance of bytes, which any number of streams may draw on. */
export class ByteBudget {
  #spent = 0;

  constructor(
    private readonly limit: number,
    private readonly what: string,
  ) {}

  spend(bytes: number): void {
    this.#spent += bytes;
    if (this.#spent > this.limit)
      throw new ContentError(`${this.what} is larger than the limit of ${inMiB(this.limit)}`);
  }

  async *meter(chunks: Bytes): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      this.spend(chunk.length);
      yield chunk;
    }
  }

  async read(chunks: Bytes): Promise<Buffer> {
    const all: Buffer[] = [];
    for await (const chunk of this.meter(chunks)) all.push(chunk);
    return Buffer.concat(all);
  }
}
