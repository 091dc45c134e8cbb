import { annotations, olmMarks } from '../../../olm/names.js';
import { keyOf, type KubeObject } from '../../../types/object.js';
import type { Subscription } from '../../../types/olm/index.js';
import { packageOn } from '../takeover/marks.js';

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
