import { messageOf } from '../../types/errors.js';
import { named, readBundle, type Bundle } from './bundle.js';
import { ContentError, isContentAtFault } from './errors.js';
import { readFileBased } from './file-based.js';
import { limits } from './limits.js';
import { openImage, resolveImage, type Image } from './oci/image.js';
import { imageTree } from './oci/layers.js';
import type { Access } from './oci/repository.js';
import type { Revision } from './model.js';

const configsLabel = 'operators.operatorframework.io.index.configs.v1';
const databaseLabel = 'operators.operatorframework.io.index.database.v1';

export interface CatalogImage {
  readonly image: string;
  /** Where the catalog is in the image, in place of what its label says. */
  readonly folder?: string | undefined;
}

/** If the reference still stands for the last revision, this costs one HEAD request. */
export function pullCatalog(
  { image: reference, folder }: CatalogImage,
  access: Access,
  last?: Revision,
  signal?: AbortSignal,
): Promise<Revision> {
  return pull({ reference, as: 'a catalog', last, access, signal }, async (image, digest) => {
    const labels = await image.labels();
    folder ??= labels[configsLabel];
    if (folder === undefined && databaseLabel in labels) {
      throw new Error('it is a SQLite catalog; convert it with `opm migrate`, or run it and give its spec.address');
    }
    const tree = imageTree(image, folder ?? '/configs', limits.catalogImage);
    return { digest, catalog: await readFileBased(tree, signal) };
  });
}

export function pullBundle(reference: string, name: string, access: Access, signal?: AbortSignal): Promise<Bundle> {
  return pull<Bundle>({ reference, as: name, access, signal }, async (image) =>
    named(name, await readBundle(imageTree(image, '/', limits.bundleImage)({ signal }))),
  );
}

interface Pull<T> {
  readonly reference: string;
  /** What the image is read as: a catalog, or a bundle by name. A failure is remembered for that use alone. */
  readonly as: string;
  readonly last?: (T & { readonly digest: string }) | undefined;
  readonly access: Access;
  readonly signal: AbortSignal | undefined;
}

/**
 * Reads an image, unless the result for its digest is known: the last good one, or a failure that still stands. If a
 * mirror does not deliver it whole, the next is asked for the same digest.
 */
async function pull<T>(
  { reference, as, last, access, signal }: Pull<T>,
  read: (image: Image, digest: string) => Promise<T>,
): Promise<T> {
  const key = `${reference} as ${as}`;
  const failed = access.backoff?.of(key);
  const known = [last?.digest, failed?.digest].flatMap((digest) => digest || []);
  const { digest, manifest, repositories } = await resolveImage(reference, access, known, signal);
  if (digest === last?.digest) return last;
  if (digest === failed?.digest) throw failed.error;
  const failures: unknown[] = [];
  let lasting = false;
  for (const repository of repositories) {
    try {
      const result = await read(await openImage(repository, manifest, signal), digest);
      access.backoff?.succeeded(key);
      return result;
    } catch (cause) {
      failures.push(cause);
      lasting = !signal?.aborted && (repository.deliveredAll || isContentAtFault(cause));
      if (lasting || signal?.aborted) break;
    }
  }
  const error = new (lasting ? ContentError : Error)(failures.map(messageOf).join('; '), { cause: failures.at(-1) });
  access.backoff?.failed(key, digest, error, lasting);
  throw error;
}
