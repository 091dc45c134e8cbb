import { isMap } from '../types/json.js';
import type { KubeObject, Unstructured } from '../types/object.js';
import { assertManifest } from './identity.js';
import { manifestAnnotations, markAnnotation, setLabel } from './names.js';
import { isPatch, readPatch, type Patch } from './patch.js';
import { enoPrefix, readRules, type Rules } from './rules.js';

const directives = new Set<string>([...Object.values(manifestAnnotations), markAnnotation, setLabel]);

/** What the server fills in. A manifest that was saved with `kubectl get` holds them, and no apply may. */
const serverFields = new Set([
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
]);

/** Separates an object as it is listed into what is written and how. Throws for one that cannot be carried out. */
export function readEntry(
  object: KubeObject,
  head?: KubeObject,
): { manifest: Unstructured; rules: Rules; patch?: Patch } {
  const patch = isPatch(object) ? readPatch(object) : undefined;
  if (patch) assertManifest(patch.target);
  const { status, ...body } = object as Unstructured;
  const { labels, annotations, ...rest } = object.metadata;
  const rules = readRules(annotations ?? {}, head?.metadata.annotations);
  const metadata = {
    ...(Object.fromEntries(Object.entries(rest).filter(([field]) => !serverFields.has(field))) as typeof rest),
    ...withoutDirectives('labels', labels),
    ...withoutDirectives('annotations', annotations),
  };
  const manifest: Unstructured = { ...body, metadata };
  // A controller fills in an aggregated role's rules, and applying the usual empty list would take them away meanwhile.
  if (object.kind === 'ClusterRole' && manifest.aggregationRule) delete manifest.rules;
  return { manifest: isSecret(object) ? encodeSecret(manifest) : manifest, rules, patch };
}

export function isSecret({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return kind === 'Secret' && apiVersion === 'v1';
}

function withoutDirectives(field: string, map: Record<string, string> | undefined): object {
  const kept = Object.entries(map ?? {}).filter(([key]) => !key.startsWith(enoPrefix) && !directives.has(key));
  return kept.length > 0 ? { [field]: Object.fromEntries(kept) } : {};
}

/** The server does not track who owns `stringData`, so a key that was dropped from it would stay in `data`. */
function encodeSecret({ stringData, ...secret }: Unstructured): Unstructured {
  const encoded = textsOf('stringData', stringData).map(
    ([key, text]) => [key, Buffer.from(text).toString('base64')] as const,
  );
  const data = [...textsOf('data', secret.data), ...encoded];
  return data.length > 0 ? { ...secret, data: Object.fromEntries(data) } : secret;
}

function textsOf(field: string, map: unknown): [string, string][] {
  const values = map ?? {};
  if (!isMap(values)) throw new Error(`${field} must be a map`);
  return Object.entries(values).map(([key, value]) => {
    if (value === null || typeof value === 'string') return [key, value ?? ''];
    throw new Error(`${field}.${key} must be a string; put it in quotes`);
  });
}
