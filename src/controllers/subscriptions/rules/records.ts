import valid from 'semver/functions/valid.js';
import { z } from 'zod';
import { canonicalJson, digest } from '../../../formats/digest.js';
import type { KubeObject, Unstructured } from '../../../types/object.js';
import { embedded } from '../../../types/embedded.js';
import type { Subscription, SubscriptionConfig } from '../../../types/olm/index.js';
import type { Constraint } from '../../../olm/catalog/model.js';
import { annotations } from '../../../olm/names.js';
import type { ParsedCsv } from '../../../olm/render/csv.js';
import type { Release } from '../../../olm/resolve/requirements.js';
import { annotationReader, packJson, unpackJson } from './annotation-reader.js';
import type { Difference } from './difference.js';

const StoredConstraint: z.ZodType<Constraint> = z.lazy(() => {
  const compound = z.object({ constraints: z.array(StoredConstraint) });
  const gvk = z.object({ group: z.string(), version: z.string(), kind: z.string() });
  const pkg = z.object({ packageName: z.string(), versionRange: z.string() });
  return z.object({ gvk, package: pkg, all: compound, any: compound, not: compound }).partial();
});

export const StoredRelease = z.object({
  package: z.string(),
  name: z.string(),
  version: z.string().refine(valid),
  provides: z.array(z.string()),
  requires: z.array(StoredConstraint),
});

const ObjectSummary = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({ name: z.string(), namespace: z.string().optional() }),
  digest: z.string(),
  /** Whether the bundle holds the manifest. The rest are generated. */
  shipped: z.boolean(),
});
/** One object of a set, without its content. */
export type ObjectSummary = z.output<typeof ObjectSummary>;

const StoredRecord = z.object({
  blueprint: embedded<ParsedCsv>(),
  /** A digest of the whole bundle. */
  content: z.string(),
  source: z.object({ name: z.string(), namespace: z.string() }),
  /** Present if CRDs were kept on the way back from a later version: that version. */
  crdsFrom: StoredRelease.shape.version.optional(),
  /** The ClusterServiceVersion that was installed before. */
  replaces: z.string().optional(),
  config: embedded<SubscriptionConfig>().optional(),
  operatorGroup: z.string().optional(),
  targets: z.array(z.string()),
  objects: z.array(ObjectSummary),
  /** Present if transforms changed the set. By identity: what turns a shipped manifest back into the bundle's own. */
  untransformed: z.record(z.string(), embedded<Difference>()).optional(),
});

/** Stored on a head. With it and the set's manifests, the set can be rendered again without its catalog. */
export type RenderRecord = Omit<z.output<typeof StoredRecord>, 'blueprint'> & { csv: ParsedCsv };

export function encodeRenderRecord({ csv, ...rest }: RenderRecord): string {
  return packJson({ blueprint: csv, ...rest });
}

export const renderRecordOn: (head: KubeObject) => RenderRecord | undefined = annotationReader(
  annotations.renderRecord,
  StoredRecord.transform(({ blueprint, ...rest }): RenderRecord => ({ csv: blueprint, ...rest })),
  unpackJson,
);

export const releaseOn: (object: KubeObject) => Release | undefined = annotationReader(
  annotations.release,
  StoredRelease,
);

/** A digest of what transforms are shown. While it stays the same, they need not see an installed set again. */
export function transformStamp(
  head: KubeObject,
  subscription: Subscription | undefined,
  cluster: { readonly labels?: object | undefined; readonly unselected?: boolean | undefined } = {},
): string {
  const { labels, annotations: notes } = subscription?.metadata ?? {};
  const shown = [labels, notes, subscription?.spec, cluster.labels, cluster.unselected];
  return digest(canonicalJson([head.metadata.annotations?.[annotations.renderRecord], ...shown]));
}

export function annotate(object: Unstructured, added: Record<string, string>): Unstructured {
  if (Object.keys(added).length === 0) return object;
  return { ...object, metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...added } } };
}
