import { isMap } from '../types/json.js';
import { kindOf, type Kind } from '../types/kind.js';
import { groupOf, keyOf, type KubeObject, type ObjectName } from '../types/object.js';
import { digest } from '../formats/digest.js';
import { targetOf } from './patch.js';

/** `Deployment.apps`: a kind without its version. */
export function groupKindOf({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** `Deployment.apps shop/web`: what makes two manifests the same object, and what messages call it. */
export function identityOf(object: KubeObject): string {
  const target = targetOf(object);
  return `${target === object ? '' : 'Patch of '}${groupKindOf(target)} ${keyOf(object.metadata)}`;
}

/** Leaves out the head's UID, so that a head restored from a backup still owns its objects. */
export function setIdOf(head: ObjectName): string {
  return digest(keyOf(head));
}

/** Throws unless the value names one object, in a way that is safe to put in a URL. */
export function assertManifest(value: unknown): asserts value is KubeObject {
  if (!isMap(value)) throw new Error('expected a Kubernetes object, with apiVersion, kind and metadata.name');
  const metadata = isMap(value.metadata) ? value.metadata : {};
  const segment = /^(?!\.\.?$)[^/%]+$/;
  assertText('apiVersion', value.apiVersion, /^([a-z\d][a-z\d.-]*\/)?[a-z\d][a-z\d-]*$/);
  assertText('kind', value.kind, /^[A-Za-z][A-Za-z\d-]*$/);
  assertText('metadata.name', metadata.name, segment);
  if ((metadata.namespace ?? '') !== '') assertText('metadata.namespace', metadata.namespace, segment);
  for (const field of ['labels', 'annotations']) {
    if (!isMap(metadata[field] ?? {})) throw new Error(`metadata.${field} must be a map`);
  }
}

function assertText(field: string, value: unknown, pattern: RegExp): void {
  if ((value ?? '') === '') throw new Error(`${field} is missing`);
  if (typeof value !== 'string') throw new Error(`${field} must be a string; put it in quotes`);
  if (value.length > 512 || !pattern.test(value))
    throw new Error(`${field} ${JSON.stringify(value.slice(0, 80))} is not valid`);
}

export const kindIdOf = ({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): string =>
  `${apiVersion}/${kind}`;

export function kindFromId(id: string): Kind {
  const slash = id.lastIndexOf('/');
  return kindOf({ apiVersion: id.slice(0, slash), kind: id.slice(slash + 1) });
}

/** The object in this namespace, or in none. */
export function placed<T extends KubeObject>(object: T, namespace: string | undefined): T {
  const { namespace: given, ...metadata } = object.metadata;
  return { ...object, metadata: { ...metadata, ...(namespace && { namespace }) } };
}
