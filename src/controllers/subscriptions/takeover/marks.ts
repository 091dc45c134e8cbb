import { z } from 'zod';
import { Properties } from '../../../olm/catalog/properties.js';
import type { Property } from '../../../olm/catalog/model.js';
import { annotations, olmMarks } from '../../../olm/names.js';
import { propertiesAnnotation } from '../../../olm/render/properties.js';
import type { KubeObject, OwnerReference } from '../../../types/object.js';

/** Whether a ClusterServiceVersion is still OLM's. The last write of a takeover makes this false. */
export function isLeftByOlm({ metadata }: KubeObject): boolean {
  return !metadata.annotations?.[annotations.operator] || metadata.labels?.[olmMarks.managed] === 'true';
}

/** The catalog's properties of the bundle, which OLM keeps on its ClusterServiceVersion. */
export function propertiesOn({ metadata }: KubeObject): Property[] {
  try {
    const text = metadata.annotations?.[propertiesAnnotation] ?? '{}';
    return z.object({ properties: Properties }).parse(JSON.parse(text)).properties;
  } catch {
    return [];
  }
}

export function packageOn(csv: KubeObject): string | undefined {
  const identity = propertiesOn(csv).find(({ type }) => type === 'olm.package');
  return z.object({ packageName: z.string().regex(/^[^/]+$/) }).safeParse(identity?.value).data?.packageName;
}

/** The annotations by which a CRD says that OLM installed it in this namespace: each one's key, and the CSV that it names. */
export function alongsideIn(namespace: string, { metadata }: KubeObject): { key: string; csv: string }[] {
  return Object.entries(metadata.annotations ?? {})
    .filter(([key, value]) => key.startsWith(olmMarks.alongside) && value.startsWith(`${namespace}/`))
    .map(([key, value]) => ({ key, csv: value.slice(namespace.length + 1) }));
}

/** Whether an owner is one of these ClusterServiceVersions, its copy, or its OperatorCondition. They share a name. */
export function refersTo({ kind, name }: OwnerReference, csvs: readonly string[]): boolean {
  return (kind === 'ClusterServiceVersion' || kind === 'OperatorCondition') && csvs.includes(name);
}

/** OLM makes a CRD the owner of its user roles, and spells the kind in lower case. */
export function refersToCrd({ kind }: OwnerReference): boolean {
  return kind.toLowerCase() === 'customresourcedefinition';
}
