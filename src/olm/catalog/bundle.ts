import { z } from 'zod';
import { readDocuments, type Document } from '../../formats/documents.js';
import type { Unstructured } from '../../types/object.js';
import { at, checked } from './errors.js';
import type { Files } from './files.js';
import { ByteBudget, limits } from './limits.js';
import type { Bundle } from './model.js';
import { Properties, requirementOf } from './properties.js';

export type { Bundle };

export const bundleAnnotation = (name: string): string => `operators.operatorframework.io.bundle.${name}.v1`;

const Manifest = z.object({ apiVersion: z.string(), kind: z.string(), metadata: z.object({ name: z.string() }) });
const List = z.object({ kind: z.literal('List'), items: z.array(z.unknown()) });
const Metadata = z.object({
  annotations: z.record(z.string(), z.unknown()).nullish(),
  dependencies: Properties,
  properties: Properties,
});

/** The CSV is found by its kind alone, since published ones often have the wrong `apiVersion`. */
export function bundleOf(manifests: readonly Unstructured[]): Bundle {
  const csvs = manifests.filter(({ kind }) => kind === 'ClusterServiceVersion');
  const [csv] = csvs;
  if (!csv || csvs.length > 1) {
    throw new Error(`a bundle needs exactly one ClusterServiceVersion, and this one has ${csvs.length}`);
  }
  return { csv, objects: manifests.filter((manifest) => manifest !== csv), annotations: {}, properties: [] };
}

/** Returns the bundle if it is the one that its catalog lists. */
export function named(name: string, bundle: Bundle): Bundle {
  const found = bundle.csv.metadata.name;
  if (found !== name) throw new Error(`its ClusterServiceVersion is named ${found}; correct the catalog`);
  return bundle;
}

/** Some catalogs inline the CSV of every bundle and nothing else, so such a stand-in says little about its bundle. */
export const isBareStandIn = ({ imageFailure, objects }: Bundle): boolean =>
  imageFailure !== undefined && objects.length === 0;

export function manifestsOf(documents: readonly Document[]): Unstructured[] {
  return documents.flatMap(({ value, origin }) =>
    (List.safeParse(value).data?.items ?? [value]).map((item) => {
      const manifest = { apiVersion: impliedApiVersion(item), ...(item as object) };
      checked(Manifest, manifest, origin);
      return manifest as Unstructured;
    }),
  );
}

/** OLM goes by the kind alone for these, so published bundles get away with leaving their `apiVersion` out. */
function impliedApiVersion(manifest: unknown): string | undefined {
  const kind = String((manifest as Partial<Unstructured> | null)?.kind);
  if (/^(Cluster)?Role(Binding)?$/.test(kind)) return 'rbac.authorization.k8s.io/v1';
  return /^(ConfigMap|Secret|Service|ServiceAccount)$/.test(kind) ? 'v1' : undefined;
}

/** Reads `manifests/` and `metadata/` from a folder or an image. */
export async function readBundle(files: Files): Promise<Bundle> {
  const budget = new ByteBudget(limits.bundle, 'the bundle');
  const contents = new Map<string, Buffer>();
  for await (const { path, content } of files) {
    if (isPartOfBundle(path)) contents.set(path, await at(path, () => budget.read(content)));
  }
  const documentsIn = (folder: string) =>
    [...contents.keys()]
      .filter((path) => path.startsWith(folder))
      .sort()
      .flatMap((path) => readDocuments(contents.get(path)!, path));

  const metadata = documentsIn('metadata/').map(({ value, origin }) => checked(Metadata, value, origin));
  const annotations = Object.fromEntries(metadata.flatMap((file) => Object.entries(file.annotations ?? {})));
  const format = annotations[bundleAnnotation('mediatype')] ?? 'registry+v1';
  if (format !== 'registry+v1')
    throw new Error(`its format is ${JSON.stringify(format)}, and only registry+v1 is supported`);
  return {
    ...bundleOf(manifestsOf(documentsIn('manifests/'))),
    annotations,
    properties: metadata.flatMap((file) => [...file.properties, ...file.dependencies.map(requirementOf)]),
  };
}

/** Notes, hidden files and editors' backups often lie among the manifests. Any other file there must be one. */
function isPartOfBundle(path: string): boolean {
  if (path.startsWith('manifests/')) return !/\/\.|(~|\.(md|txt|bak|orig))$/i.test(path);
  return /^metadata\/[^./][^/]*\.(ya?ml|json)$/.test(path);
}
