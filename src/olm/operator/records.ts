import { gunzipSync, gzipSync } from 'node:zlib';
import valid from 'semver/functions/valid.js';
import { z } from 'zod';
import { keyOf, type KubeObject } from '../../types/object.js';
import { opaque } from '../../types/olm/common.js';
import type { SubscriptionConfig } from '../../types/olm/index.js';
import type { Constraint } from '../catalog/model.js';
import { annotations } from '../names.js';
import type { Blueprint } from '../render/blueprint.js';
import type { Release } from '../resolve/requirements.js';

const StoredConstraint: z.ZodType<Constraint> = z.lazy(() => {
  const compound = z.object({ constraints: z.array(StoredConstraint) });
  const gvk = z.object({ group: z.string(), version: z.string(), kind: z.string() });
  const pkg = z.object({ packageName: z.string(), versionRange: z.string() });
  return z.object({ gvk, package: pkg, all: compound, any: compound, not: compound }).partial();
});

const StoredRelease = z.object({
  package: z.string(),
  name: z.string(),
  version: z.string().refine(valid),
  provides: z.array(z.string()),
  requires: z.array(StoredConstraint),
});

const Listing = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({ name: z.string(), namespace: z.string().optional() }),
  digest: z.string(),
  /** Whether the bundle holds the manifest. The rest are generated. */
  shipped: z.boolean(),
});
/** One object of a set, without its content. */
export type Listing = z.output<typeof Listing>;

const Recipe = z.object({
  blueprint: opaque<Blueprint>(),
  /** A digest of the whole bundle. */
  content: z.string(),
  source: z.object({ name: z.string(), namespace: z.string() }),
  /** The ClusterServiceVersion that was installed before. */
  replaces: z.string().optional(),
  config: opaque<SubscriptionConfig>().optional(),
  operatorGroup: z.string().optional(),
  targets: z.array(z.string()),
  objects: z.array(Listing),
});
/** With the set's own manifests, all it takes to render the set again when its bundle has left the catalog. */
export type Recipe = z.output<typeof Recipe>;

const recipeBytes = 8 * 1024 * 1024;

export function encodeRecipe(recipe: Recipe): string {
  return gzipSync(JSON.stringify(recipe)).toString('base64');
}

export function recipeOn({ metadata }: KubeObject): Recipe | undefined {
  const packed = Buffer.from(metadata.annotations?.[annotations.recipe] ?? '', 'base64');
  return readable(() => Recipe.parse(JSON.parse(gunzipSync(packed, { maxOutputLength: recipeBytes }).toString())));
}

export function releaseOn({ metadata }: KubeObject): Release | undefined {
  const text = metadata.annotations?.[annotations.release];
  return text === undefined ? undefined : readable(() => StoredRelease.parse(JSON.parse(text)));
}

/** A damaged record counts as none, and the set is then written again from the catalog. */
function readable<T>(read: () => T): T | undefined {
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

const olmLabelPrefix = 'operators.coreos.com/';

/** OLM's label for an operator's objects, which scripts select by. */
export function olmLabel(namespace: string, pkg: string): Record<string, string> {
  const name = `${pkg}.${namespace}`.slice(0, 63).replace(/[^a-z\d]+$/i, '');
  return /^[a-z\d][\w.-]*$/i.test(name) ? { [olmLabelPrefix + name]: '' } : {};
}

/** As `operatorOf`, and for a ClusterServiceVersion that OLM left behind, by OLM's label. */
export function operatorOfCsv(csv: KubeObject): string | undefined {
  const { namespace, labels = {} } = csv.metadata;
  if ('olm.copiedFrom' in labels) return undefined;
  const label = Object.keys(labels).find((key) => key.startsWith(olmLabelPrefix) && key.endsWith(`.${namespace}`));
  const pkg = label?.slice(olmLabelPrefix.length, label.lastIndexOf('.'));
  return operatorOf(csv) ?? (pkg && operatorKey(namespace, pkg));
}
