import { gunzipSync, gzipSync } from 'node:zlib';
import valid from 'semver/functions/valid.js';
import { z } from 'zod';
import { canonicalJson, digest } from '../../../formats/digest.js';
import { RecentCache } from '../../../slices/cel/recent-cache.js';
import { keyOf, type KubeObject, type Unstructured } from '../../../types/object.js';
import { embedded } from '../../../types/embedded.js';
import type { Subscription, SubscriptionConfig } from '../../../types/olm/index.js';
import type { Constraint } from '../../../olm/catalog/model.js';
import { annotations, olmMarks } from '../../../olm/names.js';
import type { ParsedCsv } from '../../../olm/render/csv.js';
import type { Release } from '../../../olm/resolve/requirements.js';
import { packageOn } from '../takeover/marks.js';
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

const largestRecord = 8 * 1024 * 1024;

export function encodeRenderRecord({ csv, ...rest }: RenderRecord): string {
  return packJson({ blueprint: csv, ...rest });
}

export function renderRecordOn(head: KubeObject): RenderRecord | undefined {
  const stored = packedOn(head, annotations.renderRecord, StoredRecord);
  if (!stored) return undefined;
  const { blueprint, ...rest } = stored;
  return { csv: blueprint, ...rest };
}

/** Gzipped JSON in base64, for an annotation. */
export function packJson(data: unknown): string {
  return gzipSync(JSON.stringify(data)).toString('base64');
}

/** Every run reads the records of all its heads, and a fleet's are mostly alike. The weights are in characters. */
const unpacked = new RecentCache<unknown>(4_000_000);

/** The result is shared with other callers, and must not be changed. An annotation always has the same schema. */
export function packedOn<T>({ metadata }: KubeObject, annotation: string, schema: z.ZodType<T>): T | undefined {
  const text = metadata.annotations?.[annotation];
  if (text === undefined) return undefined;
  const key = `${annotation} ${text}`;
  return readable(() => {
    const json = unpacked.has(key) ? '' : unzip(text);
    return unpacked.get(key, key.length + json.length, () => schema.parse(JSON.parse(json))) as T;
  });
}

function unzip(text: string): string {
  return gunzipSync(Buffer.from(text, 'base64'), { maxOutputLength: largestRecord }).toString();
}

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

export function releaseOn({ metadata }: KubeObject): Release | undefined {
  const text = metadata.annotations?.[annotations.release];
  return text === undefined ? undefined : readable(() => StoredRelease.parse(JSON.parse(text)));
}

/** A damaged record counts as none, and the set is then written again from the catalog. */
export function readable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** An operator is one package in one namespace. Its key is `namespace/package`. */
export function operatorKey(namespace: string | undefined, pkg: string): string {
  return keyOf({ namespace, name: pkg });
}

/** The operator that Weir made an object for. A copy in another namespace belongs to none. */
export function operatorOf({ metadata }: KubeObject): string | undefined {
  const key = metadata.annotations?.[annotations.operator];
  return key?.startsWith(`${metadata.namespace}/`) ? key : undefined;
}

export function subscribedBy({ metadata, spec }: Subscription): string {
  return operatorKey(metadata.namespace, spec.name);
}

/** The ClusterServiceVersions that a Subscription's status ties to its package. */
export function csvsNamedBy({ metadata: { namespace }, status }: Subscription): string[] {
  return [status?.installedCSV, status?.currentCSV].flatMap((name) => (name ? keyOf({ namespace, name }) : []));
}

/** The operator that serves a CRD's conversion webhook. */
export function convertedBy({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[annotations.convertedBy];
}

const olmLabelPrefix = 'operators.coreos.com/';

/** OLM's label for an operator's objects, which scripts select by. */
export function olmLabel(namespace: string, pkg: string): Record<string, string> {
  const name = `${pkg}.${namespace}`.slice(0, 63).replace(/[^a-z\d]+$/i, '');
  return /^[a-z\d][\w.-]*$/i.test(name) ? { [olmLabelPrefix + name]: '' } : {};
}

/**
 * As `operatorOf`, and for a ClusterServiceVersion that OLM left behind, by its properties or else by OLM's label. One that
 * was applied by hand has neither, and is left alone until it is deleted, when somebody has to do the work of OLM's finalizer.
 */
export function operatorOfCsv(csv: KubeObject): string | undefined {
  const { name, namespace, labels = {}, deletionTimestamp, finalizers } = csv.metadata;
  if (olmMarks.copiedFrom in labels) return undefined;
  const own = operatorOf(csv);
  if (own) return own;
  const label = Object.keys(labels).find((key) => key.startsWith(olmLabelPrefix) && key.endsWith(`.${namespace}`));
  const pkg = packageOn(csv) ?? label?.slice(olmLabelPrefix.length, label.lastIndexOf('.'));
  if (pkg) return operatorKey(namespace, pkg);
  return deletionTimestamp && finalizers?.includes(olmMarks.finalizer) ? operatorKey(namespace, name) : undefined;
}

export function annotate(object: Unstructured, added: Record<string, string>): Unstructured {
  if (Object.keys(added).length === 0) return object;
  return { ...object, metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...added } } };
}
