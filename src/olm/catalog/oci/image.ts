import { z } from 'zod';
import { messageOf } from '../../../types/errors.js';
import { checked } from '../errors.js';
import { digestPattern, parseReference } from './reference.js';
import { locationsOf } from './registries.js';
import { Repository, type Access } from './repository.js';

const Descriptor = z.object({ mediaType: z.string(), digest: z.string().regex(digestPattern), size: z.int().min(0) });
const Platform = z.object({ os: z.string(), architecture: z.string() });
const Index = z.object({ manifests: z.array(Descriptor.extend({ platform: Platform.optional() })) });
const Manifest = z.object({ schemaVersion: z.literal(2), config: Descriptor, layers: z.array(Descriptor).max(256) });
const Config = z.object({ config: z.object({ Labels: z.record(z.string(), z.string()).nullish() }).nullish() });

export type Layer = z.output<typeof Descriptor>;

/** What a reference stands for right now. */
export interface ResolvedImage {
  /** The place that answered, and the mirrors after it. */
  readonly repositories: readonly Repository[];
  readonly digest: string;
  /** Not fetched for a digest that the caller knows. */
  readonly manifest?: unknown;
}

export interface Image {
  readonly repository: Repository;
  /** From the base up. */
  readonly layers: readonly Layer[];
  labels(): Promise<Readonly<Record<string, string>>>;
}

export async function resolveImage(
  reference: string,
  access: Access,
  known: readonly string[],
  signal?: AbortSignal,
): Promise<ResolvedImage> {
  const failures: string[] = [];
  const locations = locationsOf(parseReference(reference), access.registries);
  for (const [index, location] of locations.entries()) {
    const repositories = locations.slice(index).map((each) => new Repository(each, access));
    const repository = repositories[0]!;
    try {
      const current = known.length > 0 && (await repository.digest(location.version, signal));
      if (current && known.includes(current)) return { repositories, digest: current };
      const { digest, value } = await repository.manifest(location.version, signal);
      return { repositories, digest, manifest: value };
    } catch (error) {
      signal?.throwIfAborted();
      const notTls = (error as NodeJS.ErrnoException).code === 'EPROTO';
      const advice = `${location.host} does not speak TLS; list it as a plain-HTTP host in --registries-config`;
      failures.push(notTls ? advice : messageOf(error));
    }
  }
  throw new Error(failures.join('; '));
}

export async function openImage(repository: Repository, manifest: unknown, signal?: AbortSignal): Promise<Image> {
  for (let depth = 0; depth < 3 && Object.hasOwn(Object(manifest) as object, 'manifests'); depth++) {
    manifest = (await repository.manifest(choosePlatform(checked(Index, manifest, 'the index')), signal)).value;
  }
  const { config, layers } = checked(Manifest, manifest, 'the manifest');
  const what = "the image's configuration";
  const labels = async () => checked(Config, await repository.json(config.digest, what, signal), what).config?.Labels;
  return { repository, layers, labels: async () => (await labels()) ?? {} };
}

/** Nothing in the image is run, so any platform will do. Attestations, whose platform is `unknown`, will not. */
function choosePlatform({ manifests }: z.output<typeof Index>): string {
  const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
  const chosen =
    manifests.find(({ platform }) => platform?.os === 'linux' && platform.architecture === architecture) ??
    manifests.find(({ platform }) => platform?.os === 'linux') ??
    manifests.find(({ platform }) => platform?.os !== 'unknown');
  if (!chosen) throw new Error('the index lists no image');
  return chosen.digest;
}
