import { readBundle, type Bundle } from './bundle.js';
import { ContentError } from './errors.js';
import { readFileBased } from './file-based.js';
import { limits } from './limits.js';
import { openImage, resolveImage } from './oci/image.js';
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

/** If the reference still stands for the last revision, this costs one request and reads no layer. */
export async function pullCatalog(
  { image: reference, folder }: CatalogImage,
  access: Access,
  last?: Revision,
  signal?: AbortSignal,
): Promise<Revision> {
  const resolved = await resolveImage(reference, access, signal);
  if (resolved.digest === last?.digest) return last;

  const image = await openImage(resolved, signal);
  const labels = await image.labels();
  folder ??= labels[configsLabel];
  if (folder === undefined && databaseLabel in labels) {
    throw new ContentError(
      'it is a SQLite catalog; convert it with `opm migrate`, or run it and give its spec.address',
    );
  }
  const tree = imageTree(image, folder ?? '/configs', limits.catalogImage);
  return { digest: resolved.digest, catalog: await readFileBased(tree, signal) };
}

export async function pullBundle(reference: string, access: Access, signal?: AbortSignal): Promise<Bundle> {
  const image = await openImage(await resolveImage(reference, access, signal), signal);
  return readBundle(imageTree(image, '/', limits.bundleImage)({ signal }));
}
